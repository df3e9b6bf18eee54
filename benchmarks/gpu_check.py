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
from sotlab.core.boxes import overlaps
from sotlab.core.sequence import Sequence
from sotlab.launch.gpu_probe import default_device

AIMS = {"training with loader": 5000, "evaluation": 59_000 / 30}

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


def agrees_with_the_cpu(_: Path, least_overlap: float, **choice: object) -> None:
    """Track the same frames on both devices, and compare the boxes."""
    video, found = _video(), []
    for device, runtime in (("cpu", "plain"), ("cuda", "tuned")):
        tracker = sotlab.load_tracker(device=device, runtime=runtime, **choice)
        tracker.init(video.frame(0), video.boxes[0])
        found.append(np.array([tracker.update(video.frame(at)).box for at in range(1, len(video))]))
    assert overlaps(*found).min() >= least_overlap, found


def checks() -> Iterator[tuple[str, Callable[[Path], None]]]:
    """Yield the checks that an emulated GPU can run too."""
    for method in METHODS:
        yield method, lambda folder, method=method: train(folder, method, *VARIANTS.get(method, ()))
    yield "particle-batched", lambda folder: train(folder, "particle")
    for tracker in ("anchor_free", "default"):
        yield f"{tracker}-agrees", partial(agrees_with_the_cpu, least_overlap=0.9, tracker=tracker)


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


def check_all(output: Path, timed_on: list[str]) -> bool:
    every = [*checks(), *hardware_checks()]
    for name, amounts in TIMINGS.items():
        settings = [*SPEED, *amounts, *(timed_on or GENERATED)]
        every.append((name, lambda folder, settings=settings: run(folder, *settings)))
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
    (output / "gpu-check.json").write_text(json.dumps({"checks": results, **speeds}, indent=2))
    for name, result in results.items():
        print(f"{name}: {'FAILED' if result['error'] else 'passed'} in {result['seconds']} s")
    for row in (one for one in speeds.get("speed", {}).get("rows", ()) if one["name"] in AIMS):
        tuned, plain = 1000 / row["tuned_ms"], 1000 / row["plain_ms"]
        print(
            f"{row['name']}: {tuned:,.0f} {row['unit']}s a second, and {plain:,.0f} on the plain "
            f"path. The aim on an H100 is {AIMS[row['name']]:,.0f}."
        )
    print(f"Output: {output}")
    return not any(result["error"] for result in results.values())


if __name__ == "__main__":
    if default_device().type != "cuda":
        sys.exit("There is no GPU that this PyTorch can use.")
    output = Path("outputs", f"gpu-check-{datetime.now():%Y-%m-%d-%H-%M-%S}").absolute()
    sys.exit(not check_all(output, sys.argv[1:]))
