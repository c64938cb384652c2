"""Each person's times for something, which are the same whatever happens to them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vaxdes.core.luck import Draws, Floats, Ints, keys_of, uniforms_of

Page = NDArray[np.void]  # many slots, with the fields of `Slot`

_FIELDS = np.dtype([*((name, "i8") for name in ("tick", "person", "day", "number")), ("key", "u8")])
_CELLS = 2**15  # worked out at a time, which keeps them in the processor's cache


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


class Diary:
    """Poisson times for everyone, worked out for many people or days at once."""

    def __init__(self, draws: Draws, per_day: float, days: int, ticks_per_day: int) -> None:
        self._draws, self._per_day = draws, per_day
        self._days, self._ticks_per_day = days, ticks_per_day
        self._width = math.ceil(per_day + 4 * math.sqrt(per_day)) + 2  # nearly always enough

    def page(self, people: Ints | int, days: Ints | int) -> Page:
        """The slots of each pair of a person and a day, in the order of the pairs."""
        people, days = np.broadcast_arrays(people, days)
        step = _CELLS // self._width
        parts = [
            self._part(people[at : at + step], days[at : at + step], self._width)
            for at in range(0, len(people) if self._per_day else 0, step)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, _FIELDS), *parts])

    def of(self, person: int, first: int) -> Iterator[Slot]:
        """One person's slots, from a tick to the end of the run."""
        return read(self.page(person, np.arange(first // self._ticks_per_day, self._days)), first)

    def _part(self, people: Ints, days: Ints, width: int) -> Page:
        keys = keys_of(keys_of(keys_of(self._draws.key, people), days)[:, None], np.arange(width))
        elapsed = (np.log(uniforms_of(keys, 0)) / -self._per_day).cumsum(axis=1)
        if elapsed[:, -1].min() < 1:
            return self._part(people, days, 2 * width)
        within = pairs, numbers = (elapsed < 1).nonzero()
        page = np.empty(len(pairs), _FIELDS)
        page["person"], page["day"] = people[pairs], days[pairs]
        page["number"], page["key"] = numbers, keys[within]
        page["tick"] = elapsed[within] * self._ticks_per_day
        page["tick"] += page["day"] * self._ticks_per_day
        return page


def drawn(page: Page, index: int) -> Floats:
    """`draws.uniform(index)` of each slot."""
    return uniforms_of(page["key"], index)


def read(page: Page, first: int) -> Iterator[Slot]:
    """The slots from a tick on, by time. Those of one tick keep their order."""
    for at in page["tick"].argsort(kind="stable"):
        tick, person, day, number, key = page.item(at)
        if tick >= first:
            yield Slot(tick, person, day, number, Draws(key))
