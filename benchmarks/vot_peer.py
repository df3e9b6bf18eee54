"""Scores a run with vot-toolkit, in an environment that has that package.

PYTHON_WITH_VOT_TOOLKIT benchmarks/vot_peer.py RUN_FOLDER

The run is multi-start, with resets, or one pass with confidences. It must know its frames' size.
On Python 3.11, vot-toolkit 0.9.0 needs attributee 0.1.9.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
from vot.tracker import Tracker
from vot.workspace import Workspace

# Each protocol's experiment, and its analyses with our names for what they return.
PROTOCOLS = {
    "multistart": (
        "multistart",
        {
            "{type: multistart_eao_score, low: LEAST, high: BEYOND}": ["eao"],
            "{type: multistart_average_ar}": ["accuracy", "robustness"],
        },
    ),
    "reset": (
        "supervised",
        {
            "{type: supervised_eao_score, low: LEAST, high: MOST}": ["eao"],
            "{type: supervised_average_ar}": ["accuracy", "failures"],
        },
    ),
    "ope": (
        "unsupervised",
        {"{type: average_tpr}": ["tracking_precision", "tracking_recall", "f_score"]},
    ),
}


def write(path: Path, lines: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def rows(boxes: np.ndarray) -> list[str]:
    """VOT writes 0 for a frame without a box."""
    return ["0" if np.isnan(box).any() else ",".join(map(str, box)) for box in boxes]


def write_sequence(folder: Path, target: dict, boxes: np.ndarray) -> None:
    write(folder / "groundtruth.txt", target.get("regions") or rows(boxes))
    write(folder / "sequence", ["channels.color=%08d.jpg", "format=default", "fps=30"])
    PIL.Image.new("RGB", target["frame_size"]).save(folder / "00000001.jpg")
    for number in range(2, len(boxes) + 1):
        (folder / f"{number:08d}.jpg").symlink_to("00000001.jpg")
    anchors = np.zeros(len(boxes), int)
    for first, last in target["anchors"]:
        anchors[first] = np.sign(last - first)
    write(folder / "anchor.value", list(map(str, anchors)))


def write_results(folder: Path, run: Path, target: dict, protocol: str, origin: int) -> None:
    name = target["name"]
    files = sorted((run / "boxes" / name).glob("*.txt")) or [run / f"boxes/{name}.txt"]
    for at, file in enumerate(files):
        number = f"{target['anchors'][at][0]:08d}" if protocol == "multistart" else f"{at + 1:03d}"
        lines = file.read_text().splitlines()
        if origin:
            lines = rows(np.loadtxt(lines, delimiter=",") - [1, 1, 0, 0])
        write(folder / f"{name}_{number}.txt", ["1", *lines[1:]])
        if protocol == "ope":
            details = run / "details" / file.relative_to(run / "boxes").with_suffix(".npz")
            levels = np.load(details)["confidences"][1:]
            write(folder / f"{name}_{number}_confidence.value", ["", *map(str, levels)])


def write_workspace(run: Path, workspace: Path, protocol: str) -> None:
    stored = np.load(run / "benchmark.npz")
    header, frame = json.loads(stored["header"].item()), 0
    origin = header["rules"] in ("otb", "lasot")
    for target in header["sequences"]:
        name, frames = target["name"], slice(frame, frame := frame + target["frames"])
        write_sequence(workspace / "sequences" / name, target, stored["boxes"][frames])
        write_results(workspace / "results/ours/baseline" / name, run, target, protocol, origin)
    write(workspace / "sequences/list.txt", [one["name"] for one in header["sequences"]])
    (experiment, analyses), (least, most) = PROTOCOLS[protocol], header["eao_lengths"]
    listed = ", ".join(analyses)
    for word, length in {"LEAST": least, "MOST": most, "BEYOND": most + 1}.items():
        listed = listed.replace(word, str(length))
    repetitions = "" if protocol == "multistart" else "repetitions: 15, "
    settings = f"{{type: {experiment}, {repetitions}analyses: [{listed}]}}"
    write(workspace / "stack.yaml", ["title: Peer", f"experiments: {{baseline: {settings}}}"])
    write(workspace / "config.yaml", ["stack: stack.yaml", "registry: []"])


def main(run: Path) -> None:
    ours = json.loads((run / "metrics.json").read_text())
    ours |= ours["long_term"] or {}
    with tempfile.TemporaryDirectory() as scratch:
        write_workspace(run, Path(scratch), ours["protocol"])
        workspace = Workspace.load(scratch)
        (experiment,), sequences = workspace.stack.experiments.values(), list(workspace.dataset)
        trackers = [Tracker("ours", scratch, command="", protocol="trax")]
        names = PROTOCOLS[ours["protocol"]][1].values()
        for analysis, keys in zip(experiment.analyses, names, strict=True):
            found = analysis.run(experiment, trackers, sequences)[0, 0]
            for key, theirs in zip(keys, found, strict=False):
                print(f"{key}: ours {ours[key]:.9f}, vot-toolkit {theirs:.9f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
