"""Generated ties: layers within groups of people who are alike, and one across everyone."""

from typing import NamedTuple

import numpy as np
import polars as pl

from vaxdes.core.errors import InputError
from vaxdes.core.luck import Draws, Floats, Ints, Luck
from vaxdes.scenario import network as settings
from vaxdes.scenario.faults import about
from vaxdes.society.network import Network, positions
from vaxdes.society.people import People

_SLOTS = 2**20  # more than the ties that one person starts


class _Seats(NamedTuple):
    """People in a row, group by group. Each array has an entry per seat."""

    person: Ints
    start: Ints  # the first seat of the group
    size: Ints  # of the group

    def anyone_else(self, seat: Ints, luck: Floats) -> Ints:
        return self.along(seat, 1 + (luck * (self.size[seat] - 1)).astype(np.int64))

    def along(self, seat: Ints, steps: Ints) -> Ints:
        start = self.start[seat]
        return np.asarray(start + (seat - start + steps) % self.size[seat], np.int64)

    def slots(self, counts: Ints) -> tuple[Ints, Ints, Ints]:
        """For each tie that a seat starts: the seat, the tie's place there, and its luck's key."""
        seat, place = np.repeat(np.arange(len(counts)), counts), positions(counts)
        return seat, place, self.person[seat] * _SLOTS + place


def _seat(groups: Ints | None, rank: Floats) -> _Seats:
    person = np.argsort(rank)
    if groups is None:
        return _Seats(person, np.zeros_like(person), np.full_like(person, len(person)))
    person = person[np.argsort(groups[person], kind="stable")]
    sizes = np.bincount(groups)
    return _Seats(person, np.repeat(np.cumsum(sizes) - sizes, sizes), np.repeat(sizes, sizes))


def _rounded(mean: float, seats: _Seats, draws: Draws) -> Ints:
    return (mean + draws.of(0).uniforms(seats.person)).astype(np.int64)


def _small_world(seats: _Seats, degree: float, rewiring: float, draws: Draws) -> tuple[Ints, Ints]:
    seat, place, key = seats.slots(_rounded(degree / 2, seats, draws) * (seats.size - 1 > degree))
    other = seats.along(seat, place + 1)
    moved = np.flatnonzero(draws.of(1).uniforms(key) < rewiring)
    other[moved] = seats.anyone_else(seat[moved], draws.of(2).uniforms(key[moved]))
    return seat, other


def _random(seats: _Seats, degree: float, draws: Draws) -> tuple[Ints, Ints]:
    # Poisson counts, with a mean raised to make up for pairs that are drawn twice.
    counts, luck = np.zeros_like(seats.size), draws.of(0).uniforms(seats.person)
    for size in np.unique(seats.size[seats.size - 1 > degree]):
        mean = -(size - 1) / 2 * np.log1p(-degree / (size - 1))
        steps = np.log(mean / np.arange(1, 2 * mean + 40))
        chances = np.exp(np.concatenate([[0], np.cumsum(steps)]) - mean)
        counts[seats.size == size] = np.cumsum(chances).searchsorted(luck[seats.size == size])
    seat, _, key = seats.slots(counts)
    return seat, seats.anyone_else(seat, draws.of(1).uniforms(key))


def _scale_free(seats: _Seats, degree: float, draws: Draws) -> tuple[Ints, Ints]:
    # Each tie goes to one end of an earlier tie, so to a person in proportion to their ties.
    # The first few of a group are all tied to each other.
    earlier = np.arange(len(seats.person)) - seats.start
    counts = np.minimum(_rounded(degree / 2, seats, draws), earlier) * (seats.size - 1 > degree)
    seat, place, key = seats.slots(counts)
    before = np.cumsum(counts) - counts
    first = before[seats.start[seat]]
    end = (draws.of(1).uniforms(key) * 2 * (before[seat] - first)).astype(np.int64)
    copied = first + end // 2
    other = np.where(end % 2, -1, seat[copied])
    founding = (earlier[seat] <= np.ceil(degree / 2)) | (before[seat] == first)
    other[founding] = (seats.start[seat] + place)[founding]
    waiting = np.flatnonzero(other < 0)
    while len(waiting):
        other[waiting] = other[copied[waiting]]
        waiting = waiting[other[waiting] < 0]
    return seat, other


