"""Settings as ROS parameters. A section's name and a dot lead each of its settings: `frames.tracking`."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic, TypeVar

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import ParameterNotDeclaredException
from rclpy.node import Node
from rclpy.parameter import Parameter

from av_localization.config.declaration import Section
from av_localization.config.yaml_file import validated
from av_localization.errors import InputError
from av_localization.ros.parameter_store import ParameterStore

Kind = TypeVar("Kind", bound=Section)

METHOD_SETTINGS: dict[str, dict[str, tuple[str, ...]]] = {
    "sound_stage": {
        "default": ("sound", "models_folder"),
        "asoh": ("asoh_stages.frames",),
        "gatica-perez": ("gatica_perez_stages",),
    },
    "sight_stage": {"default": ("sight", "models_folder"), "asoh": ("asoh_stages",), "gatica-perez": ()},
    "filter": {"default": ("targets",), "asoh": ("asoh",), "gatica-perez": ("gatica_perez",)},
}
"""For each setting that selects a part of a method, the settings that each choice reads."""
_SIGNS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


class Parameters(Generic[Kind]):
    """Checks all the settings of `kind` that a node is given, and declares those that it `uses`.

    `uses` names settings or sections; None is all of them. A bad value is refused, at the start or later.
    """

    def __init__(self, node: Node, kind: type[Kind], uses: Sequence[str] | None = None) -> None:
        # A parameter file serves several nodes, so a name outside our sections may be another node's.
        given = {name: parameter.value for name, parameter in node._parameter_overrides.items()}
        self._node, self._kind = node, kind
        self._given = {
            name: value for name, value in given.items() if name.split(".")[0] in kind.model_fields
        }
        self.foreign = sorted(
            name for name in given.keys() - self._given.keys() - {"rig"} if not node.has_parameter(name)
        )
        self._store = ParameterStore(node, self._given)
        self.never_kept: dict[str, Any] = {}
        """Values that are unsafe to hand on to a successor, if they were set at run time."""
        self._given |= self._store.changes
        self.settings = self._validate({})
        declarations: list[Any] = [
            (name, value, _describe(field, value)) for name, value, field in used_leaves(self.settings, uses)
        ]
        self._declared = {name for name, *_ in declarations}
        node.declare_parameters("", declarations, ignore_override=True)
        node.add_pre_set_parameters_callback(self._cast)
        node.add_on_set_parameters_callback(self._check)
        node.add_post_set_parameters_callback(self._accept)

    def _ours(self, changes: list[Parameter]) -> dict[str, Any]:
        return {change.name: change.value for change in changes if change.name in self._declared}

    def _cast(self, changes: list[Parameter]) -> list[Parameter]:
        """Gives each value its setting's type before rclpy compares types, so that `3` serves for 3.0."""
        if unknown := [change.name for change in changes if not self._node.has_parameter(change.name)]:
            # rclpy's own refusal leaves the name out.
            reason = f"{self._node.get_name()} does not use {unknown[0]}. See `ros2 param list`."
            raise ParameterNotDeclaredException(reason)
        try:
            values = {name: value for name, value, _ in _leaves(self._validate(self._ours(changes)))}
        except InputError:
            return changes
        return [Parameter(c.name, value=values[c.name]) if c.name in self._declared else c for c in changes]

    def _check(self, changes: list[Parameter]) -> SetParametersResult:
        try:
            self._validate(self._ours(changes))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _accept(self, changes: list[Parameter]) -> None:
        if ours := self._ours(changes):
            self.settings = self._validate(ours)
            self._given |= ours
            self._store.save(ours, self.never_kept)

    def _validate(self, changes: dict[str, Any]) -> Kind:
        tree: dict[str, Any] = {}
        for name, value in sorted((self._given | changes).items()):
            *sections, key = name.split(".")
            branch = tree
            for section in sections:
                if not isinstance(branch := branch.setdefault(section, {}), dict):
                    raise InputError(f"Parameters: {section} holds {name}, so give it no value itself.")
            branch[key] = value
        return validated(self._kind, tree, "Parameters")


def used_leaves(settings: Section, uses: Sequence[str] | None) -> list[tuple[str, Any, FieldInfo]]:
    """The name, value and declaration of each setting in `uses`, and of those of the methods they select."""
    if uses is None:
        return list(_leaves(settings))
    names = list(uses)
    for selector in METHOD_SETTINGS.keys() & uses:
        built_in = METHOD_SETTINGS[selector]
        # A user's class may extend any of ours.
        names += built_in.get(getattr(settings, selector), sum(built_in.values(), ("custom",)))
    prefixes = tuple(f"{name}." for name in names)
    return [leaf for leaf in _leaves(settings) if f"{leaf[0]}.".startswith(prefixes)]


def _leaves(section: Section, prefix: str = "") -> Iterator[tuple[str, Any, FieldInfo]]:
    plain = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        if isinstance(inner := getattr(section, name), Section):
            yield from _leaves(inner, f"{prefix}{name}.")
        else:
            yield from ((key, value, field) for key, value in _flatten(prefix + name, plain[name]))


def _flatten(name: str, value: Any) -> list[tuple[str, Any]]:
    if not isinstance(value, dict):
        return [(name, value)]
    return [leaf for key, inner in value.items() for leaf in _flatten(f"{name}.{key}", inner)]


def _describe(field: FieldInfo, value: Any) -> ParameterDescriptor:
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    limits = {key: getattr(rule, key) for rule in field.metadata for key in _SIGNS if hasattr(rule, key)}
    descriptor = ParameterDescriptor(
        description=f"{field.description} ({extra['unit']})" if extra["unit"] else field.description,
        additional_constraints=", ".join(f"{_SIGNS[key]} {limit:g}" for key, limit in limits.items()),
        read_only=not extra["live"],
        # rclpy takes an empty list for one of bytes, and None has no type.
        dynamic_typing=isinstance(value, list | None),
    )
    low, high = limits.get("ge", limits.get("gt")), limits.get("le", limits.get("lt"))
    if low is not None and high is not None:
        if isinstance(value, int):
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(low), to_value=float(high))
            ]
    return descriptor
