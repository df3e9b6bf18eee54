"""The table of OTB's 100 targets, and the named sets of them."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

from sotlab.core.spelling import name_key
from sotlab.datasets.target_tables import shipped_table

SetName = Literal["otb2013", "tb50", "otb100", "paper10", "otb15"]

SET_LABELS: dict[SetName, str] = {
    "otb2013": "OTB-2013",
    "tb50": "TB-50",
    "otb100": "OTB-100",
    "paper10": "OTB paper10",
    "otb15": "OTB sample",
}


@dataclass(frozen=True)
class KnownTarget:
    name: str
    images: range
    sets: tuple[str, ...]
    attributes: tuple[str, ...]
    attributes_otb2013: tuple[str, ...]
    """The attributes of 2013. The 2015 edition tagged Coke and Crossing anew."""
    no_tre_start: tuple[tuple[int, int], ...]


@cache
def known_targets() -> dict[str, KnownTarget]:
    """Return OTB's targets by the key of their names."""
    return {
        name_key(row["target"]): KnownTarget(
            name=row["target"],
            images=range(int(row["first_image"]), int(row["last_image"]) + 1),
            sets=tuple(row["sets"].split()),
            attributes=tuple(row["attributes"].split()),
            attributes_otb2013=tuple((row["attributes_otb2013"] or row["attributes"]).split()),
            no_tre_start=tuple(map(_stretch, row["no_tre_start"].split())),
        )
        for row in shipped_table("otb")
    }


def members(subset: SetName) -> list[str]:
    return sorted(target.name for target in known_targets().values() if subset in target.sets)


def _stretch(text: str) -> tuple[int, int]:
    first, last = text.split("-")
    return int(first), int(last)
