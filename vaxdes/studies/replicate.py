"""The unit of work: one replicate of some arms, from their scenarios to their tables."""

import asyncio
import gc
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from vaxdes.channels import channels_for
from vaxdes.core.luck import Luck
from vaxdes.engine.run import simulate
from vaxdes.results.finished import Finished, Rows
from vaxdes.results.groups import Group, by_contact, subgroups
from vaxdes.results.log import Log
from vaxdes.results.metrics import Measured, failure_rates, stories_of, totals
from vaxdes.scenario.consistency import late_notes
from vaxdes.scenario.events import StoryEvent
from vaxdes.scenario.scenario import Scenario
from vaxdes.society.society import Society, build_society
from vaxdes.thinking.thinker import thinker_for

if TYPE_CHECKING:
    from vaxdes.gateway.gateway import Gateway

_LARGE_RUN = 20_000  # people and updates

Watch = Callable[[Scenario, Log], Callable[[float], None]]


class Job(NamedTuple):
    """`tables` names those to keep, or is None for all. Arms of one study are `paired`."""

    arms: Mapping[str, Scenario]
    replicate: int
    tables: Collection[str] | None = None
    paired: bool = True

    def wants(self, table: str) -> bool:
        return self.tables is None or table in self.tables


class Done(NamedTuple):
    """Each arm's tables, and notes on what was merged, dropped or left out."""

    tables: dict[str, dict[str, Rows]]
    notes: tuple[str, ...]


class _Run:
    """One arm of one replicate."""

    def __init__(self, scenario: Scenario, society: Society, luck: Luck, log: Log) -> None:
        self.scenario, self.society = scenario, society
        self.finished = Finished(scenario, society.people, luck, log)
        # Before the run, so that a mistyped column costs nothing.
        self._subgroups = subgroups(scenario, society.people)

    async def simulate(self, gateway: "Gateway | None", watch: Watch | None) -> None:
        scenario, luck, log = self.scenario, self.finished.luck, self.finished.log
        channels = channels_for(scenario)
        thinker = thinker_for(scenario, luck, log, gateway)
        progress = watch(scenario, log) if watch else None
        await simulate(scenario, self.society, luck, thinker, log, channels, progress)
        if len(log.tables["updates"]) + self.society.people.size > _LARGE_RUN:
            gc.collect()  # the world is full of cycles, and must go before the next is built
        self._extra = {
            name: values
            for channel in channels
            if hasattr(channel, "metrics")
            for name, values in channel.metrics(self.finished).items()
        }

    def tables(self, job: Job, stories: list[StoryEvent], groups: list[Group]) -> dict[str, Rows]:
        run, network = self.finished, self.society.network
        measured = Measured(
            run, network, self._subgroups + groups if job.wants("subgroups") else []
        )
        makers: dict[str, Callable[[], Rows]] = {
            "metrics": lambda: measured.metrics(stories, self._extra),
            "subgroups": measured.subgroups,
            "people": measured.people,
            "ties": lambda: network.ties,
            "runs": lambda: totals(run),
            "failure_rates": lambda: failure_rates(run),
        }
        if measured.survey:
            makers |= {"polls": measured.survey.polls, "transitions": measured.survey.transitions}
        logged = {name: run.rows(name) for name in run.log.tables if job.wants(name)}
        return logged | {name: make() for name, make in makers.items() if job.wants(name)}


async def run_replicate(
    job: Job,
    gateway: "Gateway | None" = None,
    spill: Path | None = None,
    watch: Watch | None = None,
) -> Done:
    """Run a job. Its long tables stay in the folder `spill`, if there is one, until read."""
    runs: dict[str, _Run] = {}
    for arm, scenario in job.arms.items():
        luck = Luck(scenario.seed, job.replicate)
        alike = (run.society for run in runs.values() if _same_society(run.scenario, scenario))
        society = next(alike, None) or build_society(scenario, luck)
        runs[arm] = _Run(scenario, society, luck, Log(Path(mkdtemp(dir=spill)) if spill else None))
    if gateway is None:  # one world in memory at a time
        for run in runs.values():
            await run.simulate(None, watch)
    else:
        await _all([asyncio.create_task(run.simulate(gateway, watch)) for run in runs.values()])
    finished = {arm: run.finished for arm, run in runs.items()}
    groups = by_contact(finished) if job.paired and job.wants("subgroups") else {}
    tables = {}
    for arm, run in runs.items():
        stories = stories_of(job.arms.values() if job.paired else [run.scenario])
        tables[arm] = run.tables(job, stories, groups.get(arm, []))
    notes = dict.fromkeys(
        note for run in runs.values() for note in (*run.society.notes, *late_notes(run.scenario))
    )
    return Done(tables, tuple(notes))


def _same_society(one: Scenario, two: Scenario) -> bool:
    return (one.seed, one.population, one.network) == (two.seed, two.population, two.network)


async def _all(tasks: list[asyncio.Task[None]]) -> None:
    try:
        await asyncio.gather(*tasks)
    finally:
        await cancel(tasks)


async def cancel(tasks: Collection[asyncio.Task[Any]]) -> None:
    """End tasks and wait for them. The first error has been raised, and the rest only echo it."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def collected(rows: Rows) -> pl.DataFrame:
    """A table in memory."""
    return rows.collect() if isinstance(rows, pl.LazyFrame) else rows
