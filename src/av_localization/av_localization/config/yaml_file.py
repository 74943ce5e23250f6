"""Reads the YAML files that users write (rigs, settings, scenes) into their declarations."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from av_localization.errors import InputError

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 20

Model = TypeVar("Model", bound=BaseModel)


def read_small_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Check that it is the right file.")
    return content


def read_yaml(path: Path) -> dict[Any, Any]:
    """The file's mapping, which is empty for an empty file."""
    data = parse_yaml(read_small_file(path), path)
    if not isinstance(data, dict | None):
        raise InputError(f"{path} holds no keys. Write lines of `key: value`.")
    return data or {}


def parse_yaml(content: bytes, source: object) -> Any:
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = "Indent with spaces" if "'\\t'" in str(error.problem) else "Mend the YAML there"
        raise InputError(f"{source}{line}: {error.problem}. {remedy}.") from None
    except yaml.YAMLError:
        raise InputError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise InputError(f"{source}: {error}. Mend that value.") from None


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys, and files that nest or expand (through aliases) past the limits."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        # Text that is pasted from a web page has no-break spaces.
        self.buffer = self.buffer.replace("\xa0", " ")
        # OpenCV opens its files with a directive that YAML does not have.
        self.buffer = self.buffer.removeprefix("%YAML:1.0")
        self._depth = 0
        self._values = 0
        self._sizes: dict[yaml.Node | None, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.peek_event(), self._values
        if self._depth > MAX_DEPTH:
            raise yaml.MarkedYAMLError(None, None, f"nested over {MAX_DEPTH} deep", event.start_mark)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent):
            # A node without a size is still open: the alias refers to what contains it.
            self._values += self._sizes.get(node, MAX_VALUES)
        else:
            self._values += 1
            self._sizes[node] = self._values - before
        if self._values > MAX_VALUES:
            raise yaml.MarkedYAMLError(None, None, f"over {MAX_VALUES} values", event.start_mark)
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is given twice", key.start_mark)
            seen.add(key.value)
        return node


_Loader.add_constructor("tag:yaml.org,2002:opencv-matrix", _Loader.yaml_constructors["tag:yaml.org,2002:map"])


def validated(model: type[Model], data: Any, source: object) -> Model:
    """`data` as a `model`, or an error that names the source, the key and the remedy."""
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        # A misspelt key also makes the right one go missing; the misspelling is the cause.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    place = error["loc"]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    if error["type"] == "extra_forbidden":
        problem = f"unknown key. {suggestion(str(place[-1]), _keys(model, place[:-1]))}"
    elif error["type"] == "missing":
        problem = "missing. Add it."
    elif error["type"] == "value_error":
        problem = error["msg"].removeprefix("Value error, ")
    else:
        wanted = "It should hold keys and values" if error["type"] == "model_type" else error["msg"]
        problem = f"{error['input']!r:.60} does not fit. {wanted}."
    raise InputError(" ".join(f"{source}: {key}{': ' if key else ''}{problem}".split()))


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The remedy for a name that is not among the choices."""
    choices = sorted(choices)
    close = get_close_matches(word.lower(), choices, n=1, cutoff=0.7)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(choices)}."


def _keys(annotation: Any, place: Sequence[int | str]) -> list[str]:
    """The keys that are allowed at a place within a declaration."""
    if get_args(annotation):
        return [key for inner in get_args(annotation) for key in _keys(inner, place)]
    fields = getattr(annotation, "model_fields", {})
    for depth, part in enumerate(place):
        if part in fields:
            return _keys(fields[part].annotation, place[depth + 1 :])
    return [*fields, *getattr(annotation, "shorthands", ())]
