"""Checks every CUDA path on this machine's GPU, and times it beside the plain path.

    python -m benchmarks.gpu_check [data=vid data.root=DIR benchmark=otb100 benchmark.root=DIR]

The checks use generated videos, and download nothing. The settings are for the timings, whose
videos are generated too by default. It writes gpu-check.json into a new folder under outputs.
"""

import json
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

import sotlab
from sotlab.cli import main
from sotlab.config.benchmarks import open_benchmark
from sotlab.config.job import Job
from sotlab.core.boxes import box_around, centres, overlaps
from sotlab.core.sequence import Sequence
from sotlab.data.device_colours import DRAWS, DeviceColours
from sotlab.evaluation.protocols import one_pass
from sotlab.launch.gpu_probe import default_device
from sotlab.speed import timings

AIMS = {"training with loader": 5000, "whole benchmark": 59_000 / 30}

QUIET = ["wandb.mode=disabled", "report.enabled=false"]
VIDEOS = ["benchmark.videos=2", "benchmark.frames=4"]
TRAINING = [
    *("data.videos=3", "data.frames=4", "data.val_videos=1", "data.val_frames=3"),
    *("data.val_starts=1", "data.pairs_per_epoch=8", "data.batch_size=4", "data.workers=0"),
    *("trainer.max_epochs=1", "trainer.enable_progress_bar=false"),
]
SLIM = ["backbone.width=8", "backbone.channels=8"]
BOXES = ["backbone.pretrained=false", "network.width=8"]
VAE = ["vae.steps=2", "vae.width=2", "vae.hidden=8", "vae.batch_size=2"]
METHODS = {
    "siamfc": SLIM,
    "cfnet": SLIM,
    "particle": [
        *("tracker.particles=10", "tracker.negatives=10", "tracker.first_steps=1"),
        *("tracker.steps=1", "tracker.fallback_steps=1", "tracker.candidates=particles"),
    ],
    "anchor_free": [*BOXES, "backbone.model=test_resnet", "backbone.channels=8"],
    "one_stream": [*BOXES, "backbone.model=test_vit", "backbone.depth=1"],
}
VARIANTS = {
    "siamfc": ["loss=triplet", "augment.ratio=1", *VAE, "augment.on_device=true"],
    "cfnet": ["tracker.scale_search=fast", "runtime=plain"],
    "particle": ["tracker.whole_network=true"],
}
SPEED = [
    "task=speed",
    "experiment=siamfc_gpu",
    "trainer=gpu",
    "data.max_videos=50",
    "speed.rounds=1",
]
GENERATED = ["benchmark.videos=32", "benchmark.frames=200", "data.videos=50"]
OTHERS = Job.of_command(["task=speed"]).config["speed"]["others"]
TIMINGS = {
    "speed": [
        *("speed.targets=32", "speed.frames=200", "speed.steps=100"),
        *(f"speed.others.{name}=null" for name in OTHERS),
    ],
    "speed-of-all-trackers": ["speed.targets=2", "speed.frames=30", "speed.steps=1"],
}


def run(folder: Path, *settings: str) -> None:
    with patch.object(sys, "argv", ["sotlab", *settings, f"output_dir={folder}"]):
        main()


def train(folder: Path, method: str, *settings: str) -> None:
    """Train and track, and check that the GPU did it."""
    run(folder, f"method={method}", *TRAINING, *VIDEOS, *QUIET, *METHODS[method], *settings)
    assert json.loads((folder / "run.json").read_text())["accelerator"] == "cuda"


def follow(device: str, together: bool, **choice: object) -> np.ndarray:
    """Track three runs of different sizes for two frames, in float32."""
    tracker, video = sotlab.load_tracker(device=device, runtime="plain", **choice), _video()
    assert isinstance(tracker, sotlab.BatchTracker)
    starts = [box_around(centres(video.boxes[0]), zoom * video.boxes[0, 2:]) for zoom in (1, 2, 4)]
    states, boxes = [tracker.start(video.frame(0), box) for box in starts], []
    for image in map(video.frame, (1, 2)):
        for batch in [states] if together else ([state] for state in states):
            boxes += [one.box for one in tracker.advance(batch, [image] * len(batch))]
    return np.array(boxes)


def agrees_with_the_cpu(**choice: object) -> None:
    """Compare a batch on the GPU with single runs on the CPU. Rounding may tip one close call."""
    with torch.backends.cudnn.flags(enabled=False):  # It would round to TF32.
        agreement = overlaps(follow("cuda", True, **choice), follow("cpu", False, **choice))
    assert (agreement > 0.9).sum() >= len(agreement) - 2, agreement


def trains_and_agrees(folder: Path, method: str, settings: list[str]) -> None:
    train(folder, method, *settings)
    agrees_with_the_cpu(checkpoint=folder / "checkpoints/best.ckpt")


