"""CIFAR-100's images, in the Python or the binary version, packed or unpacked."""

import hashlib
import io
import pickle
import tarfile
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from sotlab.core.errors import SotlabError, require
from sotlab.core.settings import configured
from sotlab.datasets.classes import LabelledImages, read_class_folders
from sotlab.datasets.folders import child, children, existing_folder

_FILES = ("train.bin", "train")
_TEST_FILES = ("test.bin", "test")
_VERSIONS = ("cifar-100-binary", "cifar-100-python")
_PIXELS = 3 * 32 * 32
# The real files take 155 MB.
_MAX_BYTES = 500 * 10**6


@configured("patches/cifar100")
def read_cifar100(root: str | Path, with_test: bool) -> LabelledImages:
    """Read CIFAR-100 as it is distributed, or a copy of it as class folders."""
    path = _find(Path(str(root)).expanduser())
    if path is None:
        return _from_folders(root)
    try:
        files = _unpacked(path, (*_FILES, *_TEST_FILES) if with_test else _FILES)
        parts = [(_from_records if ".bin" in name else _from_pickle)(one) for name, one in files]
        pixels = np.concatenate([one.ravel() for one, _ in parts])
        labels = np.concatenate([one for _, one in parts])
        images = pixels.reshape(len(labels), 3, 32, 32).transpose(0, 2, 3, 1)
    except (SotlabError, OSError):
        raise
    except Exception as error:  # Each of tarfile, zlib, pickle and NumPy has its own.
        raise SotlabError(
            f"{path} is cut off, or not CIFAR-100 ({error}). Download cifar-100-python.tar.gz or "
            "cifar-100-binary.tar.gz again."
        ) from error
    classes = np.unique(labels, return_inverse=True)[1]
    return LabelledImages(
        images, classes, hashlib.sha256(b"".join(one for _, one in files)).hexdigest()
    )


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


def _unpacked(path: Path, names: tuple[str, ...]) -> list[tuple[str, bytes]]:
    """Read the files of these names in an archive, or beside the training file, with that first."""
    too_big = f"{path} holds more than {_MAX_BYTES // 10**6} MB, so it is not CIFAR-100."
    found: dict[str, bytes] = {}
    if path.name.lower() in _FILES:
        for one in filter(Path.is_file, (child(path.parent, name) for name in names)):
            require(one.stat().st_size <= _MAX_BYTES, too_big)
            if one.suffix.lower() == path.suffix.lower():
                found[one.name.lower()] = one.read_bytes()
    else:
        require(path.stat().st_size <= _MAX_BYTES, too_big)
        with tarfile.open(path) as archive:
            for member in archive:
                require(member.offset_data + member.size <= _MAX_BYTES, too_big)
                name = PurePosixPath(member.name).name
                if name in names and member.isfile() and (file := archive.extractfile(member)):
                    found[name] = file.read()
    if not found.keys() & _FILES:
        raise ValueError("it has no file train or train.bin")
    return [(name, found[name]) for name in names if name in found]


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
