"""Where in the data something happens: the rows that stand out, and the frequencies."""

import numpy as np

from xlfit.core.arrays import Floats, Indices


class DataFeatures:
    """x is sorted. `signal` is what a term should explain: y itself, or the residuals of the best fit so far."""

    def __init__(self, x: Floats, y: Floats, signal: Floats) -> None:
        self._x, self._y = x, y
        away = signal - np.median(signal)
        self._signal = away / (np.abs(away).max() or 1)
        # Averaging over neighbours keeps a narrow peak and thins out noise.
        width = 1 + len(y) // 2000
        interest = np.convolve(self._signal, np.ones(width) / width, "same") ** 2 + 1e-300
        self._chances = 0.5 / len(y) + 0.5 * interest / interest.sum()
        self._edges = np.cumsum(self._chances)
        self._spectra: dict[int, tuple[Floats, float]] = {}

    def sample(self, random: np.random.Generator, count: int) -> tuple[Indices, Floats]:
        """About `count` rows, with the weights that let them stand for all. Uneven spacing keeps aliases out."""
        drawn = _draw(self._edges, (np.arange(count) + random.random(count)) / count)
        rows, times = np.unique(drawn, return_counts=True)
        return rows, np.sqrt(times / (count * self._chances[rows]))

    def pairs(self, random: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        """x at `count` near and far points (2 × count × columns), at all distances, and y at the near ones."""
        size = len(self._y)
        near = _draw(self._edges, random.random(count))
        distance = np.where(random.random(count) < 0.5, size ** random.random(count), random.uniform(1, size, count))
        far = (near + distance.astype(np.intp) * random.choice((-1, 1), count)) % size
        return self._x[np.array([near, far])], self._y[near]

    def frequencies(self, column: int, random: np.random.Generator, count: int) -> Floats:
        """Angular frequencies along a column of x, drawn in proportion to their power in the signal."""
        if column not in self._spectra:
            self._spectra[column] = _spectrum(self._x[:, column], self._signal)
        edges, unit = self._spectra[column]
        return (_draw(edges, random.random(count)) + random.random(count) - 0.5) * unit


def usual_gap(x: Floats) -> float:
    """Half the shortest period that x can show: its step if even, else the lower quartile of its steps."""
    gaps = np.sort(np.diff(np.unique(x)))
    return float(gaps[len(gaps) // 4]) if len(gaps) else 1.0


def _draw(edges: Floats, shares: Floats) -> Indices:
    return np.searchsorted(edges[:-1], shares * float(edges[-1]))


def _spectrum(x: Floats, signal: Floats) -> tuple[Floats, float]:
    """The running sum of a periodogram up to the Nyquist frequency, and the width of its bins."""
    span = float(np.ptp(x)) or 1.0
    cells = int(min(4 * span / usual_gap(x), 64 * len(x), 2**20)) + 1
    place = (x - x.min()) / span
    centred = place - place.mean()
    level = signal - signal.mean() - centred * np.nan_to_num(centred.dot(signal) / centred.dot(centred))
    padded = 1 << (4 * cells).bit_length()
    amplitudes = np.abs(np.fft.rfft(np.bincount(np.rint(place * cells).astype(np.intp), level), padded))
    # The fourth power lets a peak stand out from the many bins of noise.
    return np.cumsum(amplitudes[: padded // 8 + 1] ** 4), 2 * np.pi * cells / (padded * span)
