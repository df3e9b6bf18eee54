"""CIFAR-100's training images, in the Python or the binary version, packed or unpacked."""

import hashlib
import io
import pickle
import tarfile
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from sotlab.core.errors import SotlabError, require
from sotlab.datasets.classes import LabelledImages, read_class_folders
from sotlab.datasets.folders import child, children, existing_folder

_FILES = ("train.bin", "train")
_VERSIONS = ("cifar-100-binary", "cifar-100-python")
_PIXELS = 3 * 32 * 32
# The real files take 155 MB.
_MAX_BYTES = 500 * 10**6


def read_cifar100(root: str | Path) -> LabelledImages:
    """Read CIFAR-100 as it is distributed, or a copy of it as class folders."""
    path = _find(Path(str(root)).expanduser())
    if path is None:
        return _from_folders(root)
    try:
        name, content = _unpacked(path)
        pixels, labels = _from_records(content) if name.endswith(".bin") else _from_pickle(content)
        images = pixels.reshape(len(labels), 3, 32, 32).transpose(0, 2, 3, 1)
    except (SotlabError, OSError):
        raise
    except Exception as error:  # Each of tarfile, zlib, pickle and NumPy has its own.
        raise SotlabError(
            f"{path} is cut off, or not CIFAR-100 ({error}). Download cifar-100-python.tar.gz or "
            "cifar-100-binary.tar.gz again."
        ) from error
    classes = np.unique(labels, return_inverse=True)[1]
    return LabelledImages(images, classes, hashlib.sha256(content).hexdigest())


def _from_folders(root: str | Path) -> LabelledImages:
    folder = existing_folder(root, "patches.root")
    places = filter(Path.is_dir, (folder, child(folder, "train")))
    require(
        any(sum(map(Path.is_dir, children(place).values())) == 100 for place in places),
        f"patches.root={root} has neither cifar-100-python nor cifar-100-binary, packed or not, "
        "nor 100 class folders. For other images, use patches=folders.",
    )
    return read_class_folders(root)


def _find(root: Path) -> Path | None:
    if not root.is_dir():
        return root if root.is_file() else None
    folders = [root, *(child(root, version) for version in _VERSIONS)]
    places = [child(folder, name) for folder in folders if folder.is_dir() for name in _FILES]
    places += [child(root, f"{version}.tar.gz") for version in _VERSIONS]
    return next(filter(Path.is_file, places), None)


def _unpacked(path: Path) -> tuple[str, bytes]:
    too_big = f"{path} holds more than {_MAX_BYTES // 10**6} MB, so it is not CIFAR-100."
    require(path.stat().st_size <= _MAX_BYTES, too_big)
    if path.name.lower() in _FILES:
        return path.name.lower(), path.read_bytes()
    with tarfile.open(path) as archive:
        for member in archive:
            require(member.offset_data + member.size <= _MAX_BYTES, too_big)
            name = PurePosixPath(member.name).name
            if name in _FILES and member.isfile() and (file := archive.extractfile(member)):
                return name, file.read()
    raise ValueError("it has no file train or train.bin")


def _from_records(content: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Parse the binary version, whose records are a coarse label, a fine label and the pixels."""
    records = np.frombuffer(content, np.uint8).reshape(-1, 2 + _PIXELS)
    if not len(records) or records[:, 0].max() >= 20 or records[:, 1].max() >= 100:
        raise ValueError("it has no labels of 20 groups and 100 classes")
    return records[:, 2:], records[:, 1]


def _from_pickle(content: bytes) -> tuple[np.ndarray, np.ndarray]:
    table = _InertUnpickler(io.BytesIO(content), encoding="bytes").load()
    return np.frombuffer(table[b"data"].state[-1], np.uint8), np.array(table[b"fine_labels"], int)


class _Inert:
    """A stand-in for NumPy's array and dtype, which only keeps the state that it is given."""

    def __init__(self, *arguments: Any) -> None: ...

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _InertUnpickler(pickle.Unpickler):
    """An unpickler that imports and calls nothing that the file names."""

    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "numpy" and name in ("_reconstruct", "ndarray", "dtype"):
            return _Inert
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
