"""Fits a folder of anyone's results to the runs of a protocol."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sotlab.core.boxes import has_area
from sotlab.core.datasets import Benchmark, Rules
from sotlab.core.errors import SotlabError, counted, require
from sotlab.core.progress import progress
from sotlab.core.sequence import Sequence
from sotlab.evaluation.exchange.box_forms import in_usual_form
from sotlab.evaluation.exchange.formats import StoredBoxes, read_runs
from sotlab.evaluation.exchange.matching import match_results
from sotlab.evaluation.protocols import SRE_RUNS, TRE_RUNS, Protocol, Run, protocol_title, runs_of
from sotlab.evaluation.results import Evaluation, Trajectory
from sotlab.evaluation.scores import valid_truth

UNSCORED_FIRST_ROWS = {"Tiger1": 5}
"""The number of rows of OTB's ground truth that its toolkit skips and others keep."""

PROTOCOL_OF: dict[int, Protocol] = {1: "ope", TRE_RUNS: "tre", SRE_RUNS: "sre"}
"""The protocol that makes each number of runs of a target."""

_MAX_NAMED_FAULTS = 10


def import_results(
    folder: Path,
    benchmark: Benchmark,
    protocol: Protocol,
    tracker: str | None = None,
    origin: int | None = None,
) -> Evaluation:
    """Read a result for every target. `origin` is their first pixel, if not the benchmark's."""
    require(
        not benchmark.withheld,
        f"The ground truth of {benchmark.label} is withheld. Only its makers' server can score it.",
    )
    paths, rules = match_results(folder, benchmark, tracker), benchmark.rules
    origin = rules.origin if origin is None else origin
    trajectories, faults = [], []
    for target in progress("Reading results", benchmark.targets, unit="target"):
        try:
            trajectories += fit_target(paths[target.name], origin, target, protocol, rules)
        except SotlabError as error:
            faults.append(str(error))
    if len(faults) > _MAX_NAMED_FAULTS:
        faults[3:] = [f"{len(faults) - 3} more targets have such faults."]
    require(not faults, "\n".join(faults))
    return Evaluation(benchmark, trajectories, protocol)


def repeated(run: Run, times: int) -> list[Run]:
    """Number the repetitions of a run. GOT-10k pools three for a random tracker."""
    return [replace(run, number=number, of=times) for number in range(times)]


def fit_target(
    path: Path, origin: int, target: Sequence, protocol: Protocol, rules: Rules
) -> list[Trajectory]:
    require(
        bool(has_area(target.boxes[0])),
        f"{target.name} has no true box in its first frame, where trackers start. Add it.",
    )
    stored, runs = read_runs(path, origin, target.frame_numbers), runs_of(target, protocol, rules)
    if protocol == "tre":
        # Each run goes on to the end, so its length tells where it started.
        stored.sort(key=lambda one: -len(one.boxes))
    elif protocol == "ope" and rules is Rules.GOT10K and len(stored) not in (TRE_RUNS, SRE_RUNS):
        runs = repeated(runs[0], len(stored))
    elif protocol == "ope" and len(stored) == TRE_RUNS and len(stored[1].boxes) < len(target) - 1:
        stored = stored[:1]  # The OTB toolkit takes the first run of TRE for OPE.
    if len(stored) != len(runs):
        fitting = PROTOCOL_OF.get(len(stored))
        remedy = f"Add benchmark.protocol={fitting}." if fitting else "Keep one file for each."
        raise SotlabError(
            f"{path} holds {counted(len(stored), 'run')}, and {protocol_title(protocol)} has "
            f"{len(runs)}. {remedy}"
        )
    return [_fit_run(one, run, rules) for one, run in zip(stored, runs, strict=True)]


def _fit_run(stored: StoredBoxes, run: Run, rules: Rules) -> Trajectory:
    boxes, truth, name = stored.boxes, run.sequence.boxes, run.sequence.name
    if rules is Rules.OTB and len(boxes) == len(truth) + UNSCORED_FIRST_ROWS.get(name, 0):
        boxes = boxes[-len(truth) :]
    elif rules is Rules.LASOT and name == "monkey-17":
        boxes = boxes[: len(truth)]  # Its end was cut after the first results were published.
    elif 0 < len(boxes) < len(truth) and not valid_truth(truth[len(boxes) :], rules).any():
        # No box could change the score of the frames that are missing.
        boxes = np.pad(boxes, ((0, len(truth) - len(boxes)), (0, 0)), mode="edge")
    require(
        len(boxes) == len(truth),
        f"{stored.source} has {len(boxes)} rows, and this run of {name} has {len(truth)} frames. "
        "Restore the whole result, or leave the target out with benchmark.targets.",
    )
    boxes = in_usual_form(boxes, truth, rules.origin, stored.source)
    return Trajectory(run, boxes, np.full(len(boxes), 1 / stored.fps) if stored.fps else None)
