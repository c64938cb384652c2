"""What goes to a model and what comes back, whoever provides it."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Tier = Literal["dialogue", "reflection", "summary"]


class Request(NamedTuple):
    """One call. Everything but `time` is part of its cache key."""

    tier: Tier
    messages: tuple[dict[str, str], ...]  # role and content; a system message comes first
    max_tokens: int  # of visible output; the gateway adds room for reasoning
    sample: str  # seed, replicate, purpose, person, occasion, turn and attempt
    time: float  # simulated days; the earliest is served first
    schema: Mapping[str, Any] | None = None  # strict JSON Schema, with no numeric bounds
    logprobs: bool = False


class Token(NamedTuple):
    """One token of a reply, and the likeliest tokens in its place with their log probabilities."""

    text: str
    top: tuple[tuple[str, float], ...]


class Reply(NamedTuple):
    """A model's answer, usable or not. Transport faults never become one."""

    key: str  # finds the request and this reply in the cache
    text: str | None
    finish: Literal["stop", "length", "refused"]
    tokens: tuple[Token, ...] | None = None  # only if asked for, and the server gives them
