"""Methods are named settings files in `config/methods`."""

from pathlib import Path

import yaml

from av_tracker.settings import Settings

METHODS_FOLDER = Path(__file__).parent / "config" / "methods"


def load_settings(method: str = "default") -> Settings:
    text = (METHODS_FOLDER / f"{method}.yaml").read_bytes()
    return Settings.model_validate(yaml.safe_load(text)["/**"]["ros__parameters"])
