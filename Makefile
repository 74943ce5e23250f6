PYTHON ?= python3
DATA ?= ../shared
export OPENBLAS_NUM_THREADS ?= 1
# A sourced ROS installation needs our workspace on top of it; the ROS wheels need nothing.
RUN = $(if $(ROS_DISTRO),. .venv/ros/install/setup.sh &&) exec .venv/bin/python

.PHONY: setup demo test lint bench check-install settings-page lock

setup:
	@$(PYTHON) tools/set_up.py

demo: setup
	@$(RUN) tools/demo.py out/demo

test: lint
	$(RUN) -m pytest $(ARGS)

lint: setup
	$(RUN) -m ruff format --check --quiet
	$(RUN) -m ruff check --quiet
	$(RUN) -m mypy

bench: setup
	$(RUN) -m bench "$(DATA)" $(ARGS)

check-install: setup
	tools/check_install.sh

settings-page: setup
	$(RUN) tools/settings_page.py docs/settings.md

# Keeps the versions that are locked already; ARGS=--upgrade renews them.
lock: setup
	$(RUN) -m uv pip compile --quiet requirements/jazzy-wheels.txt --output-file requirements/locked.txt \
		--universal --python-version 3.10 --no-annotate --no-emit-package ros-wheels-bootstrapper \
		--custom-compile-command "make lock" $(ARGS)
