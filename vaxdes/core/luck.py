"""Keyed random draws: each is a hash of seed, replicate, purpose, person and occasion.

No draw depends on the draws before it, so two arms share all the luck that their
difference did not touch.
"""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Keys = NDArray[np.uint64]

_MASK = 2**64 - 1
_STRIDE = 0x9E3779B97F4A7C15
_STEP = 2.0**-52


def key_of(*names: object) -> int:
    """A 64-bit key for names and numbers, the same in every process."""
    text = "\x1f".join(map(str, names))
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def _mix(key: Any, index: Any) -> Any:
    # SplitMix64. The masks let one body serve integers and arrays of uint64.
    bits = (index * _STRIDE + key) & _MASK
    bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
    bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & _MASK
    return bits ^ (bits >> 31)


def keys_of(keys: Keys | int, indexes: Ints | int) -> Keys:
    """The key of `Draws(key).of(index)`, for each pair."""
    mixed: Keys = _mix(keys, np.array(indexes, np.uint64, ndmin=1))
    return mixed


def uniforms_of(keys: Keys | int, indexes: Ints | int) -> Floats:
    """`Draws(key).uniform(index)`, for each pair."""
    draws: Floats = ((keys_of(keys, indexes) >> 12) + 0.5) * _STEP
    return draws


class Draws:
    """The luck of one purpose. Numbers lie strictly between 0 and 1."""

    __slots__ = ("key",)

    def __init__(self, key: int) -> None:
        self.key = key

    def of(self, index: int) -> "Draws":
        """Independent draws for one person, slot or `key_of` an occasion."""
        return Draws(_mix(self.key, index))

    def uniform(self, index: int) -> float:
        """The draw for one person or slot."""
        draw: float = ((_mix(self.key, index) >> 12) + 0.5) * _STEP
        return draw

    def uniforms(self, indexes: Ints) -> Floats:
        """`uniform` for each index."""
        return uniforms_of(self.key, indexes)

    def normals(self, indexes: Ints) -> Floats:
        """A standard normal draw for each index."""
        radius = np.sqrt(-2 * np.log(self.of(0).uniforms(indexes)))
        normals: Floats = radius * np.cos(2 * np.pi * self.of(1).uniforms(indexes))
        return normals


@dataclass(frozen=True, slots=True)
class Luck:
    """All the luck of one replicate. The arm is in no key."""

    seed: int
    replicate: int

    def draws(self, purpose: str, *occasion: object) -> Draws:
        """The draws for a purpose and, optionally, a named occasion."""
        return Draws(key_of(self.seed, self.replicate, purpose, *occasion))
