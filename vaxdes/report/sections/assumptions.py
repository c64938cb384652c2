"""Every setting behind the results, and where its value comes from."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from vaxdes.core.endpoint import OPERATIONAL
from vaxdes.report.sections import Content
from vaxdes.report.view import View
from vaxdes.report.words import MINUS, count
from vaxdes.scenario.arms import resolve_arm
from vaxdes.scenario.faults import MODEL_FILE
from vaxdes.scenario.inputs import is_input
from vaxdes.scenario.network import GENERATOR_KEYS
from vaxdes.scenario.scenario import Scenario
from vaxdes.scenario.storing import restore
from vaxdes.thinking.thinker import endpoints

TITLE, ORDER, TABLES = "Assumptions", 90, ()

USER, GUESSED, FITTED = "set by the user", "guessed", "fitted"
# These say what to report or how to send calls, and assume nothing about the world.
_NOT_ASSUMED = {"name", "question", "outcome", "subgroups", "metrics", "expect", "vary", "arms"}
_NOT_ASSUMED |= {"calibration", "currency", "max_failures", "run_ahead", "base_url", *OPERATIONAL}
_OF_ONE_KIND = {"rewiring": "small_world"}
_OF_ONE_KIND |= dict.fromkeys(("homophily", "community_size", "between"), "communities")
_STUDY = "The study"
_TITLES = {"population": "People", "rules": "The rules model"}
_CHARACTERS, _ROWS = 400, 1500


class Assumption(NamedTuple):
    block: str
    key: str
    value: str
    basis: str
    source: str
    meaning: str


def build(view: View) -> Content:
    # An opened folder's scenario also sets each default that has changed since it was run.
    folder = view.results.folder
    given = restore(view.manifest.given, folder) if folder else view.scenario
    base = {row.key: row for row in _assumptions(view, view.against, given)}
    blocks: dict[str, list[Assumption]] = {_STUDY: []}
    for row in base.values():
        blocks.setdefault(row.block, []).append(row)
    for arm in view.others:
        own = {row.key: row for row in _assumptions(view, arm, given)}
        changed = [row for key, row in own.items() if key not in base or base[key] != row]
        kept = {event.name for event in view.settings[arm].events}
        changed += [
            Assumption("", f"events.{event.name}", "does not happen", USER, "", "")
            for event in view.settings[view.against].events
            if event.name not in kept
        ]
        blocks[f"What changes in the arm {arm}"] = changed
    tally = Counter(row.basis for rows in blocks.values() for row in rows)
    room, shown = _ROWS, {}
    for title, rows in sorted(blocks.items(), key=lambda block: block[0].startswith("Event: ")):
        if (room := room - len(rows)) >= 0:
            shown[title] = rows
    return {
        "blocks": {title: rows for title, rows in blocks.items() if shown.get(title)},
        "tally": {basis: tally[basis] for basis in (USER, "sourced", FITTED, GUESSED)},
        "left_out": len(blocks) - len(shown),
    }


def _assumptions(view: View, name: str, given: Scenario) -> Iterator[Assumption]:
    """The settings of one arm that bear on its results."""
    arm, fit = view.settings[name], view.scenario.calibration.fitted
    unused = _unused(arm)
    by_user = {
        row.key
        for row in _walk(resolve_arm(given, name), _STUDY, "", True, unused)
        if row.basis == USER
    }
    for row in _walk(arm, _STUDY, "", True, unused):
        if fit and row.key in fit.settings:
            row = row._replace(basis=FITTED, source=f"by vaxdes calibrate, to {fit.data}")
        elif row.basis == USER and row.key not in by_user:
            source = f"the default in vaxdes {view.manifest.versions['vaxdes']}"
            row = row._replace(basis=GUESSED, source=source)
        yield row


def _unused(arm: Scenario) -> set[str]:
    """The keys that this arm's kind of network and of model never read."""
    unused = {f"network.{key}" for key in GENERATOR_KEYS if arm.network.file is not None}
    unused |= {f"network.{key}" for key, kind in _OF_ONE_KIND.items() if kind != arm.network.kind}
    if len(endpoints(arm.model)) == 3 and not arm.model.hybrid:
        unused.add("rules")
    elif not endpoints(arm.model):
        unused |= {f"model.{key}" for key in type(arm.model).model_fields} - {"model.name"}
    return unused


def _walk(
    block: BaseModel, title: str, prefix: str, given: bool, unused: set[str]
) -> Iterator[Assumption]:
    for name, field in type(block).model_fields.items():
        key, value = prefix + name, getattr(block, name)
        by_user = given and name in block.model_fields_set
        empty = value is None or (isinstance(value, list | dict) and not value)
        if name in _NOT_ASSUMED or key in unused:
            continue
        if isinstance(value, BaseModel):
            inner = title if prefix else _TITLES.get(name, name.capitalize())
            yield from _walk(value, inner, f"{key}.", by_user, unused)
        elif key == "events":
            for event in value:
                yield from _walk(
                    event, f"Event: {event.name}", f"events.{event.name}.", True, unused
                )
        elif not empty or by_user or prefix == "stories.":  # never to fade is an assumption
            marks: Any = field.json_schema_extra or {}
            basis = USER if by_user or (name == "kind" and "events." in key) else None
            source = "" if basis else marks.get("source", "")
            text = _shown(name, value)
            text = text if len(text) <= _CHARACTERS else text[:_CHARACTERS] + "..."
            meaning = (field.description or "").replace("`", "")
            yield Assumption(
                title, key, text, basis or marks.get("basis", GUESSED), source, meaning
            )


def _shown(name: str, value: Any) -> str:
    """A value in words, with no one's id and no path on the analyst's computer."""
    if name.casefold() in ("people", "id", "person") and value is not None:
        return (
            count(len(value), "listed person", "listed people") if type(value) is list else "given"
        )
    if isinstance(value, BaseModel):
        value = {key: each for key, each in value if each is not None}
    if isinstance(value, Mapping):
        nested = any(isinstance(each, Mapping | BaseModel) for each in value.values())
        parts = (f"{key}: {_shown(str(key), each)}" for key, each in value.items())
        return ("; " if nested else ", ").join(parts) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(_shown("", each) for each in value) or "none"
    return _plain(value)


def _plain(value: Any) -> str:
    match value:
        case None:
            return "not set"
        case bool():
            return "yes" if value else "no"
        case float() | int():
            return f"{value:,.10g}".replace("-", MINUS)
        case Path():
            return value.name
        case str() if is_input(value) or MODEL_FILE.fullmatch(value):
            return Path(value).name
        case _ if is_input(value):
            return "given in Python"
    return str(value)
