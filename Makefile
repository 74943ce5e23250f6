PYTHON ?= python3
DATA ?= ../shared
# A sourced ROS installation needs our workspace on top of it; the ROS wheels need nothing.
RUN = $(if $(ROS_DISTRO),. .venv/ros/install/setup.sh &&) exec .venv/bin/python

.PHONY: setup test demo bench docs lock

setup:
	@$(PYTHON) tools/set_up.py
