"""Changes to a scenario by dotted key, and arms as such changes."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML

from vaxdes.scenario.scenario import Scenario
from vaxdes.scenario.vocabulary import BASELINE


def written(value: Any) -> Any:
    """Settings as nested data, with only the keys that were set."""
    if isinstance(value, BaseModel):
        return {k: written(v) for k, v in value if k in value.model_fields_set or k == "kind"}
    if isinstance(value, dict):
        return {key: written(each) for key, each in value.items()}
    return [written(each) for each in value] if isinstance(value, list) else value


def parse_setting(setting: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`, and read the value as YAML."""
    key, _, value = setting.partition("=")
    return key, YAML(typ="safe").load(value)


def override(scenario: Scenario, changes: Mapping[str, Any]) -> Scenario:
    """A copy with settings changed by dotted key. Events go by name: `events.fertility.reach`."""
    data = written(scenario)
    for key, value in changes.items():
        *path, last = key.split(".")
        at = data
        for step in path:
            at = (
                {e["name"]: e for e in at}[step]
                if isinstance(at, list)
                else at.setdefault(step, {})
            )
        at[last] = value
    return Scenario.model_validate(data)


def arm_names(scenario: Scenario) -> list[str]:
    """The baseline, then each arm."""
    return [BASELINE, *scenario.arms]


def resolve_arm(scenario: Scenario, name: str) -> Scenario:
    """One arm as a scenario of its own, with no arms."""
    if name == BASELINE:
        return scenario.model_copy(update={"arms": {}})
    arm = scenario.arms[name]
    events = {e.name: e for e in [*scenario.events, *arm.events] if e.name not in arm.remove}
    return override(scenario.model_copy(update={"arms": {}, "events": [*events.values()]}), arm.set)
