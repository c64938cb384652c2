"""A language model's effect, sharpened by a distilled model's: a control-variate estimate.

Each replicate has its own people, ties and diaries. The distilled model, run on the same
replicates and on many more, shows how unusual those few were, and a regression takes that out.
A poor distilled model takes nothing out, and so leaves the language model's own estimate.
"""

from typing import NamedTuple

import numpy as np

from vaxdes.core.luck import Floats
from vaxdes.results.intervals import MIN_CHANGES, paired, quantile


class Combined(NamedTuple):
    """`low` and `high` are NaN with too few changes, and `correlation` if the control is unused."""

    effect: float
    low: float
    high: float
    correlation: float


def combine(actual: Floats, alongside: Floats, further: Floats) -> Combined:
    """From paired differences: the language model's, and the distilled model's on the same
    replicates and on further ones. None of these replicates may have been used in the fit.
    """
    plain, count = paired(actual), len(actual)
    spread = alongside - alongside.mean()
    # A control that varies in few replicates would rest its slope on them alone.
    usual = np.unique(alongside.round(12), return_counts=True)[1].max()
    if np.isnan(plain.low) or count - usual < MIN_CHANGES // 2 or np.ptp(actual) < 1e-12:
        return Combined(float(plain.effect), float(plain.low), float(plain.high), np.nan)
    squares = spread @ spread
    slope = spread @ actual / squares
    weights = 1 / count + (further.mean() - alongside.mean()) * spread / squares
    residuals = actual - actual.mean() - slope * spread
    leverage = 1 / count + spread**2 / squares
    variance = weights**2 @ (residuals**2 / (1 - leverage))  # holds if the scatter is uneven too
    variance += slope**2 * further.var(ddof=1) / len(further)
    effect, half = float(weights @ actual), float(quantile(count - 1) * np.sqrt(variance))
    return Combined(effect, effect - half, effect + half, np.corrcoef(actual, alongside)[0, 1])
