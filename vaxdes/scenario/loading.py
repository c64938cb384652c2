"""Reads a scenario file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from vaxdes.scenario.overrides import override
from vaxdes.scenario.scenario import Scenario


def load(path: str | Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read and check a scenario, then change the settings named by dotted keys."""
    data = YAML(typ="safe").load(Path(path))
    scenario = Scenario.model_validate(data, context={"folder": Path(path).parent})
    return override(scenario, overrides or {})
