"""Fits a folder of anyone's results to the runs of a protocol."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import has_area
from sotlab.core.datasets import Benchmark, Rules
from sotlab.core.errors import SotlabError, counted, listing, require
from sotlab.core.progress import console, progress
from sotlab.core.region_files import FAILURE, START
from sotlab.core.sequence import Sequence
from sotlab.evaluation.exchange.box_forms import in_usual_form
from sotlab.evaluation.exchange.formats import StoredBoxes, read_runs
from sotlab.evaluation.exchange.matching import match_results
from sotlab.evaluation.protocols import SRE_RUNS, TRE_RUNS, Protocol, Run, protocol_title, runs_of
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.scores import valid_truth
from sotlab.evaluation.trajectory import Trajectory

UNSCORED_FIRST_ROWS = {"Tiger1": 5}
"""The number of rows of OTB's ground truth that its toolkit skips and others keep."""

PROTOCOL_OF: dict[int, Protocol] = {1: "ope", TRE_RUNS: "tre", SRE_RUNS: "sre"}
"""The protocol that makes each number of runs of a target."""

REPEATABLE: tuple[Protocol, ...] = ("ope", "reset")
"""The protocols with one run a target, which a random tracker may repeat."""

_MAX_NAMED_FAULTS = 10


def import_results(
    folders: list[Path],
    benchmark: Benchmark,
    protocol: Protocol,
    tracker: str | None = None,
    origin: int | None = None,
) -> Evaluation:
    """Read a result for every target from each folder. Several folders are repetitions.

    `origin` is the results' first pixel, if that is not the benchmark's.
    """
    require(
        not benchmark.withheld,
        f"The ground truth of {benchmark.label} is withheld. Only its makers' server can score it.",
    )
    require(
        len(folders) == 1 or protocol in REPEATABLE,
        f"{folders[0].parent} holds repetitions, which {protocol_title(protocol)} cannot average. "
        "Name one of its folders.",
    )
    matches, rules = [match_results(one, benchmark, tracker) for one in folders], benchmark.rules
    origin = rules.origin if origin is None else origin
    trajectories, faults = [], []
    for target in progress("Reading results", benchmark.targets, unit="target"):
        try:
            paths = (match[target.name] for match in matches)
            own = [
                one for path in paths for one in fit_target(path, origin, target, protocol, rules)
            ]
        except SotlabError as error:
            faults.append(str(error))
            continue
        runs = repeated(own[0].run, len(own)) if folders[1:] else [one.run for one in own]
        trajectories += [replace(one, run=run) for one, run in zip(own, runs, strict=True)]
    if len(faults) > _MAX_NAMED_FAULTS:
        faults[3:] = [f"{len(faults) - 3} more targets have such faults."]
    require(not faults, "\n".join(faults))
    if folders[1:]:
        console.print(f"Averaged as repetitions: {listing(folders, 5)}.")
    lacking = [one.run.sequence.name for one in trajectories if one.confidences is None]
    if 0 < len(lacking) < len(trajectories):
        names = listing(dict.fromkeys(lacking))
        console.print(f"There are no long-term scores, for want of confidences in {names}.")
    return Evaluation(benchmark, trajectories, protocol)


def repeated(run: Run, times: int) -> list[Run]:
    """Number the repetitions of a run, whose frames are pooled."""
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
    elif protocol == "reset" or (protocol == "ope" and _are_repetitions(stored, rules)):
        runs = repeated(runs[0], len(stored))
    elif protocol == "ope" and len(stored) == TRE_RUNS and len(stored[1].boxes) < len(target) - 1:
        stored = stored[:1]  # The OTB toolkit takes the first run of TRE for OPE.
    if len(stored) != len(runs):
        has_codes = stored[0].regions is not None
        fitting = "multistart" if has_codes else PROTOCOL_OF.get(len(stored))
        fitting = None if fitting == protocol else fitting
        remedy = f"Add benchmark.protocol={fitting}." if fitting else "Keep one file for each."
        raise SotlabError(
            f"{path} holds {counted(len(stored), 'run')}, and {protocol_title(protocol)} has "
            f"{len(runs)}. {remedy}"
        )
    return [_fit_run(one, run, rules) for one, run in zip(stored, runs, strict=True)]


def _are_repetitions(stored: list[StoredBoxes], rules: Rules) -> bool:
    """Tell repeated runs from those of another protocol, which start at other boxes."""
    first = stored[0].boxes[:1]
    start_alike = all(np.array_equal(one.boxes[:1], first, equal_nan=True) for one in stored)
    # VOT's multi-start runs all start with a code, but the first is numbered 0.
    is_anchored = stored[0].source.endswith(("_00000000.txt", "_00000000.bin"))
    is_usual = (start_alike and not is_anchored) or rules is Rules.GOT10K
    return is_usual and len(stored) not in (TRE_RUNS, SRE_RUNS)


def _fit_run(stored: StoredBoxes, run: Run, rules: Rules) -> Trajectory:
    truth, rows = run.sequence.boxes, _scored_rows(stored, run, rules)
    _check_codes(stored, run)
    boxes = stored.boxes[rows]
    if stored.regions is None:
        boxes = in_usual_form(boxes, truth, rules.origin, stored.source)
    elif stored.regions[rows[0]] == START:
        boxes[0] = run.first_box
    return Trajectory(
        run,
        boxes,
        seconds=np.full(len(boxes), 1 / stored.fps) if stored.fps else None,
        confidences=None if stored.confidences is None else stored.confidences[rows],
        regions=None if stored.regions is None or rules is not Rules.VOT else stored.regions[rows],
    )


def _scored_rows(stored: StoredBoxes, run: Run, rules: Rules) -> NDArray[np.intp]:
    """Return the row of the file for each frame of the run."""
    count, name, rows = len(stored.boxes), run.sequence.name, np.arange(len(run.sequence))
    if rules is Rules.OTB and count == len(rows) + UNSCORED_FIRST_ROWS.get(name, 0):
        return rows + count - len(rows)
    # LaSOT cut the end of monkey-17 after the first results were published.
    is_cut = rules is Rules.LASOT and name == "monkey-17"
    # No box could change the score of missing frames that have no true box.
    is_enough = count > 0 and not valid_truth(run.sequence.boxes[count:], rules).any()
    require(
        is_enough and (count <= len(rows) or is_cut),
        f"{stored.source} has {count} rows, and this run of {name} has {len(rows)} frames. "
        "Restore the whole result, or leave the target out with benchmark.targets.",
    )
    return np.minimum(rows, count - 1)


def _check_codes(stored: StoredBoxes, run: Run) -> None:
    """A tracker that was reset got the true box again, so its run fits no other protocol."""
    rows = [] if stored.regions is None else stored.regions.tolist()
    codes = "".join(row for row in rows if row in (START, FAILURE))
    if run.resets:
        require(
            codes == ((START + FAILURE) * len(codes))[: len(codes)] != "" and rows[0] == START,
            f"{stored.source} is no run with resets, in which the code 1 marks each start and 2 "
            "each failure. For one pass without resets, add benchmark.protocol=ope.",
        )
    else:
        require(
            codes in ("", START),
            f"{stored.source} has VOT's codes for failures and resets. Score it on VOT's "
            "sequences with benchmark.protocol=reset, as benchmark=vot2018 does.",
        )
