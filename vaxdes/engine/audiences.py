"""Whom an event approaches: a pure function of a poll and keyed ranks."""

import math
import operator
from typing import Any

import numpy as np

from vaxdes.core.errors import InputError
from vaxdes.core.luck import Ints
from vaxdes.engine.polls import Contact, Poll
from vaxdes.engine.world import World
from vaxdes.scenario.events import AudienceEvent, BaseEvent, Custom
from vaxdes.scenario.references import load_function


def needs_poll(event: BaseEvent) -> bool:
    """Whether the choice of people depends on what has happened."""
    if isinstance(event, Custom):
        return True
    return isinstance(event, AudienceEvent) and "opinion" in event.audience.where


def choose(world: World, event: AudienceEvent, poll: Poll | None) -> list[Contact]:
    """The people reached, first come first. A larger reach only adds to the end."""
    audience, people = event.audience, world.people
    eligible = people.matching(audience.where, poll.opinions if poll else None)
    if audience.people is not None:
        eligible = eligible & np.isin(np.arange(people.size), people.find(audience.people))
    if isinstance(event, Custom) and poll:
        planned = [contact for contact in _planned(event, poll) if eligible[contact.person]]
        return planned[: how_many(event, len(planned))]
    candidates = np.flatnonzero(eligible)
    chosen = _first(world, event, candidates, how_many(event, len(candidates)))
    return [Contact(person) for person in chosen.tolist()]


def how_many(event: AudienceEvent, audience: int) -> int:
    if event.count is not None:
        return min(event.count, audience)
    if event.audience.people is not None and "reach" not in event.model_fields_set:
        return audience
    return math.floor(event.reach * audience + 0.5)


def _first(world: World, event: AudienceEvent, candidates: Ints, count: int) -> Ints:
    rank = world.luck.draws("reach", event.name).uniforms(candidates)
    if event.audience.pick == "random":
        # Sorting only the chosen keeps a small event cheap in a large population.
        lowest = np.argpartition(rank, count - 1)[:count] if count else candidates[:0]
        return candidates[lowest[np.argsort(rank[lowest])]]
    network = world.network
    score = network.degrees if event.audience.pick == "best_connected" else network.bridging
    return candidates[np.lexsort((rank, -score[candidates].astype(float)))[:count]]


def _planned(event: Custom, poll: Poll) -> list[Contact]:
    plan = load_function(event.plan)
    contacts: dict[int, Contact] = {}
    try:
        for entry in plan(poll):
            contact = _checked(entry, len(poll.opinions))
            contacts.setdefault(contact.person, contact)
    except Exception as error:
        raise InputError(
            f"The plan of event '{event.name}' failed: {type(error).__name__}: {error}"
        ) from error
    return list(contacts.values())


def _checked(entry: Any, size: int) -> Contact:
    contact = entry if isinstance(entry, Contact) else Contact(entry)
    if isinstance(contact.person, bool) or not hasattr(contact.person, "__index__"):
        raise TypeError(f"it must return person numbers or Contacts, not {type(entry).__name__}")
    if not 0 <= contact.person < size:
        raise ValueError(f"person {contact.person} is not among 0 to {size - 1}")
    if contact.stance is not None and not -1 <= contact.stance <= 1:
        raise ValueError(f"stance {contact.stance} is not between -1 and 1")
    return contact._replace(person=operator.index(contact.person))
