"""What a poll finds, for triggers and for interventions written in Python."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from vaxdes.core.luck import Floats
from vaxdes.engine.minds import Snapshot
from vaxdes.engine.world import World
from vaxdes.scenario.timing import Trigger
from vaxdes.scenario.vocabulary import OPPOSE_BELOW, SUPPORT_ABOVE


class Contact(NamedTuple):
    """Someone for a custom event to tell, and what to tell them if not the event's own story."""

    person: int
    text: str | None = None
    stance: float | None = None


class Poll:
    """Everyone as they were on `day`."""

    def __init__(self, world: World, snapshot: Snapshot) -> None:
        self.day = snapshot.day
        self._world, self._snapshot = world, snapshot

    @cached_property
    def opinions(self) -> Floats:
        return self._world.opinions(self._snapshot)

    @cached_property
    def people(self) -> pl.DataFrame:
        """The persona columns, `opinion`, `degree`, and `heard_NAME` for each story."""
        heard = {f"heard_{name}": self._heard(name) for name in sorted(self._world.stories)}
        columns = {"opinion": self.opinions, "degree": self._world.network.degrees, **heard}
        return self._world.people.frame.with_columns(
            pl.Series(name, values) for name, values in columns.items()
        )

    @property
    def ties(self) -> pl.DataFrame:
        return self._world.network.ties

    def luck(self, purpose: str) -> Floats:
        """A keyed draw between 0 and 1 for each person. Use it, not `random`, to stay paired."""
        return self._world.luck.draws("custom", purpose).uniforms(np.arange(len(self.opinions)))

    def meets(self, trigger: Trigger) -> bool:
        value = self._measure(trigger)
        if trigger.above is not None:
            return value >= trigger.above
        return trigger.below is not None and value < trigger.below

    def _heard(self, story: str) -> np.typing.NDArray[np.bool_]:
        heard = np.zeros(self._world.people.size, dtype=bool)
        heard[[p for p, mind in self._snapshot.minds.items() if story in mind.stories]] = True
        return heard

    def _measure(self, trigger: Trigger) -> float:
        def mean(values: np.typing.ArrayLike) -> float:
            return float(np.average(np.asarray(values), weights=self._world.people.weights))

        if trigger.heard is not None:
            return mean(self._heard(trigger.heard))
        match trigger.metric:
            case "support_rate":
                return mean(self.opinions > SUPPORT_ABOVE)
            case "oppose_rate":
                return mean(self.opinions < OPPOSE_BELOW)
            case "polarization":
                return float(np.sqrt(mean((self.opinions - mean(self.opinions)) ** 2)))
        return mean(self.opinions)
