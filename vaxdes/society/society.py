"""The people and ties of one replicate."""

from typing import NamedTuple

import numpy as np
import polars as pl

from vaxdes.core.luck import Luck
from vaxdes.scenario.population import DEFAULT_SIZE
from vaxdes.scenario.scenario import Scenario
from vaxdes.society.generated_people import generate_people
from vaxdes.society.generated_ties import generate_ties
from vaxdes.society.network import Network
from vaxdes.society.people import People


class Society(NamedTuple):
    """People, their ties, and notes on what was merged, dropped or generated for a file."""

    people: People
    network: Network
    notes: tuple[str, ...] = ()


def build_society(scenario: Scenario, luck: Luck) -> Society:
    """A replicate redraws generated people and ties. What comes from files stays fixed."""
    keys = np.arange(scenario.population.size or DEFAULT_SIZE)
    people = generate_people(scenario.population, pl.DataFrame(), keys, luck)
    return Society(people, generate_ties(scenario.network, people, luck))
