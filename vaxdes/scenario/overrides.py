"""Changes to a scenario by dotted key, and arms as such changes."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from vaxdes.core.errors import InputError
from vaxdes.core.hints import suggest
from vaxdes.scenario.consistency import (
    arm_faults,
    event_faults,
    late_faults,
    study_faults,
    unshared,
)
from vaxdes.scenario.documents import Document, join, step_to
from vaxdes.scenario.events import BaseEvent
from vaxdes.scenario.faults import MODEL_FILE, Fault, SettingsError, validated
from vaxdes.scenario.network import FILE_KEYS, GENERATOR_KEYS, Network
from vaxdes.scenario.scenario import Arm, Scenario
from vaxdes.scenario.study import Variant
from vaxdes.scenario.tables import Frame, graph_tables, is_graph
from vaxdes.scenario.timing import Trigger
from vaxdes.scenario.vocabulary import BASELINE

Changes = TypeVar("Changes", Arm, Variant)

# Setting a key drops those that say the same thing another way.
_RIVALS: list[tuple[type[BaseModel], Collection[str], Collection[str]]] = [
    *((BaseEvent, keys, keys) for keys in (("day", "date", "when"), ("reach", "count"))),
    *((Trigger, keys, keys) for keys in (("heard", "metric"), ("above", "below"))),
    (Network, ("file",), GENERATOR_KEYS),
    (Network, ("kind",), FILE_KEYS),
]


def written(value: Any) -> Any:
    """Settings as nested data, with only the keys that were set."""
    if isinstance(value, BaseModel):
        given = value.model_fields_set | ({"kind"} if isinstance(value, BaseEvent) else set())
        return {key: written(each) for key, each in value if key in given}
    if isinstance(value, dict):
        return {key: written(each) for key, each in value.items()}
    return [written(each) for each in value] if isinstance(value, list | tuple) else value


def parse_setting(setting: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`. The value is a number, true, false, null, YAML in brackets, or text."""
    key, equals, value = (part.strip() for part in setting.partition("="))
    if not key or not equals:
        raise InputError(f"Write --set {setting} as KEY=VALUE, such as days=60.")
    if re.fullmatch(r"(?s)[\[{\"'].*|[-+]?[\w.][-+\w.]*", value):
        return key, Document(value, f"--set {key}").data
    return key, value


def _children(value: Any) -> dict[str, Any]:
    if isinstance(value, list | tuple):
        return {step_to(item, at): item for at, item in enumerate(value)}
    return dict(value) if isinstance(value, BaseModel | dict) else {}


def _split(key: str, names: Collection[str]) -> tuple[str, str]:
    """The first step of a dotted key and the rest. A name may itself have dots in it."""
    dotted = [name for name in names if "." in str(name) and f"{key}.".startswith(f"{name}.")]
    step = max(dotted, key=len) if dotted else key.partition(".")[0]
    return step, key[len(step) + 1 :]


def value_at(settings: Any, key: str) -> Any:
    """The value of a dotted key, set or default, or None if there is none."""
    while key:
        children = _children(settings)
        step, key = _split(key, children)
        settings = children.get(step)
    return settings


def _leaves(scenario: Scenario, changes: Mapping[str, Any], key: str = "") -> Iterator[Any]:
    """A dict given for a block changes the keys that it names, and leaves the others."""
    for step, value in changes.items():
        if isinstance(value, dict) and isinstance(value_at(scenario, join(key, step)), BaseModel):
            yield from _leaves(scenario, value, join(key, step))
        elif is_graph(value):
            yield from _leaves(scenario, graph_tables(value), join(key, step).rpartition(".")[0])
        else:
            yield join(key, step), value


def _put(data: Any, now: Any, key: str, changes: Mapping[str, Any], done: str = "") -> None:
    """Set `key` in `data`, the written form of the settings `now`, which are at `done`."""
    step, rest = _split(key, _children(data) | _children(now))
    whole, current = join(done, key), _children(now).get(step)
    place: Any = step
    if isinstance(data, list):
        names = [step_to(item, at) for at, item in enumerate(data)]
        if step not in names and not (step.isdecimal() and int(step) < len(data)):
            cause = f"{done} has nothing named {step}. {suggest(step, names)}"
            raise SettingsError([Fault(whole, cause)])
        place = names.index(step) if step in names else int(step)
        current = _children(now).get(names[place])
    elif not isinstance(data, dict):
        raise SettingsError([Fault(whole, f"{done} is a single value, with no keys of its own.")])
    for kind, keys, rivals in _RIVALS:
        if isinstance(now, kind) and step in keys and changes[whole] is not None:
            for rival in rivals:
                if rival != step and not setter(join(done, rival), changes):
                    data.pop(rival, None)
    if not rest or done.endswith(".set"):
        data[key if rest else place] = written(changes[whole])
        return
    if isinstance(data, dict) and data.get(step) is None:
        data[step] = {} if current is None else written(current)
    _put(data[place], current, rest, changes, join(done, step))


def setter(key: str, changes: Collection[str]) -> str | None:
    """The longer of `key` and the changed key that holds it or lies within it, if one does."""
    for changed in sorted(changes, key=len, reverse=True):
        short, long = sorted((key, changed), key=len)
        if f"{long}.".startswith(f"{short}."):
            return long
    return None


