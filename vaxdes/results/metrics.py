"""From one run's log to its metrics and the other tables that follow from it."""

from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from typing import Protocol

import numpy as np
import polars as pl

from vaxdes.core.errors import InputError
from vaxdes.core.luck import Floats
from vaxdes.results.finished import Finished, Mask
from vaxdes.results.groups import Group, stances
from vaxdes.results.surveys import Survey
from vaxdes.results.tallies import Assortativity, Moments, Ties, ratio
from vaxdes.results.uptake import Vaccinations
from vaxdes.scenario.events import StoryEvent
from vaxdes.scenario.references import load_function
from vaxdes.scenario.scenario import Scenario

RATES = ("support_rate", "oppose_rate", "uptake", "definitely_rate", "exposure", "rumor_exposure")
COSTS = ("cost", "real_cost")


class Graph(Ties, Protocol):
    @property
    def clustering(self) -> float: ...


def is_rate(metric: str) -> bool:
    """Whether a metric is a share of people."""
    return metric in RATES or metric.startswith("reach_")


def stories_of(arms: Iterable[Scenario]) -> list[StoryEvent]:
    """Every story of any arm. Each arm has a metric for each, so that arms can be compared."""
    return [event for arm in arms for event in arm.events if isinstance(event, StoryEvent)]


class Measured:
    """Walks through a run's days once, and keeps what the tables need."""

    def __init__(self, run: Finished, network: Graph, groups: Sequence[Group]) -> None:
        self._run, self._network = run, network
        self._groups = sorted(groups, key=lambda group: (group.name, group.versus or ""))
        everyone = np.ones(len(run.initial), np.bool_)
        members = np.array([everyone, *(group.members for group in self._groups)])
        self._heads = members.sum(axis=1)
        self._vaccinations = Vaccinations(run)
        self._assortativity = Assortativity(run.initial, network, run.days)
        self.survey = Survey(run, run.scenario.polls) if run.scenario.polls else None
        self._final = run.initial.copy()
        moments = Moments(run.initial, run.units, members, run.days)
        for day, people, opinions in run.changes():
            if len(people):
                moments.move(day, people, self._final, opinions)
                self._assortativity.move(day, people, self._final, opinions)
                self._final[people] = opinions[people]
            self._vaccinations.move(day, people, opinions)
            if self.survey:
                self.survey.ask(day, opinions)
        due = self._vaccinations.due
        self._vaccinated: Floats = np.where(due < run.days, due, np.nan)
        self._by_group = moments.metrics() | {"uptake": self._uptake(members)}
        if self.survey:
            self._by_group["definitely_rate"] = self.survey.definitely_rate(members)

    def _uptake(self, members: Mask) -> Floats:
        run, due = self._run, self._vaccinated
        done = ~np.isnan(due)
        totals = [run.cumulative(due[done & one], run.units[done & one]) for one in members]
        return ratio(np.array(totals), np.array([[run.units[one].sum()] for one in members]))

    def metrics(self, stories: Sequence[StoryEvent], extra: Mapping[str, Floats]) -> pl.DataFrame:
        """A row for each day. `extra` holds the metrics of channels."""
        run = self._run
        columns = {name: values[0] for name, values in self._by_group.items()}
        columns["assortativity"] = self._assortativity.by_day()
        columns["clustering"] = np.full(run.days + 1, self._network.clustering)
        columns |= self._accounts() | _by_story(run, stories) | dict(extra)
        if taken := run.scenario.metrics.keys() & {*columns, "day", "arm", "replicate"}:
            raise InputError(f"The metric '{min(taken)}' is built in. Give yours another name.")
        if run.scenario.metrics:
            columns |= self._python_metrics(stories)
        floats = {name: np.asarray(values, np.float64) for name, values in columns.items()}
        return pl.DataFrame({"day": np.arange(run.days + 1), **floats}, nan_to_null=True)

    def _accounts(self) -> dict[str, Floats]:
        run, events = self._run, self._run.table("events", "time", "cost")
        cost = run.cumulative(events["time"], events["cost"]) + self._vaccinations.payments()
        accounts = {"doses": run.cumulative(self._vaccinated[self._vaccinated >= 0]), "cost": cost}
        if real := run.scenario.real_population:
            uptake = self._by_group["uptake"][0]
            accounts["real_doses"] = (uptake - uptake[0]) * real
            accounts["real_cost"] = cost * real / len(run.initial)
        return accounts

    def _python_metrics(self, stories: Sequence[StoryEvent]) -> dict[str, Floats]:
        run = self._run
        functions = {name: load_function(named) for name, named in run.scenario.metrics.items()}
        values = {name: np.empty(run.days + 1) for name in functions}
        hearings = run.table("hearings", "time", "person", "story")
        since = {"vaccinated": run.row_of(np.nan_to_num(self._vaccinated))}
        since["vaccinated"][np.isnan(self._vaccinated)] = run.days + 1
        for story in sorted({story.name for story in stories}):
            heard = hearings.filter(story=story)
            since[f"heard_{story}"] = np.full(len(run.initial), run.days + 1)
            since[f"heard_{story}"][heard["person"].to_numpy()] = run.row_of(heard["time"])
        for day, opinions in enumerate(run.opinions()):
            flags = (pl.Series(name, rows <= day) for name, rows in since.items())
            people = run.people.with_columns(*flags, opinion=opinions, day=day)
            for name, function in functions.items():
                try:
                    value = function(people)
                    values[name][day] = value if value is not None and isfinite(value) else np.nan
                except Exception as error:
                    raise InputError(
                        f"The metric '{name}' failed on day {day}: {error!r}"
                    ) from error
        return values

    def subgroups(self) -> pl.DataFrame:
        """A row for each group and day."""
        days = self._run.days + 1
        at = np.repeat(np.arange(len(self._groups)), days)
        metrics = {name: values[1:].ravel() for name, values in self._by_group.items()}
        del metrics["bimodality"]
        columns = {
            "group": pl.Series([group.name for group in self._groups], dtype=pl.String)[at],
            "versus": pl.Series([group.versus for group in self._groups], dtype=pl.String)[at],
            "day": np.tile(np.arange(days), len(self._groups)),
            "people": self._heads[1:][at],
        }
        return pl.DataFrame(columns | metrics, nan_to_null=True)

    def people(self) -> pl.DataFrame:
        outcomes = {"final_opinion": self._final, "vaccinated_day": self._vaccinated}
        given = self._run.people
        for name in (*outcomes, "arm", "replicate"):
            if name in given.columns:  # a survey's own column
                given = given.rename({name: f"{name}_given"})
        return given.hstack(pl.DataFrame(outcomes, nan_to_null=True))


