"""A bootstrap particle filter over boxes."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from sotlab.core.boxes import Floats, box_around, centres

# A third of the particles each move this far, in steps. Most frames need only the short moves.
_STRIDES = np.array([0.25, 0.6, 1.5])
_ASPECT_SHARE = 0.5
_RESAMPLE_BELOW = 0.5


class ParticleFilter:
    def __init__(self, box: Floats, count: int, rng: np.random.Generator) -> None:
        self.count = count
        self.rng = rng
        self.boxes = np.tile(box, (self.count, 1))
        self.log_weights = np.full(self.count, -np.log(self.count))

    @property
    def effective_size(self) -> float:
        """The effective sample size, 1 / sum(w^2)."""
        return float(np.exp(-logsumexp(2 * self.log_weights)))

    def predict(self, velocity: Floats, shift: float, scale: float) -> None:
        """Move each particle by a random share of the velocity, plus Gaussian noise.

        `shift` is in pixels, and `scale` in the logarithm of the size.
        """
        noise = self.rng.standard_normal((self.count, 4))
        strides = np.resize(_STRIDES, self.count)[:, None]
        moves = self.rng.random((self.count, 1)) * velocity + shift * strides * noise[:, :2]
        growth = scale * (noise[:, 2:3] + _ASPECT_SHARE * noise[:, 3:] * (1, -1))
        self.boxes = box_around(centres(self.boxes) + moves, self.boxes[:, 2:] * np.exp(growth))

    def join(self, boxes: Floats) -> None:
        """Add boxes as particles of mean weight, until the next resampling."""
        self.boxes = np.vstack([self.boxes, boxes])
        joined = np.append(self.log_weights, np.full(len(boxes), -np.log(self.count)))
        self.log_weights = joined - logsumexp(joined)

    def keep(self, places: NDArray[np.intp]) -> None:
        """Drop all other particles, as if their likelihood were 0."""
        self.boxes, self.log_weights = self.boxes[places], self.log_weights[places]

    def stretch(self, factors: Floats) -> None:
        self.boxes = box_around(centres(self.boxes), self.boxes[:, 2:] * factors)

    def weigh(self, log_likelihoods: Floats) -> None:
        """Update the weights in logs, against underflow. They stay if all likelihoods are 0."""
        weighed = self.log_weights + np.nan_to_num(log_likelihoods, nan=-np.inf, neginf=-np.inf)
        if np.isfinite(total := logsumexp(weighed)):
            self.log_weights = weighed - total

    def resample_if_needed(self) -> None:
        """Resample systematically: each particle gets its expected copies, rounded up or down."""
        if len(self.boxes) == self.count and self.effective_size >= _RESAMPLE_BELOW * self.count:
            return
        marks = (np.arange(self.count) + self.rng.random()) / self.count
        chosen = np.searchsorted(np.exp(self.log_weights).cumsum()[:-1], marks, side="right")
        self.boxes = self.boxes[chosen]
        self.log_weights = np.full(self.count, -np.log(self.count))
