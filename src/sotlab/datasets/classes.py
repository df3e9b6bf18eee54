"""Images with a class each, from a folder of class folders."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sotlab.core.digests import files_digest, text_digest
from sotlab.core.errors import require
from sotlab.core.frame_files import IMAGE_SUFFIXES
from sotlab.core.frames import Image, read_frame
from sotlab.datasets.folders import child, existing_folder, is_output, visible

_SPLITS = {"train", "val", "valid", "validation", "test"}


@dataclass(frozen=True, eq=False)
class ImageFiles:
    """Images that are read on demand. The names are an array, which forked workers share."""

    root: Path
    names: NDArray[np.bytes_]

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: int) -> Image:
        return read_frame(self.root / os.fsdecode(self.names[index]))


@dataclass(frozen=True, eq=False)
class LabelledImages:
    images: Image | ImageFiles
    labels: NDArray[np.int64]
    """The class of each image, counted from 0."""
    fingerprint: str


def read_class_folders(root: str | Path, cache_dir: str | None = None) -> LabelledImages:
    """Read a class from all images under each folder of `root`, or of its `train` folder."""
    folder = existing_folder(root, "patches.root")
    if (train := child(folder, "train")).is_dir() and _holds_classes(train):
        folder = train
    found = (_images_under(folder, name) for name in sorted(filter(visible, os.listdir(folder))))
    classes = [files for files in found if files]
    require(
        len(classes) >= 2,
        f"patches.root={root} needs two or more folders of images, one for each class. "
        "For CIFAR-100 as it is distributed, use patches=cifar100.",
    )
    require(
        not {Path(files[0]).parts[0].lower() for files in classes} <= _SPLITS,
        f"patches.root={root} has splits, but no folder for each class in its train folder.",
    )
    names = [name for files in classes for name in files]
    labels = np.repeat(np.arange(len(classes)), list(map(len, classes)))
    fingerprint = text_digest([*names, files_digest(folder, names, cache_dir)])
    images = ImageFiles(folder, np.array(list(map(os.fsencode, names))))
    return LabelledImages(images, labels, fingerprint)


def _holds_classes(folder: Path) -> bool:
    """Tell a folder of classes from the class of trains, which CIFAR-100 has."""
    return sum(one.is_dir() and visible(one.name) for one in folder.iterdir()) >= 2


def _images_under(root: Path, name: str) -> list[str]:
    found = []
    for place, folders, files in os.walk(root / name):
        folders[:] = filter(visible, folders)
        if is_output(Path(place), root):
            continue
        below = os.path.relpath(place, root)
        found += [
            os.path.join(below, one)
            for one in files
            if visible(one) and one.lower().endswith(IMAGE_SUFFIXES)
        ]
    return sorted(one for one in found if os.path.isfile(root / one))
