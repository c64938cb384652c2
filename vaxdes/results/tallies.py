"""Daily sums that are kept up to date from those who changed, so idle people cost nothing.

Each term is rounded to a whole number first. Arms in the same state then have the same sums to
the bit, however they came there.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vaxdes.core.luck import Floats, Ints
from vaxdes.results.finished import Mask
from vaxdes.scenario.vocabulary import OPPOSE_BELOW, SUPPORT_ABOVE

_NO_SPREAD = 1e-10  # a variance below this is rounding
_CHUNK = 200_000


class Ties(Protocol):
    """What results need to know of a network."""

    starts: Ints
    neighbors: Ints
    degrees: Ints


def _whole(values: Floats) -> NDArray[np.int64]:
    return np.rint(values).astype(np.int64)


def ratio(top: Floats | Ints, bottom: Floats | Ints) -> Floats:
    """The quotient, or NaN where there is nothing to divide by."""
    quotient: Floats = top / np.where(bottom == 0, np.nan, bottom)
    return quotient


class Moments:
    """The weighted distribution of opinion in each group. `members` has a row per group."""

    def __init__(self, opinions: Floats, units: Floats, members: Mask, days: int) -> None:
        self._units, self._members = units, members
        self._changes = np.zeros((days + 1, len(members), 7), np.int64)
        for first in range(0, len(units), _CHUNK):
            some = slice(first, first + _CHUNK)
            self._changes[0] += members[:, some] @ self._terms(opinions[some], units[some])

    @staticmethod
    def _terms(x: Floats, units: Floats) -> NDArray[np.int64]:
        square = x * x
        terms = (
            x == x,
            x,
            square,
            square * x,
            square * square,
            x > SUPPORT_ABOVE,
            x < OPPOSE_BELOW,
        )
        return _whole(np.array(terms) * units).T

    def move(self, day: int, people: Ints, old: Floats, new: Floats) -> None:
        units = self._units[people]
        change = self._terms(new[people], units) - self._terms(old[people], units)
        self._changes[day] += self._members[:, people] @ change

    def metrics(self) -> dict[str, Floats]:
        """Each metric, as groups by days."""
        total, *sums = self._changes.cumsum(axis=0).T
        mean, second, third, fourth, support, oppose = (ratio(each, total) for each in sums)
        square = mean * mean
        variance = second - square
        variance[variance < _NO_SPREAD] = 0
        skew = third - 3 * mean * second + 2 * square * mean
        tails = fourth - 4 * mean * third + 6 * square * second - 3 * square * square
        return {
            "mean_opinion": mean,
            "polarization": np.sqrt(variance),
            "support_rate": support,
            "oppose_rate": oppose,
            # Sarle's coefficient: (skewness squared + 1) / kurtosis.
            "bimodality": ratio(skew * skew + variance * variance * variance, variance * tails),
        }


class Assortativity:
    """The correlation between the opinions at the two ends of a tie."""

    def __init__(self, opinions: Floats, ties: Ties, days: int) -> None:
        self._ties = ties
        self._scale = 2.0**60 / max(len(ties.neighbors), 1)
        self._changes = np.zeros((days + 1, 3), np.int64)
        for first in range(0, len(opinions), _CHUNK):
            people = np.arange(first, min(first + _CHUNK, len(opinions)))
            self._changes[0] += self._sums(people, *self._ends(people), opinions, 1)

    def _ends(self, people: Ints) -> tuple[Ints, Ints]:
        counts = self._ties.degrees[people]
        offsets = np.repeat(self._ties.starts[people] - counts.cumsum() + counts, counts)
        return np.repeat(people, counts), self._ties.neighbors[offsets + np.arange(len(offsets))]

    def _sums(self, people: Ints, near: Ints, far: Ints, x: Floats, times: Ints | int) -> Ints:
        own = x[people]
        weighted = own * self._ties.degrees[people] * self._scale
        products = _whole(x[near] * x[far] * self._scale) * times
        return np.array([_whole(weighted).sum(), _whole(weighted * own).sum(), products.sum()])

    def move(self, day: int, people: Ints, old: Floats, new: Floats) -> None:
        near, far = self._ends(people)
        # A tie to someone who stayed put is met from this end only, but counts from both.
        times = 1 + (old[far] == new[far])
        before, after = (self._sums(people, near, far, x, times) for x in (old, new))
        self._changes[day] += after - before

    def by_day(self) -> Floats:
        mean, second, product = self._changes.cumsum(axis=0).T / 2.0**60
        variance = second - mean * mean
        return ratio(product - mean * mean, np.where(variance < _NO_SPREAD, 0, variance))