def changed(scenario: Scenario, changes: Mapping[str, Any], folder: Path) -> Scenario:
    """Apply changes whose paths are relative to `folder`, with no check across keys."""
    data, leaves = written(scenario), dict(_leaves(scenario, changes))
    sized = "population.size" in leaves or scenario.population.file
    if leaves.get("network.file") is not None and not sized:
        data.get("population", {}).pop("size", None)  # the file now says how many people there are
    for key in sorted(leaves, key=lambda key: key.count(".")):
        _put(data, scenario, key, leaves)
    return validated(Scenario, data, folder)


def override(scenario: Scenario, changes: Mapping[str, Any]) -> Scenario:
    """A copy with settings changed by dotted key. Events go by name: `events.fertility.reach`."""
    return checked(changed(scenario, changes, Path()))


def arm_names(scenario: Scenario) -> list[str]:
    """The baseline, then each arm."""
    return [BASELINE, *scenario.arms]


def _raise(faults: Iterable[Fault]) -> None:
    if found := list(faults):
        raise SettingsError(found)


def _unset(scenario: Scenario, arm: Arm) -> Scenario:
    """An arm's events, before its `set`."""
    events = {e.name: e for e in [*scenario.events, *arm.events] if e.name not in arm.remove}
    return scenario.model_copy(update={"arms": {}, "events": [*events.values()]})


def _blame(fault: Fault, name: str, arm: Arm) -> Fault:
    """Point a fault of a resolved arm at the part of the arm that caused it."""
    if key := setter(fault.key, arm.set):
        return Fault(f"arms.{name}.set.{key}", fault.cause)
    if setter(fault.key, [f"events.{event.name}" for event in arm.events]):
        return Fault(f"arms.{name}.{fault.key}", fault.cause)
    return Fault(f"arms.{name}", str(SettingsError([fault])))


@contextmanager
def blaming(scenario: Scenario, name: str) -> Iterator[None]:
    """Point faults that are found in a resolved arm at the arm as it is written."""
    try:
        yield
    except SettingsError as error:
        if name not in scenario.arms:
            raise
        raise SettingsError([_blame(f, name, scenario.arms[name]) for f in error.faults]) from None


def resolve_arm(scenario: Scenario, name: str) -> Scenario:
    """One arm as a checked scenario of its own, with no arms."""
    baseline = scenario.model_copy(update={"arms": {}})
    _raise(event_faults(baseline))
    if name not in scenario.arms:
        if name != BASELINE:
            raise InputError(f"There is no arm named {name}. {suggest(name, arm_names(scenario))}")
        return baseline
    _raise(arm_faults(scenario, name))
    arm = scenario.arms[name]
    with blaming(scenario, name):
        resolved = changed(_unset(scenario, arm), arm.set, Path())
        _raise(unshared(baseline, resolved))
        _raise(event_faults(resolved, arm.remove))
    return resolved


def late_events(scenario: Scenario) -> Iterator[Fault]:
    """The events that are past the end, each where it is written."""
    yield from (shared := list(late_faults(scenario)))
    for name, arm in scenario.arms.items():
        with suppress(SettingsError):  # `checked` reports these
            own = late_faults(changed(_unset(scenario, arm), arm.set, Path()))
            yield from (_blame(fault, name, arm) for fault in own if fault not in shared)


def is_input(value: Any) -> bool:
    """Whether a validated value is a file, a frame or a function."""
    if isinstance(value, str):
        file, _, name = value.rpartition(":")
        return file.endswith(".py") and name.isidentifier() and Path(file).is_absolute()
    return isinstance(value, Path | Frame) or callable(value)


def inputs_of(settings: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """The dotted key and value of each file, frame and function, and each model that is a file."""
    if is_input(settings) or (isinstance(settings, str) and MODEL_FILE.fullmatch(settings)):
        yield key, settings
    for step, child in _children(settings).items():
        yield from inputs_of(child, join(key, step))


def _anchor_set(block: Changes, before: Scenario, folder: Path) -> Changes:
    try:
        after = changed(before, block.set, folder)
    except SettingsError:
        return block  # an override may yet mend it, or else `checked` reports it
    leaves = dict(_leaves(before, block.set))
    inputs = {key: value for key in leaves if any(inputs_of(value := value_at(after, key)))}
    return block.model_copy(update={"set": leaves | written(inputs)}) if inputs else block


def anchored(scenario: Scenario, folder: Path) -> Scenario:
    """Tie the paths in each `set` to `folder`. Only applying a change shows that it is a path."""
    blocks = {
        "arms": {n: _anchor_set(a, _unset(scenario, a), folder) for n, a in scenario.arms.items()},
        "vary": {n: _anchor_set(v, scenario, folder) for n, v in scenario.vary.items()},
    }
    return scenario.model_copy(update={key: block for key, block in blocks.items() if block})


def checked(scenario: Scenario) -> Scenario:
    """The scenario, once the baseline, each arm and each variant are found to be sound."""
    resolve_arm(scenario, BASELINE)
    faults = list(study_faults(scenario))
    for name in scenario.arms:
        try:
            resolve_arm(scenario, name)
        except SettingsError as error:
            faults += error.faults
    for name, variant in scenario.vary.items():
        try:
            changed(scenario, variant.set, Path())
        except SettingsError as error:
            faults += [Fault(f"vary.{name}.set.{f.key}", f.cause) for f in error.faults]
    _raise(faults)
    return scenario
