"""The spatially regularised filter of Danelljan et al., 2015."""

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats
from sotlab.methods.correlation import fourier
from sotlab.methods.correlation.fourier import Maps, Shape, Spectra
from sotlab.runtime.compiling import compiled

# Float32 can reach this squared residual, relative to the right-hand side's.
_SOLVED = 1e-12


class RegularisedFilter:
    """The filter f that minimises Σ_k a_k |f ⋆ x_k - y|² + |w f|² (Eq. 4) over all samples x_k.

    The samples enter only through one Gram matrix a frequency, so memory stays flat. The penalty
    couples the frequencies, and conjugate gradients solve the whole from the last solution.
    """

    def __init__(self, channels: int, labels: Maps, penalty: Maps) -> None:
        self.shape: Shape = labels.shape
        self.labels = fourier.transform(labels)
        self.squared_penalty = penalty**2
        self.filter: Spectra = np.zeros((channels, *self.labels.shape), np.complex64)
        self._goal = np.zeros_like(self.filter)
        self._energy = np.zeros(self.filter.shape, np.float32)
        pairs = channels * (channels + 1) // 2
        self._gram = np.zeros((pairs, 2, self.labels.size), np.float32)

    def learn(self, sample: Spectra, rate: float) -> None:
        """Add a sample with the weight `rate`. The earlier samples share the rest."""
        _blend_gram(self._gram, _planes(sample), np.float32(rate))
        self._goal += rate * (sample * self.labels.conj() - self._goal)
        self._energy += rate * (sample.real**2 + sample.imag**2 - self._energy)

    def solve(self, iterations: int) -> None:
        shape = self.shape
        inverse_diagonal = 1 / (self._energy + self.squared_penalty.mean())
        enough = _SOLVED * fourier.inner(self._goal, self._goal * inverse_diagonal, shape)
        residual = self._goal - self._apply(self.filter)
        direction, last_size = np.zeros_like(residual), 1.0
        for _ in range(iterations):
            step = residual * inverse_diagonal
            if (size := fourier.inner(residual, step, shape)) <= enough:
                return
            direction = step + size / last_size * direction
            image = self._apply(direction)
            length, last_size = size / fourier.inner(direction, image, shape), size
            self.filter += length * direction
            residual -= length * image

    def respond(self, sample: Spectra) -> Spectra:
        return fourier.correlate(self.filter, sample)

    def _apply(self, spectra: Spectra) -> Spectra:
        """Multiply a filter by the matrix of the normal equations."""
        product = fourier.transform(self.squared_penalty * fourier.restore(spectra, self.shape))
        planes = _multiply_gram(self._gram, _planes(spectra))
        product.real += planes[:, 0].reshape(product.shape)
        product.imag += planes[:, 1].reshape(product.shape)
        return product


def quadratic_penalty(shape: Shape, target: Floats, least: float, edge: float) -> Maps:
    """Return a penalty that is `least` at the centre and `edge` at a (w, h)-cell target's sides."""
    down, right = (
        (np.arange(cells) - (cells - 1) / 2) / max(side / 2, 0.5)
        for cells, side in zip(shape, target[::-1], strict=True)
    )
    return np.asarray(least + (edge - least) * np.add.outer(down**2, right**2), np.float32)


def _planes(spectra: Spectra) -> NDArray[np.float32]:
    """Split into (channels, 2, frequencies) reals, since complex loops are not vectorised."""
    return np.stack([spectra.real, spectra.imag], axis=1).reshape(len(spectra), 2, -1)


@compiled(fastmath=True, nogil=True)
def _blend_gram(gram: Maps, sample: Maps, rate: np.float32) -> None:
    """Blend the Gram matrices towards x xᴴ. Being Hermitian, they are kept as lower triangles."""
    for i in range(len(sample)):
        for j in range(i + 1):
            entry, a, b = gram[i * (i + 1) // 2 + j], sample[i], sample[j]
            for at in range(gram.shape[2]):
                entry[0, at] += rate * (a[0, at] * b[0, at] + a[1, at] * b[1, at] - entry[0, at])
            for at in range(gram.shape[2]):
                entry[1, at] += rate * (a[1, at] * b[0, at] - a[0, at] * b[1, at] - entry[1, at])


@compiled(fastmath=True, nogil=True)
def _multiply_gram(gram: Maps, vector: Maps) -> Maps:
    product = np.zeros_like(vector)
    for i in range(len(vector)):
        for j in range(i + 1):
            entry = gram[i * (i + 1) // 2 + j]
            _add_product(product[i], entry, np.float32(1), vector[j])
            if j < i:
                _add_product(product[j], entry, np.float32(-1), vector[i])
    return product


@compiled(fastmath=True, nogil=True)
def _add_product(total: Maps, first: Maps, sign: np.float32, second: Maps) -> None:
    """Add the complex product to `total`. With a sign of -1, `first` is conjugated."""
    for at in range(total.shape[1]):
        total[0, at] += first[0, at] * second[0, at] - sign * first[1, at] * second[1, at]
    for at in range(total.shape[1]):
        total[1, at] += first[0, at] * second[1, at] + sign * first[1, at] * second[0, at]
