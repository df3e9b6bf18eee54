"""Scores a multi-start run with vot-toolkit, in an environment that has that package.

PYTHON_WITH_VOT_TOOLKIT benchmarks/vot_peer.py RUN_FOLDER

On Python 3.11, vot-toolkit 0.9.0 needs attributee 0.1.9.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from vot.tracker import Tracker
from vot.workspace import Workspace

STACK = """
title: Multi-start
experiments:
  baseline:
    type: multistart
    analyses:
      - {type: multistart_eao_score, low: 115, high: 755}
      - {type: multistart_average_ar}
"""


def write(path: Path, lines: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def rows(boxes: np.ndarray) -> list[str]:
    """VOT writes 0 for a frame without a box."""
    return ["0" if np.isnan(box).any() else ",".join(map(str, box)) for box in boxes]


def write_workspace(run: Path, workspace: Path) -> None:
    stored = np.load(run / "benchmark.npz")
    header, frame = json.loads(stored["header"].item()), 0
    origin = np.array([1, 1, 0, 0]) * (header["rules"] in ("otb", "lasot"))
    for target in header["sequences"]:
        name, frames = target["name"], slice(frame, frame + target["frames"])
        frame = frames.stop
        folder, anchors = workspace / "sequences" / name, np.zeros(target["frames"], int)
        write(folder / "groundtruth.txt", rows(stored["boxes"][frames]))
        write(folder / "sequence", ["channels.color=%08d.jpg", "format=default", "fps=30"])
        for number, file in enumerate(stored["files"][frames], start=1):
            (folder / f"{number:08d}.jpg").symlink_to(Path(target["folder"], file))
        files = sorted((run / "boxes" / name).glob("*.txt"))
        for (first, last), file in zip(target["anchors"], files, strict=True):
            anchors[first] = np.sign(last - first)
            result = workspace / "results/ours/baseline" / name / f"{name}_{first:08d}.txt"
            write(result, ["1", *rows(np.loadtxt(file, delimiter=",")[1:] - origin)])
        write(folder / "anchor.value", list(map(str, anchors)))
    write(workspace / "sequences/list.txt", [one["name"] for one in header["sequences"]])
    write(workspace / "stack.yaml", [STACK])
    write(workspace / "config.yaml", ["stack: stack.yaml", "registry: []"])


def main(run: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_workspace(run, Path(scratch))
        workspace = Workspace.load(scratch)
        (experiment,), sequences = workspace.stack.experiments.values(), list(workspace.dataset)
        trackers = [Tracker("ours", scratch, command="", protocol="trax")]
        eao, ar = (one.run(experiment, trackers, sequences)[0, 0] for one in experiment.analyses)
    ours = json.loads((run / "metrics.json").read_text())
    for key, theirs in (("eao", eao[0]), ("accuracy", ar[0]), ("robustness", ar[1])):
        print(f"{key}: ours {ours[key]:.9f}, vot-toolkit {theirs:.9f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
