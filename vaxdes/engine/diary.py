"""Each person's chances to talk, which are the same whatever happens to them."""

import math
from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from vaxdes.core.luck import Draws
from vaxdes.engine.world import World

_URGE, _LENGTH, _GROUP, _SIZE, _PARTNER = range(1, 6)  # a slot's draws; 0 is its time


class Slot(NamedTuple):
    """One time in a diary."""

    tick: int
    person: int
    day: int
    number: int  # within the day
    draws: Draws  # draw 0 is spent; the rest are free for what happens in the slot

    @property
    def key(self) -> int:
        return self.person << 24 | self.day << 12 | self.number

    @property
    def name(self) -> str:
        return f"{self.person}-{self.day}-{self.number}"


def slots(world: World, draws: Draws, person: int, per_day: float) -> Iterator[Slot]:
    """A person's Poisson times, from the clock's tick to the end of the run."""
    clock = world.clock
    first, own = clock.now, draws.of(person)
    for day in range(first // clock.ticks_per_day, world.scenario.days if per_day else 0):
        today, elapsed, number = own.of(day), 0.0, 0
        while True:
            slot_draws = today.of(number)
            elapsed -= math.log(slot_draws.uniform(0)) / per_day
            if elapsed >= 1:
                break
            tick = day * clock.ticks_per_day + int(elapsed * clock.ticks_per_day)
            if tick >= first:
                yield Slot(tick, person, day, number, slot_draws)
            number += 1


def length_of(world: World, draws: Draws) -> int:
    """How many ticks a conversation lasts."""
    minutes = world.scenario.conversation.minutes * (0.5 + draws.uniform(_LENGTH))
    return max(1, world.clock.ticks(minutes / 1440))


class Diary:
    """With whom each chance is, and how strong the wish to talk must be to take it."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._settings = world.scenario.conversation
        self._draws = world.luck.draws("diary")
        self._circle = lru_cache(maxsize=2**12)(self._read_circle)

    def chances(self, person: int) -> Iterator[Slot]:
        rate = self._settings.chances_per_day if self._world.network.degrees.item(person) else 0
        return slots(self._world, self._draws, person, rate)

    def urge_needed(self, slot: Slot) -> float:
        return slot.draws.uniform(_URGE)

    def partners(self, slot: Slot) -> dict[int, float]:
        """Those present, drawn by tie weight, and the weight of each one's tie."""
        neighbors, weights, totals = self._circle(slot.person)
        wanted = 1
        if slot.draws.uniform(_GROUP) < self._settings.group_share:
            wanted = 2 + int(slot.draws.uniform(_SIZE) * (self._settings.group_size - 2))
        partners: dict[int, float] = {}
        # A few spare draws make up for naming someone twice.
        for seat in range(3 * wanted):
            point = slot.draws.uniform(_PARTNER + seat) * totals[-1]
            index = bisect(totals, point, hi=len(totals) - 1)
            partners[neighbors[index]] = weights[index]
            if len(partners) == wanted:
                break
        return partners

    def _read_circle(self, person: int) -> tuple[list[int], list[float], list[float]]:
        network = self._world.network
        span = slice(network.starts.item(person), network.starts.item(person + 1))
        weights = network.weights[span].tolist()
        return network.neighbors[span].tolist(), weights, list(accumulate(weights))
