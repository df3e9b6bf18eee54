"""An evaluation's files: each run's boxes, times and response maps, and the ground truth."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sotlab.core.box_files import format_boxes, read_stored_boxes
from sotlab.core.datasets import USUAL_EAO_LENGTHS, Benchmark, Rules
from sotlab.core.errors import require
from sotlab.core.files import read_arrays, refuse_newer_format, write_arrays, write_text
from sotlab.core.region_files import START, read_regions
from sotlab.core.run_files import ResultFile, WorkFile
from sotlab.core.sequence_files import load_sequences, save_sequences
from sotlab.core.tracker import Response, Search
from sotlab.evaluation.protocols import Run
from sotlab.evaluation.trajectory import Trajectory

FORMAT_VERSION = 1


def run_name(run: Run) -> str:
    """Return a name such as Deer, or Deer/Deer_001 for one of several runs, as GOT-10k does."""
    name = run.sequence.name
    return name if run.of == 1 else f"{name}/{name}_{run.number + 1:03d}"


def boxes_path(folder: Path, run: Run) -> Path:
    return folder / ResultFile.BOXES / f"{run_name(run)}.txt"


def write_trajectory(folder: Path, trajectory: Trajectory, rules: Rules) -> None:
    """Write a run's files. The boxes come last, and so mark the run as done."""
    measured = {"seconds": trajectory.seconds, "batch_sizes": trajectory.batch_sizes}
    details = {key: one for key, one in measured.items() if one is not None}
    if details := details | _decisions(trajectory):
        responses = trajectory.responses
        write_arrays(
            _details_path(folder, trajectory.run),
            positions=np.array(list(responses), dtype=np.int64),
            regions=np.array([one.region for one in responses.values()]),
            **{f"map{at}": np.asarray(one.scores, np.float32) for at, one in responses.items()},
            **details,
        )
    if trajectory.regions is None:
        text = format_boxes(trajectory.boxes, rules.origin)
    else:
        text = "".join(f"{row}\n" for row in trajectory.regions)
    write_text(boxes_path(folder, trajectory.run), text)


def read_trajectory(folder: Path, run: Run, rules: Rules) -> Trajectory:
    path, details = boxes_path(folder, run), _details_path(folder, run)
    rows, boxes = read_regions(path) if rules is Rules.VOT else (None, None)
    boxes = read_stored_boxes(path, rules.origin) if boxes is None else boxes
    require(
        len(boxes) == len(run.sequence),
        f"{path} has {len(boxes)} rows for {len(run.sequence)} frames. Restore it, or remove it "
        "and run its evaluation again.",
    )
    if rows is not None and rows[0] == START:
        boxes[0] = run.first_box
    if not details.exists():
        return Trajectory(run, boxes, regions=rows)
    positions, regions = read_arrays(details, "positions", "regions").values()
    maps = read_arrays(details, *(f"map{at}" for at in positions)).values()
    responses = dict(zip(positions.tolist(), map(Response, maps, regions), strict=True))
    measured = read_arrays(details, "seconds", "batch_sizes", optional=True)
    seconds, sizes = measured.get("seconds"), measured.get("batch_sizes")
    trajectory = Trajectory(run, boxes, seconds, responses, batch_sizes=sizes, regions=rows)
    if not (stored := read_arrays(details, "confidences", "stages", "searched", optional=True)):
        return trajectory  # The file is from 0.2, or from another toolkit.
    stages, searches = stored["stages"].tolist(), {}
    for at in stored["searched"].tolist():
        candidates = read_arrays(details, f"particles{at}", f"proposals{at}").values()
        searches[at] = Search(stages[at], *candidates)
    return replace(trajectory, confidences=stored["confidences"], stages=stages, searches=searches)


def with_stored_confidences(folder: Path, trajectory: Trajectory) -> Trajectory:
    """Add the confidences that a run keeps beside its boxes, if they fit the trajectory."""
    path = _details_path(folder, trajectory.run)
    stored = read_arrays(path, "confidences", optional=True) if path.exists() else {}
    fits = len(stored.get("confidences", ())) == len(trajectory.boxes)
    return replace(trajectory, confidences=stored["confidences"]) if fits else trajectory


def write_benchmark(folder: Path, benchmark: Benchmark) -> None:
    """Write the ground truth beside the boxes, so that a run can be reported on any machine."""
    header = {
        "format_version": FORMAT_VERSION,
        "name": benchmark.name,
        "label": benchmark.label,
        "rules": benchmark.rules,
        "eao_lengths": benchmark.eao_lengths,
    }
    save_sequences(folder / ResultFile.BENCHMARK, benchmark.targets, header)


def read_benchmark(folder: Path) -> Benchmark:
    path = folder / ResultFile.BENCHMARK
    targets, header = load_sequences(path)
    refuse_newer_format(path, header["format_version"], FORMAT_VERSION)
    for target in targets:  # A name becomes part of a path.
        require(
            not Path(target.name).anchor and ".." not in Path(target.name).parts,
            f"{path} names a target outside its run, {target.name}. Restore it.",
        )
    least, most = header.get("eao_lengths", USUAL_EAO_LENGTHS)
    rules = Rules(header["rules"])
    return Benchmark(header["name"], header["label"], targets, rules, eao_lengths=(least, most))


def _decisions(trajectory: Trajectory) -> dict[str, np.ndarray]:
    if trajectory.confidences is None:
        return {}
    arrays = {
        "confidences": trajectory.confidences,
        "stages": np.array(trajectory.stages, dtype=np.str_),
        "searched": np.array(list(trajectory.searches), dtype=np.int64),
    }
    for at, search in trajectory.searches.items():
        arrays[f"particles{at}"] = search.particles.astype(np.float32)
        arrays[f"proposals{at}"] = search.proposals.astype(np.float32)
    return arrays


def _details_path(folder: Path, run: Run) -> Path:
    return folder / WorkFile.DETAILS / f"{run_name(run)}.npz"
