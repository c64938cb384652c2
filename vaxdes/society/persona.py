"""What never changes about a person."""

from collections.abc import Mapping
from typing import NamedTuple

from vaxdes.scenario.vocabulary import Source


class Bent(NamedTuple):
    """The part of a persona that decides whether they talk, which is much cheaper to read."""

    initial_opinion: float
    interests: tuple[str, ...]


class Persona(NamedTuple):
    """One person, as the engine and the prompts see them."""

    person: int
    initial_opinion: float
    age: int | str  # a survey may give only a band, such as "25-34"
    occupation: str
    education: str
    personality: str
    interests: tuple[str, ...]  # concerns, and any other tags
    conflict: str | None
    trust: Mapping[Source, float]
    details: tuple[tuple[str, str], ...] = ()  # survey answers that the scenario lists for prompts
