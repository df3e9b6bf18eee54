"""Times whole commands as a user waits for them, in turns with an earlier release.

    python benchmarks/commands.py DAVIS_DIR OTB_DIR OTB100_DIR KCF_BOXES --baseline OTHER/bin/sotlab

OTB100_DIR needs only the ground truth of all 100 targets, and KCF_BOXES is a folder of results for
them. A cold run has empty caches, Numba's and Matplotlib's among them. Warm runs follow it, and
their median counts. The baseline runs only the commands that --compare names.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import cv2

from sotlab.core.frames import read_frame
from sotlab.media.footage import Frame
from sotlab.media.writing import writing_mp4

RATE = Fraction(30)
COMPARED = "kcf_deer kcf_sample score train evaluate track mistake late_mistake"


def commands(given: argparse.Namespace, clip: Path, long_clip: Path) -> dict[str, str]:
    """TRAINED stands for the folder of `train`. Names in _x10 have more input."""
    davis, sample, whole, boxes = map(shlex.quote, given.folders)
    otb, data = f"benchmark=otb benchmark.root={sample}", f"data=vid data.root={davis}"
    kcf, brief = f"task=evaluate tracker=kcf {otb}", "report.enabled=false"
    score = f"task=score results={boxes} benchmark.root={whole}"
    train = f"experiment=siamfc_cpu {data} {otb} trainer.max_epochs=1"
    track, weights = "task=track box=[830,10,260,175]", "checkpoint=TRAINED/checkpoints/best.ckpt"
    return {
        "kcf_deer": f"{kcf} benchmark.targets=[Deer] {brief}",
        "kcf_sample": kcf,
        "kcf_sample_x10": f"{kcf} benchmark.protocol=sre",
        "score_tenth": f"{score} benchmark=paper10",
        "score": f"{score} benchmark=otb100",
        "train": f"{train} data.pairs_per_epoch=3000",
        "train_x10": f"{train} data.pairs_per_epoch=30000",
        "evaluate": f"task=evaluate {weights} {otb} {brief}",
        "track": f"{track} video={clip}",
        "track_x10": f"{track} video={long_clip}",
        "mistake": f"{train} loss.hard_negatives=0",
        "late_mistake": f"{train} model.search_size=239",
        "anchor_free": f"task=evaluate tracker=anchor_free {otb} {brief}",
        "sweep": f"-m task=evaluate tracker=kcf seed=0,1,2 {otb} {brief} sweep.measure=benchmark",
        "report": "task=report runs=[TRAINED]",
        "check": f"task=check {data} {otb}",
        "export": f"task=export {weights} {data}",
    }


def write_clip(path: Path, otb: str, seconds: int) -> Path:
    """Write Deer at 1080p, forwards and backwards in turn."""
    frames = [read_frame(one) for one in sorted(Path(otb, "Deer/img").glob("*.jpg"))]
    large = [cv2.resize(one, (1920, 1080), interpolation=cv2.INTER_CUBIC) for one in frames]
    loop = large + large[::-1]
    with writing_mp4(path, Frame(loop[0], Fraction(0)), RATE) as write:
        for number in range(int(seconds * RATE)):
            write(Frame(loop[number % len(loop)], number / RATE))
    return path


def run(program: str, command: str, home: Path, name: str, caches: Path) -> tuple[float, float]:
    """Return the command's seconds, and its pairs or frames a second if it has any."""
    folder = Path(tempfile.mkdtemp(dir=home))
    # Both sides get the baseline's checkpoint, so that they do the same work.
    trained = min(home.parent.glob("*/train"), default="")
    words = shlex.split(f"{program} {command.replace('TRAINED', str(trained))}")
    variables = ("SOTLAB_CACHE_DIR", "NUMBA_CACHE_DIR", "MPLCONFIGDIR")
    environment = os.environ | {one: str(caches / one) for one in variables}
    began = time.perf_counter()
    finished = subprocess.run(
        [*words, f"output_dir={folder}"], env=environment, capture_output=True
    )
    seconds, pace = time.perf_counter() - began, 0.0
    if (finished.returncode != 0) != name.endswith("mistake"):
        sys.exit(f"{name} ended with status {finished.returncode}.\n{finished.stderr.decode()}")
    if name.startswith("train"):
        epochs = json.loads((folder / "epochs.json").read_text())["epochs"]
        pace = epochs[0]["train"]["train/pairs_per_second"]
    if name.startswith("track"):  # The config is written once the first frame has been tracked.
        start, end = ((folder / one).stat().st_mtime for one in ("config.yaml", "tracked.mp4"))
        pace = (len((folder / "boxes.txt").read_text().splitlines()) - 1) / (end - start)
    if not (home / name).exists():
        folder.rename(home / name)
    return seconds, pace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs=4)
    parser.add_argument("--baseline", help="the command that starts the earlier release")
    parser.add_argument("--compare", nargs="*", default=COMPARED.split())
    parser.add_argument("--only", nargs="*", help="names of commands, train before its users")
    parser.add_argument("--rounds", type=int, default=3, help="the number of warm runs")
    given = parser.parse_args()
    ours = shlex.quote(str(Path(sys.executable).with_name("sotlab")))
    print(
        "| Command | Side | Cold, s | Warm, s | Pairs or frames a second |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as place:
        scratch = Path(place)
        clips = (write_clip(scratch / f"{one}.mp4", given.folders[1], one) for one in (4, 40))
        known = commands(given, *clips)
        for name in given.only or known:
            sides = {"now": ours}
            sides |= {"before": given.baseline} if given.baseline and name in given.compare else {}
            times: dict[str, list[tuple[float, float]]] = {side: [] for side in sides}
            for _ in range(1 + given.rounds):
                for side, program in sides.items():
                    (home := scratch / side).mkdir(exist_ok=True)
                    times[side].append(run(program, known[name], home, name, home / f".{name}"))
            for side, (cold, *warm) in times.items():
                seconds, pace = map(statistics.median, zip(*warm or [cold], strict=True))
                cells = f"{cold[0]:.1f}", f"{seconds:.1f}" * bool(warm), f"{pace:.0f}" * bool(pace)
                print(f"| {name} | {side} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
