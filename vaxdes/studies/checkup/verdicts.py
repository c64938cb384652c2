"""Verdicts are kept by model and prompts, so that results can carry the one that applies."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from vaxdes.core.endpoint import Endpoint
from vaxdes.core.errors import InputError
from vaxdes.gateway.local import identity
from vaxdes.scenario.scenario import Scenario
from vaxdes.thinking.prompts import BUILT_IN, WORDS, read_file
from vaxdes.thinking.thinker import endpoints

FORMAT_VERSION = 1
_CHECKED = ("speak", "react", "reflect")  # the templates that the cases are put through


def verdict_for(scenario: Scenario) -> dict[str, Any] | None:
    """The latest check-up of a scenario's model and prompts on this computer, as JSON data.

    It has `model`, `date`, `quick`, `verdict` (pass, doubtful or fail) and `checks`, each with
    `check`, `measure`, `value`, `low`, `high`, `cases`, `target`, `verdict` and `note`.
    """
    # A full check-up outranks a quick one.
    path = next(filter(Path.exists, (_path(scenario, False), _path(scenario, True))), None)
    if path is None:
        return None
    verdict: dict[str, Any] = json.loads(path.read_bytes())
    if verdict["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} is from a newer vaxdes. Upgrade vaxdes, or delete that file.")
    return verdict


def keep(scenario: Scenario, verdict: dict[str, Any]) -> None:
    """Store a verdict for `verdict_for` to find."""
    path = _path(scenario, verdict["quick"])
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps({"format_version": FORMAT_VERSION, **verdict}, indent=1))
    draft.replace(path)


def _path(scenario: Scenario, quick: bool) -> Path:
    folder = Path(os.environ.get("VAXDES_VERDICTS") or user_data_path("vaxdes") / "verdicts")
    key = hashlib.sha256(json.dumps(_subject(scenario), sort_keys=True).encode()).hexdigest()
    return folder / f"{key[:24]}{'-quick' if quick else ''}.json"


def _subject(scenario: Scenario) -> dict[str, Any]:
    """Everything that decides how the cases are answered."""
    models = endpoints(scenario.model)
    subject: dict[str, Any] = {
        tier: _model(models[tier]) if tier in models else scenario.rules.model_dump()
        for tier in ("dialogue", "reflection")
    }
    if models:
        files = [scenario.prompts.get(name, BUILT_IN / f"{name}.txt") for name in _CHECKED]
        files += filter(None, (BUILT_IN / f"{WORDS}.toml", scenario.prompts.get(WORDS)))
        subject["prompts"] = [read_file(file) for file in files]
        subject["modes"] = scenario.model.impact, scenario.model.reuse
    return subject


def _model(endpoint: Endpoint) -> tuple[object, ...]:
    name = endpoint.name
    # A file's name says nothing of its weights, and the file may be gone when a run is replayed.
    if name.startswith("local/") and os.path.isfile(os.path.expanduser(name[6:])):  # noqa: PTH111, PTH113
        name = identity(name)
    return name, endpoint.base_url, endpoint.temperature
