"""A smooth stand-in for the simulator, on which good fits are sought at no further cost.

Each trial has luck of its own, so chance averages out and no fit can owe itself to one seed.
"""

import warnings

import numpy as np

from vaxdes.core.errors import import_extra
from vaxdes.core.luck import Floats

_CHAINS, _STEPS, _STARTS = 64, 250, 2**11


def design(count: int, keys: int, seed: int) -> Floats:
    """Points spread evenly over the unit cube. A larger count keeps the smaller one's."""
    from scipy.stats import qmc

    points: Floats = qmc.Halton(keys, rng=seed % 2**32).random(count)
    return points


class Emulator:
    """A Gaussian process from points of the unit cube to each trial's weighted residuals."""

    def __init__(self, points: Floats, residuals: Floats, seed: int) -> None:
        gp = import_extra("sklearn.gaussian_process", "calibrate")
        from sklearn.exceptions import ConvergenceWarning

        self._keys, self._seed = points.shape[1], seed
        self._center = residuals.mean(axis=0)
        self._scale = float((residuals - self._center).std()) or 1.0
        smooth = gp.kernels.Matern(np.ones(self._keys), (0.1, 100), nu=2.5)
        kernel = gp.kernels.ConstantKernel() * smooth + gp.kernels.WhiteKernel(0.1, (1e-6, 10))
        with warnings.catch_warnings():
            # A key with no effect takes the longest scale allowed, which is no fault.
            warnings.simplefilter("ignore", ConvergenceWarning)
            self._process = gp.GaussianProcessRegressor(kernel)
            self._process.fit(points, (residuals - self._center) / self._scale)
        starts = design(_STARTS, self._keys, seed)
        self._starts = starts[np.argsort(self._misfit(starts))[:_CHAINS]]
        self.best, self._slopes = self._best()

    def _residuals(self, points: Floats) -> Floats:
        process = self._process
        standard = process.kernel_(points, process.X_train_) @ process.alpha_
        residuals: Floats = standard.reshape(len(points), -1) * self._scale + self._center
        return residuals

    def _misfit(self, points: Floats) -> Floats:
        misfit: Floats = (self._residuals(points) ** 2).sum(axis=1)
        return misfit

    def _best(self) -> tuple[Floats, Floats]:
        from scipy.optimize import least_squares

        def residuals(point: Floats) -> Floats:
            found: Floats = self._residuals(point[None])[0] / self._scale
            return found

        fits = [least_squares(residuals, start, bounds=(0, 1)) for start in self._starts[:4]]
        best = min(fits, key=lambda fit: fit.cost)
        return best.x, best.jac

    def _variance(self) -> float:
        """Of one residual: as the best fit's misfit implies, with the emulator's own doubt."""
        deviation = self._process.predict(self.best[None], return_std=True)[1].mean()
        doubt = max(deviation**2 - self._process.kernel_.k2.noise_level, 1e-9) * self._scale**2
        return float(self._misfit(self.best[None])[0] * self._absorbed() + doubt)

    def _absorbed(self) -> float:
        """The noise that a fit can mistake for a setting, per unit of the noise that it leaves.

        With independent residuals this is 1 / (residuals - keys). Those of one series move
        together, and the trials' own scatter shows how.
        """
        scatter = self._process.alpha_.reshape(len(self._process.X_train_), -1)
        along = scatter @ np.linalg.qr(self._slopes)[0]
        left = (scatter**2).sum() - (along**2).sum()
        most = np.linalg.norm(along, 2) ** 2
        return float(most / left) if left > 1e-3 * most else 1.0

    def good_fits(self, count: int, widen: float = 1) -> Floats:
        """Points drawn in proportion to their likelihood, by differential-evolution Metropolis."""
        random = np.random.default_rng(self._seed % 2**32)
        spread = 2 * widen**2 * self._variance()
        points = self._starts.copy()
        misfits, kept = self._misfit(points), []
        for step in range(_STEPS + count):
            stride = points[random.permutation(_CHAINS)] - points[random.permutation(_CHAINS)]
            moved = points + stride * random.random((_CHAINS, 1)) / self._keys**0.5
            moved += random.normal(0, 1e-4, points.shape)
            theirs = self._misfit(moved)
            taken = theirs - misfits < spread * random.exponential(size=_CHAINS)
            taken &= ((moved >= 0) & (moved <= 1)).all(axis=1)
            points[taken], misfits[taken] = moved[taken], theirs[taken]
            if step >= _STEPS:
                # A chain left behind in a poor valley is passed over.
                near = np.flatnonzero(misfits <= misfits.min() + spread * (self._keys + 5))
                kept.append(points[random.choice(near)].copy())
        return np.array(kept)
