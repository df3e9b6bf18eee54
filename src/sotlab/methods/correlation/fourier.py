"""Windows, labels and transforms on a periodic grid of (rows, columns) cells."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

Maps = NDArray[np.float32]
"""Real maps, shaped (..., rows, columns)."""
Spectra = NDArray[np.complex64]
"""The half spectra of real maps, shaped (..., rows, columns // 2 + 1)."""
Shape = tuple[int, int]


def transform(maps: Maps) -> Spectra:
    spectra: Spectra = fft.rfft2(maps)
    return spectra


def restore(spectra: Spectra, shape: Shape) -> Maps:
    maps: Maps = fft.irfft2(spectra, shape)
    return maps


def correlate(first: Spectra, second: Spectra) -> Spectra:
    """Correlate `second` with each shift of `first`, and sum the spectra over channels."""
    return np.asarray(np.einsum("cyx,cyx->yx", first.conj(), second))


def inner(first: Spectra, second: Spectra, shape: Shape) -> float:
    """Return the inner product of two maps from their spectra, by Parseval's theorem."""
    # The first column, and the last of an even width, have no mirror image in the other half.
    single = [0] if shape[1] % 2 else [0, -1]
    total = 2 * np.vdot(first, second) - np.vdot(first[..., single], second[..., single])
    return float(total.real) / (shape[0] * shape[1])


def shifts(cells: int) -> NDArray[np.float64]:
    """Return the displacement that each cell of a response stands for: 0, 1, 2, ..., -2, -1."""
    return np.asarray(fft.fftfreq(cells, 1 / cells))


def hann_window(shape: Shape) -> Maps:
    """Return a window that fades a sample's edges, where cyclic shifts would show a seam."""
    rows, columns = (np.hanning(cells + 2)[1:-1] for cells in shape)
    return np.outer(rows, columns).astype(np.float32)


def gaussian_labels(shape: Shape, sigma: float) -> Maps:
    """Return a filter's desired response, which is 1 at zero shift. `sigma` is in cells."""
    rows, columns = (np.exp(-0.5 * (shifts(cells) / sigma) ** 2) for cells in shape)
    return np.outer(rows, columns).astype(np.float32)


def moved(spectra: Spectra, cells: NDArray[np.float64], shape: Shape) -> Spectra:
    """Return the spectra of the maps shifted by (x, y) cells, which may be fractional."""
    rows, columns = (_phases(size, move) for size, move in zip(shape, cells[::-1], strict=True))
    return np.asarray(spectra * np.outer(rows, columns[: spectra.shape[-1]]).astype(np.complex64))


def resized(spectrum: Spectra, shape: Shape, finer: Shape) -> Spectra:
    """Return the spectrum of the same response, interpolated onto a finer grid."""
    if shape == finer:
        return spectrum
    # An even side's highest frequency has no sign, and is left out.
    rows = np.arange(-((shape[0] - 1) // 2), (shape[0] + 1) // 2)
    columns = (shape[1] + 1) // 2
    wider = np.zeros((*spectrum.shape[:-2], finer[0], finer[1] // 2 + 1), np.complex64)
    wider[..., rows, :columns] = spectrum[..., rows, :columns] * (np.prod(finer) / np.prod(shape))
    return wider


def _phases(cells: int, move: float) -> NDArray[np.complex128]:
    phases = np.exp(-2j * np.pi * shifts(cells) * move / cells)
    return np.where(shifts(cells) == -cells / 2, phases.real, phases)