def colours_agree(_: Path) -> None:
    crops, draws = torch.from_numpy(_video().frame(0)[:64, :64].copy()), np.random.default_rng(0)
    batch, numbers = crops.expand(16, -1, -1, -1).contiguous(), draws.random((16, DRAWS))
    found = [DeviceColours(*[0.5] * 5)(one, one, numbers)[1].cpu() for one in (batch, batch.cuda())]
    assert (found[0].int() - found[1]).abs().max() <= 2


def checks() -> Iterator[tuple[str, Callable[[Path], None]]]:
    """Yield the checks that an emulated GPU can run too."""
    for method in METHODS:
        yield method, partial(trains_and_agrees, method=method, settings=VARIANTS.get(method, []))
    yield "particle-batched", partial(trains_and_agrees, method="particle", settings=[])
    for tracker in ("anchor_free", "default"):
        yield f"shipped-{tracker}", lambda _, tracker=tracker: agrees_with_the_cpu(tracker=tracker)
    yield "colours", colours_agree


def hardware_checks() -> Iterator[tuple[str, Callable[[Path], None]]]:
    """Yield those that need the driver: cuDNN, pinned memory, Triton and NCCL."""
    variants = {
        "workers": ["data.workers=2"],
        "float16": ["runtime.precision=16-mixed"],
        "compile": ["runtime.compile=true"],
    }
    if torch.cuda.device_count() > 1:
        variants |= {"two-ranks": ["trainer.devices=2"], "second-gpu": ["trainer.devices=[1]"]}
    for name, settings in variants.items():
        yield name, lambda folder, settings=settings: train(folder, "siamfc", *settings)
    yield "export", _export_and_track
    yield (
        "sweep",
        lambda folder: run(
            folder, "-m", "task=evaluate", "tracker=anchor_free,default", *VIDEOS, *QUIET
        ),
    )


def _video() -> Sequence:
    return open_benchmark(Job.of_command(VIDEOS)).benchmark.targets[0]


def _export_and_track(folder: Path) -> None:
    run(
        folder / "export", "task=export", f"checkpoint={folder.parent}/siamfc/checkpoints/best.ckpt"
    )
    frames = _video().folder
    for name in ("model.onnx", "model.safetensors"):
        weights = f"checkpoint={folder / 'export' / name}"
        run(folder / name, "task=track", weights, f"video={frames}", "box=[40,40,30,30]")


def time_whole_benchmark(folder: Path, settings: list[str]) -> None:
    """Time all of it, since its longest videos end with the batch nearly empty."""
    job = Job.of_command(["experiment=siamfc_gpu", "trainer=gpu", *settings])
    runs = one_pass(open_benchmark(job).benchmark.targets)
    (seconds,), frames = timings.evaluation(job, runs), sum(len(run.sequence) for run in runs)
    row = {"name": "whole benchmark", "unit": "frame", "frames": frames, "tuned_ms": 1000 * seconds}
    folder.mkdir(parents=True)
    (folder / "speed.json").write_text(json.dumps({"rows": [row]}))


def check_all(output: Path, timed_on: list[str]) -> bool:
    every = [*checks(), *hardware_checks()]
    for name, amounts in TIMINGS.items():
        settings = [*SPEED, *amounts, *(timed_on or GENERATED)]
        every.append((name, lambda folder, settings=settings: run(folder, *settings)))
    every.append(("whole-benchmark", partial(time_whole_benchmark, settings=timed_on or GENERATED)))
    results = {}
    for name, check in every:
        began, error = time.perf_counter(), None
        try:
            check(output / name)
        except (Exception, SystemExit):
            error = traceback.format_exc()
            print(error, file=sys.stderr)
        results[name] = {"seconds": round(time.perf_counter() - began, 1), "error": error}
    speeds = {
        file.parent.name: json.loads(file.read_text()) for file in output.glob("*/speed.json")
    }
    output.mkdir(parents=True, exist_ok=True)
    (output / "gpu-check.json").write_text(
        json.dumps({"format_version": 1, "checks": results, **speeds}, indent=2)
    )
    for name, result in results.items():
        print(f"{name}: {'FAILED' if result['error'] else 'passed'} in {result['seconds']} s")
    for row in (
        row for key in ("speed", "whole-benchmark") for row in speeds.get(key, {}).get("rows", ())
    ):
        plain = (
            f", and {1000 / row['plain_ms']:,.0f} on the plain path" if "plain_ms" in row else ""
        )
        aim = f" The aim on an H100 is {AIMS[row['name']]:,.0f}." if row["name"] in AIMS else ""
        print(f"{row['name']}: {1000 / row['tuned_ms']:,.0f} {row['unit']}s a second{plain}.{aim}")
    print(f"Output: {output}")
    return not any(result["error"] for result in results.values())


if __name__ == "__main__":
    if default_device().type != "cuda":
        sys.exit("There is no GPU that this PyTorch can use.")
    output = Path("outputs", f"gpu-check-{datetime.now():%Y-%m-%d-%H-%M-%S}").absolute()
    sys.exit(not check_all(output, sys.argv[1:]))
