"""Finds the ground truth of a run from 0.1, whose folder does not hold it."""

import os
from pathlib import Path
from typing import Any

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError, require
from sotlab.core.run_files import ResultFile
from sotlab.core.settings import Settings
from sotlab.datasets.generated.library import generated_benchmark
from sotlab.datasets.otb import read_otb
from sotlab.evaluation.exchange.importing import import_results


def reopen_benchmark(
    folder: Path,
    metrics: dict[str, Any],
    settings: Settings,
    cache_dir: str,
    named: Benchmark | None,
) -> Benchmark:
    names, choice = list(metrics["targets"]), settings["benchmark"]
    root = settings.get("benchmark.root")
    remedy = f"Name it again, as in benchmark={choice}{' benchmark.root=DIR' if root else ''}"
    if named and set(names) <= {target.name for target in named.targets}:
        targets = [target for target in named.targets if target.name in names]
        found = Benchmark(named.name, metrics["benchmark"], targets)
    elif choice == "otb" and (place := _locate(str(root), folder)):
        found = read_otb(place, names)
    elif choice == "generated":
        sizes = (settings[f"benchmark.{key}"] for key in ("seed", "videos", "frames"))
        found = generated_benchmark(cache_dir, *sizes, targets=names)  # type: ignore[misc]
    else:
        where = f", which is no longer at {root}" if root else ""
        raise SotlabError(f"{folder} does not hold its benchmark{where}. {remedy}")
    again = import_results([folder / ResultFile.BOXES], found, "ope").scores()
    require(
        all(abs(again[key] - metrics[key]) < 1e-9 for key in again.keys() & metrics.keys()),
        f"{folder} gets other scores on that benchmark. {remedy}, with the ground truth that it "
        "was scored on.",
    )
    return found


def _locate(root: str, run: Path) -> Path | None:
    """Find a root, which may be relative to this folder or to one above the run."""
    places = (start / os.path.expanduser(root) for start in (Path(), *run.absolute().parents))
    return next(filter(os.path.isdir, places), None)
