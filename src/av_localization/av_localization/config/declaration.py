"""How a setting is declared. Nodes, settings files and `docs/settings.md` share one declaration."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    """A group of settings. An unknown key is an error, so that a misspelt one is never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def setting(default: Any, description: str, unit: str = "", live: bool = False, **bounds: Any) -> Any:
    """Declare one setting; `bounds` are pydantic's `ge`, `gt`, `le` and `lt`.

    A `live` setting may change while a node runs: its reader looks it up afresh in its `settings`
    attribute, which the node replaces.
    """
    return Field(default, description=description, json_schema_extra={"unit": unit, "live": live}, **bounds)
