"""Finds a video's image files, and puts them in natural order."""

import os
import re
from collections import defaultdict
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sotlab.core.errors import SotlabError

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".png", ".bmp", ".gif", ".tif", ".tiff"),
    *(".webp", ".avif", ".heic", ".pbm", ".pgm", ".ppm", ".pnm"),
)

_FRAME_FOLDERS = ("img", "color", "colour", "rgb", "imgs", "images", "frames")
_INTEGER = re.compile(r"\d+")
_DECIMAL = re.compile(r"(?<![\d.])\d+\.\d+(?!\.?\d)|\d+")
_TRAILING_ZERO = re.compile(r"\d\.\d+0(?!\d)")
_CAMERA_NUMBER = re.compile(r"(?<=[^\W\d_]{2})(\d{1,2}|[-_ ]\d)(?![\d.])")
_MAX_FRAME_NUMBER = 10**9


class _Name(NamedTuple):
    prefix: str
    """The letters before the first number."""
    numbers: tuple[Decimal, ...]
    stem: str
    file: str


def frame_files(
    folder: Path, suffixes: tuple[str, ...] = IMAGE_SUFFIXES, labelled: bool = False
) -> dict[int, str]:
    """List every visible image in natural order, by frame number. Two series are refused.

    In a `labelled` video the labels confirm the count, so an image such as cover.jpg can safely be
    left out from among numbered ones.
    """
    names = sorted(_parse(_visible_files(folder, suffixes)))
    if labelled and (prefixes := {name.prefix for name in names if name.numbers}):
        names = [name for name in names if name.prefix in prefixes]
    if clash := _second_series(names) or _second_camera(names):
        raise SotlabError(
            f"{folder} holds two series of files, such as {clash[0]} and {clash[1]}. Keep only "
            "the video's frames in it."
        )
    return dict(zip(_frame_numbers(names), (name.file for name in names), strict=True))


def frames_folder(video: Path) -> Path:
    """Return the video's own folder, or its img, color or the like if the frames are in there."""
    if sum(bool(_INTEGER.search(Path(file).stem)) for file in _visible_files(video)) < 2:
        inner = {entry.name.lower(): Path(entry) for entry in os.scandir(video) if entry.is_dir()}
        return next((inner[name] for name in _FRAME_FOLDERS if name in inner), video)
    return video


def _visible_files(folder: Path, suffixes: tuple[str, ...] = IMAGE_SUFFIXES) -> list[str]:
    return [
        entry.name
        for entry in os.scandir(folder)
        if entry.name.lower().endswith(suffixes) and entry.name[0] != "." and not entry.is_dir()
    ]


def _parse(files: list[str]) -> list[_Name]:
    stems = [file.rpartition(".")[0].casefold() for file in files]
    # Times run 0.05, 0.1, 0.15. Only a counter, or a time of fixed width, ends as 1.10 does.
    number = _INTEGER if any(map(_TRAILING_ZERO.search, stems)) else _DECIMAL
    return [
        _Name(
            "".join(filter(str.isalpha, _INTEGER.split(stem, maxsplit=1)[0])),
            tuple(map(Decimal, number.findall(stem))),
            stem,
            file,
        )
        for stem, file in zip(stems, files, strict=True)
    ]


def _second_series(names: list[_Name]) -> tuple[str, str] | None:
    """Find files such as rgb_1 and mask_2, 1_rgb and 1_mask, or 1 and its copy 1 (2)."""
    has_series = len({name.prefix for name in names}) < len(names)
    for one, other in pairwise(names):
        if one.prefix != other.prefix:
            clashes = has_series
        elif one.numbers:
            clashes = one.numbers == other.numbers[: len(one.numbers)]
        else:
            clashes = not other.numbers
        if clashes:
            return one.file, other.file
    return None


def _second_camera(names: list[_Name]) -> tuple[str, str] | None:
    """Find frames that come in several versions, such as cam1_0007 and cam2_0007."""
    versions: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name in names:
        for match in _CAMERA_NUMBER.finditer(name.stem):
            versions[name.stem[: match.start()], name.stem[match.end() :]].append(name.file)
    # In frame1, frame2, ... that number counts the frames, and there is only one such group.
    groups = sorted((files for files in versions.values() if len(files) > 1), key=len)
    return (groups[0][0], groups[0][1]) if len(groups) > 1 else None


def _frame_numbers(names: list[_Name]) -> list[int]:
    """Use the one whole number that tells the names apart, or else count from 1."""
    columns = list(zip(*(name.numbers for name in names), strict=False))
    varying = [column for column in columns if len(set(column)) > 1] or columns[-1:]
    if len(varying) == 1:
        numbers = [int(one) for one in varying[0] if one < _MAX_FRAME_NUMBER and one % 1 == 0]
        if len(numbers) == len(names) and all(one < later for one, later in pairwise(numbers)):
            return numbers
    return list(range(1, len(names) + 1))
