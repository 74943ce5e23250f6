"""Writes the reference page of the settings from their declarations: `make settings-page`."""

import inspect
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from av_localization.config.declaration import Section
from av_tracker.core.settings import Settings

INTRODUCTION = """\
# Settings

`make settings-page` generates this page from the declarations in the code.

Nodes and the `avtrack` command read the same settings. A method is a file of them in `config/methods`, and
your own file goes on top of it:

```yaml
/**:
  ros__parameters:
    frames:
      tracking: odom
```

| where | a file | one setting |
|---|---|---|
| launch file | `params_file:=FILE` | |
| `avtrack` | `--params-file FILE` | `--set frames.tracking=odom` |
| one node | `--ros-args --params-file FILE` | `--ros-args -p frames.tracking:=odom` |

A setting marked *live* can be changed with `ros2 param set` on the node that uses it; the others are read at
the start. The defaults below are those of the `default` method. The sensors' geometry is not a setting: it
is in the [rig file](rig.md).
"""
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def page() -> str:
    lines = _section(Settings(), "", "General")
    return INTRODUCTION + "".join(f"{line}\n" for line in lines)


def _section(section: Section, prefix: str, title: str) -> Iterator[str]:
    fields, plain = type(section).model_fields, section.model_dump(mode="json")
    inner = {name: value for name in fields if isinstance(value := getattr(section, name), Section)}
    yield from ("", f"## {title}", "")
    if prefix and (about := type(section).__doc__):
        yield from (inspect.cleandoc(about), "")
    if len(inner) < len(fields):
        yield from ("| setting | default | allowed | meaning |", "|---|---|---|---|")
    yield from (_row(prefix + name, plain[name], fields[name]) for name in fields if name not in inner)
    for name, value in inner.items():
        yield from _section(value, f"{prefix}{name}.", f"`{prefix}{name}`")


def _row(name: str, default: Any, field: FieldInfo) -> str:
    extra: Any = field.json_schema_extra
    value = f"`{json.dumps(default)}` {extra['unit']}".strip()
    meaning = f"{field.description}{' (*live*)' if extra['live'] else ''}".replace("|", r"\|")
    return f"| `{name}` | {value} | {_allowed(field)} | {meaning} |"


def _allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    limits = [(sign, getattr(rule, key, None)) for key, sign in BOUNDS.items() for rule in field.metadata]
    return ", ".join(f"{sign} {limit:g}" for sign, limit in limits if limit is not None)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), encoding="utf-8")
