"""Polls of intent, on a four-point scale."""

import numpy as np
import polars as pl

from vaxdes.core.luck import Floats, Ints
from vaxdes.results.finished import Finished, Mask
from vaxdes.results.tallies import ratio
from vaxdes.scenario.study import Polls

ANSWERS = {1: "definitely", 2: "lean yes", 3: "lean no", 4: "definitely not"}
DEFINITELY = 1


class Survey:
    """Asks everyone on each poll day. The noise is keyed by person and day, so arms share it."""

    def __init__(self, run: Finished, settings: Polls) -> None:
        self._run, self._settings = run, settings
        self._days = set(settings.days or (0, run.days))
        self._answers: dict[int, Ints] = {}

    def ask(self, day: int, opinions: Floats) -> None:
        """Record the answers, if this is a poll day."""
        if day not in self._days:
            return
        settings = self._settings
        if settings.noise and not (day == 0 and settings.exact_start):
            errors = self._run.luck.draws("poll", day).normals(np.arange(len(opinions)))
            opinions = opinions + settings.noise * errors
        self._answers[day] = 4 - np.searchsorted(settings.cutpoints, opinions, side="right")

    def definitely_rate(self, members: Mask) -> Floats:
        """The latest poll's share of "definitely", as groups by days. NaN before the first."""
        units = self._run.units.astype(np.int64)
        rates = np.full((len(members), self._run.days + 1), np.nan)
        for day, answers in self._answers.items():
            definite = members @ (units * (answers == DEFINITELY))
            rates[:, day:] = ratio(definite, members @ units)[:, None]
        return rates

    def polls(self) -> pl.DataFrame:
        size = len(self._run.initial)
        return pl.DataFrame(
            {
                "day": np.repeat(list(self._answers), size),
                "person": np.tile(np.arange(size), len(self._answers)),
                "answer": np.concatenate(list(self._answers.values())),
            }
        )

    def transitions(self) -> pl.DataFrame:
        """The first poll's answers against the last's."""
        cells = 4 * (self._answers[min(self._days)] - 1) + self._answers[max(self._days)] - 1
        return pl.DataFrame(
            {
                "before": np.repeat(list(ANSWERS), 4),
                "after": np.tile(list(ANSWERS), 4),
                "people": np.bincount(cells, minlength=16),
                "share": np.bincount(cells, self._run.units, 16) / self._run.units.sum(),
            }
        )
