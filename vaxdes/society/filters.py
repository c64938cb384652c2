"""Conditions on one column of people."""

import math
import operator
import re
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vaxdes.core.errors import InputError
from vaxdes.core.hints import suggest
from vaxdes.scenario.audience import Range, Value

Mask = NDArray[np.bool_]

_BOUNDS = {"min": operator.ge, "max": operator.le, "above": operator.gt, "below": operator.lt}
_NUMBER = r"(\d+(?:\.\d+)?)"


def band(text: str) -> tuple[float, float] | None:
    """The least and greatest number in a band such as `25-34`, `65+` or `under 18`."""
    text = text.casefold()
    if both := re.match(rf"{_NUMBER}\s*(?:-|\u2013|\u2014|to)\s*{_NUMBER}", text):
        return float(both[1]), float(both[2])
    if low := re.match(
        rf"(?:>=\s*)?{_NUMBER}(?:\s*years)?\s*(?:\+|(?:and|or) (?:over|older))", text
    ):
        return float(low[1]), math.inf
    if low := re.match(rf"(?:over|>)\s*{_NUMBER}", text):
        return float(low[1]) + 1, math.inf
    if high := re.match(rf"(?:under|<)\s*{_NUMBER}", text):
        return 0, float(high[1]) - 1
    return (float(text), float(text)) if re.fullmatch(_NUMBER, text) else None


def tags(text: str | None) -> tuple[str, ...]:
    """The interests in one cell."""
    return tuple(text.split(", ")) if text else ()


def within(numbers: Any, condition: Range) -> Any:
    """Whether a number, or each of an array, is in the range."""
    inside = True
    for key, holds in _BOUNDS.items():
        if (bound := getattr(condition, key)) is not None:
            inside = inside & holds(numbers, bound)
    return inside


def _bands_within(name: str, held: list[str], condition: Range, strict: bool) -> list[str]:
    chosen = []
    for text in held:
        if (ends := band(text)) is None:
            if strict and not any(map(band, held)):
                raise InputError(f"{name} holds words, such as '{text}', so it has no range.")
            continue
        middle = min(sum(ends) / 2, ends[0] + 10)
        cut = [bound for bound in dict(condition).values() if bound and ends[0] < bound < ends[1]]
        if strict and (cut or within(ends[0], condition) != within(ends[1], condition)):
            raise InputError(
                f"The range for {name} cuts through the band {text}. Move it to the band's edge, "
                "or list the bands."
            )
        if within(middle, condition):
            chosen.append(text)
    return chosen


def _spelling(value: Value) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).casefold()


def matches(
    column: pl.Series, possible: pl.Series, condition: Range | list[Value] | Value, strict: bool
) -> Mask:
    """Who meets a condition. If `strict`, a value that is not among `possible` is an error.

    Letter case is ignored, and a missing value meets no condition.
    """
    name = column.name
    if isinstance(condition, Range) and column.dtype.is_numeric():
        return np.asarray(within(column.to_numpy(), condition))
    held = possible.drop_nulls().unique().sort().to_list()
    if isinstance(condition, Range):
        chosen = _bands_within(name, [str(value) for value in held], condition, strict)
    else:
        wanted = {
            _spelling(v): v for v in (condition if isinstance(condition, list) else [condition])
        }
        parts = {value: tags(value) if name == "interests" else (value,) for value in held}
        known = {_spelling(part): part for each in parts.values() for part in each}
        if strict and (unknown := wanted.keys() - known):
            value = wanted[min(unknown)]
            hint = "Give a range, such as {min: 0.5}." if column.dtype.is_float() else None
            raise InputError(
                f"No one's {name} is '{value}'. {hint or suggest(value, known.values())}"
            )
        chosen = [value for value in held if wanted.keys() & map(_spelling, parts[value])]
    return column.is_in(chosen).fill_null(False).to_numpy()