def _layer(network: settings.Network, seats: _Seats, degree: float, draws: Draws) -> Ints:
    """Ties within each group, as source * size + target. Small groups are tied in full."""
    if degree <= 0:
        return np.empty(0, np.int64)
    if network.kind == "small_world":
        seat, other = _small_world(seats, degree, network.rewiring, draws)
    else:
        generate = _scale_free if network.kind == "scale_free" else _random
        seat, other = generate(seats, degree, draws)
    small, place, _ = seats.slots(seats.size // 2 * (seats.size - 1 <= degree))
    a = seats.person[np.concatenate([seat, small])]
    b = seats.person[np.concatenate([other, seats.along(small, place + 1)])]
    pairs: Ints = np.minimum(a, b) * len(seats.person) + np.maximum(a, b)
    return np.compress(a != b, pairs)


def _alike(people: People, name: str) -> Ints:
    """Group numbers for a column: by decade of age, by tenth of a scale, or else by value."""
    with about("network.mix"):
        column = people.column(name)
    if column.name == "age" and column.dtype.is_numeric():
        column = column // 10
    elif column.dtype.is_float():
        column = (column.rank("min").cast(pl.Int64) - 1) * 10 // people.size
    groups = column.rank("dense").cast(pl.Int64).fill_null(0).to_numpy().copy()
    unknown = groups == 0  # people with no value are like no one
    groups[unknown] = groups.max() + 1 + np.arange(unknown.sum())
    return groups


def _communities(network: settings.Network, people: People, luck: Luck) -> Ints:
    everyone, opinions = np.arange(people.size), people.opinions
    score = np.sqrt(network.homophily) * (opinions - opinions.mean()) / (opinions.std() or 1)
    score += max(np.sqrt(1 - network.homophily), 1e-9) * luck.draws("community").normals(everyone)
    count = max(round(people.size / network.community_size), 1)
    community = np.empty_like(everyone)
    community[np.argsort(score)] = everyone * count // people.size
    return community


def generate_ties(network: settings.Network, people: People, luck: Luck) -> Network:
    """This replicate's ties. Draws are keyed by person, so a lower degree mostly drops ties."""
    size, degree = people.size, min(network.mean_degree, people.size - 1)
    if size * degree / 2 > settings.MAX_TIES:
        raise InputError(
            f"{size:,} people with a mean degree of {degree:g} would have more ties than the "
            f"limit of {settings.MAX_TIES:,}."
        )
    everyone = np.arange(size)
    pairs: Ints = np.empty(0, np.int64)

    def add(name: str, groups: Ints | None, share: float) -> Ints:
        # What earlier layers could not place, in small groups, passes to later ones.
        wanted = degree if degree == size - 1 and groups is None else degree * share
        seats = _seat(groups, luck.draws("seats", name).uniforms(everyone))
        layer = _layer(network, seats, wanted, luck.draws("ties", name))
        merged = np.sort(np.concatenate([pairs, layer]))
        return merged[np.diff(merged, prepend=-1) > 0]

    def left() -> float:
        return 1 - 2 * len(pairs) / (size * degree or 1)

    for name, share in sorted(network.mix.items()):
        pairs = add(f"mix {name}", _alike(people, name), share)
    if sum(network.mix.values()) < 1 and network.kind == "communities":
        pairs = add(
            "community", _communities(network, people, luck), left() * (1 - network.between)
        )
    if sum(network.mix.values()) < 1 and (network.kind != "communities" or network.between):
        pairs = add("everyone", None, left())
    span = network.max_weight - network.min_weight
    source, target = np.divmod(pairs, size)
    weights = network.min_weight + span * luck.draws("tie weight").uniforms(source << 32 | target)
    return Network(size, source, target, weights)
