"""Finds a video's image files, and puts them in natural order."""

import os
import re
from calendar import month_abbr, month_name
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice, pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

from sotlab.core.errors import SotlabError, require

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".png", ".bmp", ".gif", ".tif", ".tiff"),
    *(".webp", ".avif", ".heic", ".pbm", ".pgm", ".ppm", ".pnm", ".dib", ".tga"),
)

_FRAME_FOLDERS = ("img", "color", "colour", "rgb", "imgs", "images", "frames", "img1")
_NUMBER = re.compile(r"(?<!\d[.,])(\d+)[.,](\d+)(?![.,]?\d)|(\d+)")
_MONTHS = "|".join(month_name[1:] + month_abbr[1:]).lower()
_TIME_WORD = rf"(?:[dhmst]|at|ms|sec|second|min|minute|hr|hour|day|time|{_MONTHS})(?![a-z])"
# A series is told by its words, each with any short number that is no time, as in cam_01.
_WORDS = re.compile(rf"{_TIME_WORD}|[^\W\d_]+(?:(?![-_ ]\d\d\D\d\d(?!\d))[-_ ]?\d\d?(?![\d.]))?")
_VERSION = re.compile(r"(?<=\d)[-_][0-3]$")
_YEAR_LAST = re.compile(r"^\D*(\d\d?)[-_. ](\d\d?)[-_. ](20\d\d)[-_. t]+(?:at )?\d")
_MONTH = re.compile(rf"(?<![a-z])(?:{_MONTHS})(?![a-z])")
_HALF_DAY = re.compile(r"(?<!\d)(\d\d?)(?:[-_.:]\d\d){1,2}(?:\.\d+)?[\W_]?([ap]m)(?![a-z])")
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

    In a `labelled` video the labels confirm the count, so a lone picture such as cover.jpg or an
    animated preview can safely be left out.
    """
    names = _in_order(visible_files(folder, suffixes))
    kinds = {name.file: (name.prefix, name.file.lower().endswith(".gif")) for name in names}
    counts = Counter(kinds.values())
    if labelled and 1 < len(counts) < len(names):
        names = _in_order(file for file, kind in kinds.items() if counts[kind] > 1)
    require(
        _times_sort([name.stem for name in names]),
        f"The dates or times in the names in {folder} do not sort in the order of time. Number the "
        "frames, or name them with the year first and a 24-hour clock.",
    )
    # A burst adds _1 to some of the frames, and a second camera to nearly all.
    if clash := _misfit(names) or _two_kinds(names, _WORDS, 0) or _two_kinds(names, _VERSION, 0.9):
        raise SotlabError(
            f"{folder} holds two series of files, such as {clash[0]} and {clash[1]}. Keep only "
            "the video's frames in it."
        )
    return dict(zip(_frame_numbers(names), (name.file for name in names), strict=True))


def numbers_by_name(files: Iterable[str]) -> dict[str, int]:
    """Number the images among these files as `frame_files` would."""
    names = _in_order({file for file in files if file.lower().endswith(IMAGE_SUFFIXES)})
    return dict(zip((name.file for name in names), _frame_numbers(names), strict=True))


def frames_folder(video: Path) -> Path:
    """Return the video's img, color or the like if that holds frames, or else its own folder."""
    inner = {entry.name.lower(): Path(entry) for entry in os.scandir(video) if entry.is_dir()}
    folders = [*(inner[name] for name in _FRAME_FOLDERS if name in inner), video]
    counts = [len(list(islice(visible_files(folder), 2))) for folder in folders]
    return folders[counts.index(max(counts))] if any(counts) else video


def visible_files(folder: Path, suffixes: tuple[str, ...] = IMAGE_SUFFIXES) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            is_named = entry.name.lower().endswith(suffixes) and entry.name[0] != "."
            if is_named and not entry.is_dir():
                yield entry.name


def _in_order(files: Iterable[str]) -> list[_Name]:
    stems = {file: file.rpartition(".")[0].casefold() for file in files}
    columns = zip_longest(*map(_NUMBER.findall, stems.values()), fillvalue=("", "", ""))
    numbers, names = list(map(_values, columns)), []
    for at, (file, stem) in enumerate(stems.items()):
        prefix = "".join(filter(str.isalpha, _NUMBER.split(stem, maxsplit=1)[0]))
        names.append(_Name(prefix, sum((column[at] for column in numbers), ()), stem, file))
    return sorted(names)


def _values(column: tuple[tuple[str, str, str], ...]) -> list[tuple[Decimal, ...]]:
    """Read 1.5 as a decimal, or as two counters if they reach 1.10 or run as 1.2, 1.7, 1.12 do."""
    parts = sorted({part for _, part, _ in column if part}, key=int)
    is_even = len(parts) > 2 and len({int(b) - int(a) for a, b in pairwise(parts)}) == 1
    joint = " " if is_even or any(part[1:].endswith("0") for part in parts) else "."
    return [tuple(map(Decimal, joint.join(filter(None, one)).split())) for one in column]


def _times_sort(stems: list[str]) -> bool:
    """Tell whether times keep their order, unlike 31-05-2024, May or 12.59 PM before the next."""
    days, months, hours = (
        {found for stem in stems for found in pattern.findall(stem)[:1]}
        for pattern in (_YEAR_LAST, _MONTH, _HALF_DAY)
    )
    changing = sum(len(set(field)) > 1 for field in zip(*days, strict=True))
    halves = {(half, hour == "12") for hour, half in hours}
    return changing <= 1 and len(months) <= 1 and len(halves) <= 1


def _misfit(names: list[_Name]) -> tuple[str, str] | None:
    """Find files such as rgb_1 and mask_2, 1_rgb and 1_mask, or 1 and its copy 1 (2)."""
    has_series = len({name.prefix for name in names}) < len(names)
    for one, other in pairwise(names):
        if one.prefix != other.prefix:
            clashes = has_series
        elif one.numbers:
            clashes = one.numbers == other.numbers[: len(one.numbers)]
        else:
            clashes = not other.numbers
        if clashes and other.stem != f"{one.stem}_1":
            return one.file, other.file
    return None


def _two_kinds(names: list[_Name], mark: re.Pattern[str], share: float) -> tuple[str, str] | None:
    """Find files of two recurring marks, the rarer at least `share` as frequent as the other."""
    kinds = defaultdict(list)
    for name in names:
        kinds[tuple(mark.findall(name.stem))].append(name.file)
    # A counter or a hash makes a kind of nearly every name.
    if not 1 < len(kinds) <= len(names) / 2:
        return None
    first, second, *_ = sorted(kinds.values(), key=len, reverse=True)
    return (first[0], second[0]) if len(second) >= max(2, share * len(first)) else None


def _frame_numbers(names: list[_Name]) -> list[int]:
    """Use the one whole number that tells the names apart, or else count from 1."""
    columns = list(zip(*(name.numbers for name in names), strict=False))
    varying = [column for column in columns if len(set(column)) > 1] or columns[-1:]
    if len(varying) == 1:
        numbers = [int(one) for one in varying[0] if one < _MAX_FRAME_NUMBER and one % 1 == 0]
        if len(numbers) == len(names) and all(one < later for one, later in pairwise(numbers)):
            return numbers
    return list(range(1, len(names) + 1))