def _by_story(run: Finished, stories: Sequence[StoryEvent]) -> dict[str, Floats]:
    columns = {}
    hearings = run.table("hearings", "time", "person", "story")
    time, person = hearings["time"].to_numpy(), hearings["person"].to_numpy()
    for story in sorted({story.name for story in stories}):
        rows = (hearings["story"] == story).to_numpy()
        columns[f"reach_{story}"] = run.share(time[rows], person[rows])
    time, person = run.updates["time"], run.updates["person"]
    moves = run.updates["after"] - run.updates["before"]
    concerns = run.table("updates", "concern")["concern"]
    for concern in sorted({story.concern for story in stories}):
        rows = (concerns == concern).fill_null(False).to_numpy()
        columns[f"shift_{concern}"] = run.share(time[rows], person[rows], moves[rows])
    return columns


def failure_rates(run: Finished) -> pl.DataFrame:
    """By the stance of whoever had to answer: how often they were asked, and failed."""
    answered = stances(run.updates["before"])
    failed = stances(run.table("failures", "opinion")["opinion"].to_numpy())
    return pl.DataFrame(
        {
            "stance": list(failed),
            "asked": [int(answered[name].sum() + rows.sum()) for name, rows in failed.items()],
            "failed": [int(rows.sum()) for rows in failed.values()],
        }
    )


def totals(run: Finished) -> pl.DataFrame:
    """One row of counts. An assessment is any judgment that is not of a conversation."""
    talks = run.table("conversations", "conversation_id", "status")
    heard, unheard = (
        len(ids) - int(ids.is_in(talks["conversation_id"].implode()).sum())
        for ids in (
            run.table(name, "conversation_id").to_series() for name in ("updates", "failures")
        )
    )
    counts = {
        "people": len(run.initial),
        "conversations": len(talks),
        "failed_conversations": (talks["status"] == "failed").sum(),
        "assessments": heard + unheard,
        "failed_assessments": unheard,
        "failed_questions": len(run.log.tables["failures"]),
        "calls": len(run.log.tables["calls"]),
    }
    return pl.DataFrame({name: [count] for name, count in counts.items()})
