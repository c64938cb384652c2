"""The base of every block of settings, and marks for where a default comes from."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]
Opinion = Annotated[float, Field(ge=-1, le=1)]


class Settings(BaseModel):
    """Frozen, and strict about unknown keys. A field's docstring is its description."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


def sourced(default: Any, source: str) -> Any:
    """A default that comes from published evidence. Unmarked defaults are guesses."""
    return Field(default, json_schema_extra={"basis": "sourced", "source": source})


def fitted(default: Any, source: str) -> Any:
    """A default that was fitted to data."""
    return Field(default, json_schema_extra={"basis": "fitted", "source": source})
