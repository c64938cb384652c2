"""Draws the persona fields that no file gives. Person k is the same whatever the size."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from vaxdes.core.luck import Floats, Ints, Luck
from vaxdes.scenario.population import TRAITS, Population
from vaxdes.scenario.vocabulary import SOURCES
from vaxdes.society.filters import band
from vaxdes.society.people import People


def pick(shares: Mapping[str, float] | Floats, luck: Floats) -> Ints:
    """The place, among relative shares, on which each uniform draw falls."""
    edges = np.cumsum(list(shares.values()) if isinstance(shares, Mapping) else shares)
    return np.searchsorted(edges / edges[-1], luck)


class _Columns:
    """People's columns as they are filled in. What is given stays, and blanks are drawn."""

    def __init__(self, given: pl.DataFrame, keys: Ints, luck: Luck) -> None:
        self.columns = given.to_dict()
        self.possible: dict[str, pl.Series] = {}
        self.keys, self.luck = keys, luck

    def uniforms(self, *purpose: str) -> Floats:
        return self.luck.draws("persona", *purpose).uniforms(self.keys)

    def fill(self, name: str, drawn: pl.Series, possible: pl.Series | None = None) -> None:
        given = self.columns.get(name)
        if given is None:
            self.columns[name] = drawn.alias(name)
        elif given.has_nulls():
            self.columns[name] = given.fill_null(drawn.cast(given.dtype))
        if given is None and possible is not None:
            self.possible[name] = possible

    def choose(self, name: str, values: list[str | None], places: Ints) -> None:
        possible = pl.Series(name, values, pl.String)
        self.fill(name, possible.gather(places), possible)

    def share_out(self, name: str, shares: Mapping[str, float]) -> None:
        self.choose(name, [*shares], pick(shares, self.uniforms(name)))


def _years(ages: pl.Series) -> Floats:
    if not ages.dtype.is_numeric():
        least = {text: (band(text) or (0, 0))[0] for text in ages.unique()}
        ages = ages.replace_strict(least, return_dtype=pl.Float64)
    return ages.to_numpy()


def _draw_traits(table: _Columns, population: Population) -> None:
    ages = np.arange(population.age.min, population.age.max + 1)
    table.fill(
        "age", pl.Series(ages[(table.uniforms("age") * len(ages)).astype(int)]), pl.Series(ages)
    )
    jobs = pick(population.occupation, table.uniforms("occupation"))
    jobs[_years(table.columns["age"]) >= population.retirement_age] = len(population.occupation)
    table.choose("occupation", [*population.occupation, "retired"], jobs)
    table.share_out("education", population.education)
    table.share_out("personality", population.personality)

    sets, held = [""], np.zeros(len(table.keys), np.int64)
    for interest, chance in sorted(population.interests.items()):
        held += len(sets) * (table.uniforms("interest", interest) < chance)
        sets += [f"{others}, {interest}".removeprefix(", ") for others in sets]
    table.choose("interests", [*sets], held)

    if "conflict" not in table.columns:  # in a file, a blank means no conflict
        conflicts = pick(population.conflict, table.uniforms("conflict"))
        torn = table.uniforms("has conflict") < population.conflict_share
        table.choose("conflict", [None, *population.conflict], (conflicts + 1) * torn)
    for source in SOURCES:
        trust, luck = population.trust_in.get(source, population.trust), table.uniforms(source)
        table.fill(f"trust_{source}", pl.Series(trust.min + (trust.max - trust.min) * luck))
    for name, shares in population.groups.items():
        table.share_out(name, shares)
    if population.household_size and "household" not in table.columns:
        heads = table.uniforms("household") < 1 / population.household_size
        table.fill("household", pl.Series(np.cumsum(heads) - heads[0]))


def _draw_opinions(table: _Columns, population: Population) -> Floats:
    spread = population.spread * (2 * table.uniforms("spread") - 1)
    if "initial_opinion" in table.columns:
        given: Floats = table.columns["initial_opinion"].to_numpy() + spread
        return given
    opinion, size = population.opinion, len(table.keys)
    chosen = "shifts" in opinion.model_fields_set
    people = People(pl.DataFrame(table.columns), table.possible)
    shifted = np.zeros(size)
    for shift in opinion.shifts.values():
        shifted += shift.by * people.matching(shift.where, strict=chosen)
    noise = table.luck.draws("persona", "opinion").normals(table.keys)
    latent = opinion.mean + shifted + opinion.deviation * noise
    if not population.poll:
        return latent
    # The poll's shares are met exactly. The latent opinion decides who gives which answer.
    answers = sorted(population.poll.items(), key=lambda item: (item[1].opinion, item[0]))
    ranks = np.empty(size)
    ranks[np.argsort(latent)] = (np.arange(size) + 0.5) / size
    places = pick({name: answer.share for name, answer in answers}, ranks)
    table.choose("answer", [name for name, _ in answers], places)
    return np.array([answer.opinion for _, answer in answers])[places] + spread


def generate_people(population: Population, given: pl.DataFrame, keys: Ints, luck: Luck) -> People:
    """Complete the `given` columns. `keys` has a number for each person that decides their luck."""
    table = _Columns(given, keys, luck)
    table.fill("person", pl.Series(np.arange(len(keys))))
    table.fill("weight", pl.Series(np.ones(len(keys))))
    _draw_traits(table, population)
    table.columns["initial_opinion"] = pl.Series(_draw_opinions(table, population).clip(-1, 1))
    first = ("person", "id", "weight", "initial_opinion", *TRAITS)
    columns = {name: table.columns[name] for name in first if name in table.columns}
    people = People(pl.DataFrame(columns | table.columns), table.possible)
    prompt = population.prompt
    labels = prompt if isinstance(prompt, dict) else dict(zip(prompt, prompt, strict=True))
    people.details = {people.column(n, "population.prompt").name: v for n, v in labels.items()}
    return people
