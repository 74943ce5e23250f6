"""Settings as ROS parameters. A section's name and a dot lead each of its settings: `frames.tracking`."""

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from av_localization.config.declaration import Section
from av_localization.config.yaml_file import validated
from av_localization.errors import InputError

Kind = TypeVar("Kind", bound=Section)


class Parameters(Generic[Kind]):
    """Declares every setting of `kind` on a node. A bad value is refused, at the start or later."""

    def __init__(self, node: Node, kind: type[Kind]) -> None:
        # A parameter file serves several nodes, so a name outside our sections may be another node's.
        given = {name: parameter.value for name, parameter in node._parameter_overrides.items()}
        self._kind = kind
        self._given = self._ours(given)
        self.foreign = sorted(
            name for name in given.keys() - self._given.keys() if not node.has_parameter(name)
        )
        self.settings = self._validate(self._given)
        declarations: list[Any] = [
            (name, value, _describe(field)) for name, value, field in _leaves(self.settings)
        ]
        node.declare_parameters("", declarations, ignore_override=True)
        node.add_on_set_parameters_callback(self._check)
        node.add_post_set_parameters_callback(self._accept)

    def _ours(self, values: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value for name, value in values.items() if name.split(".")[0] in self._kind.model_fields
        }

    def _with(self, changes: list[Parameter]) -> dict[str, Any]:
        return self._given | self._ours({change.name: change.value for change in changes})

    def _check(self, changes: list[Parameter]) -> SetParametersResult:
        try:
            self._validate(self._with(changes))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _accept(self, changes: list[Parameter]) -> None:
        self._given = self._with(changes)
        self.settings = self._validate(self._given)

    def _validate(self, values: dict[str, Any]) -> Kind:
        tree: dict[str, Any] = {}
        for name, value in values.items():
            *sections, key = name.split(".")
            branch = tree
            for section in sections:
                branch = branch.setdefault(section, {})
            branch[key] = value
        return validated(self._kind, tree, "Parameters")


def _leaves(section: Section, prefix: str = "") -> Iterator[tuple[str, Any, FieldInfo]]:
    plain = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        if isinstance(inner := getattr(section, name), Section):
            yield from _leaves(inner, f"{prefix}{name}.")
        elif isinstance(inner, dict):
            yield from ((f"{prefix}{name}.{key}", value, field) for key, value in inner.items())
        else:
            yield prefix + name, plain[name], field


def _describe(field: FieldInfo) -> ParameterDescriptor:
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    return ParameterDescriptor(
        description=f"{field.description} ({extra['unit']})" if extra["unit"] else field.description,
        additional_constraints=", ".join(map(repr, field.metadata)),
        read_only=not extra["live"],
        # The declaration judges types, so that `3` serves for 3.0.
        dynamic_typing=True,
    )
