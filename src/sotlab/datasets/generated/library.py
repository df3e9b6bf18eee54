"""Generated data sets, made on first use and then kept in the cache folder."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from sotlab.core.cache import ensure_folder
from sotlab.core.code_digests import code_digest
from sotlab.core.datasets import Benchmark, TrainingVideos
from sotlab.core.digests import text_digest
from sotlab.core.progress import progress
from sotlab.core.settings import Seed, checked
from sotlab.datasets.generated.layouts import write_otb_video, write_vid_video
from sotlab.datasets.generated.scene import TARGET, Scene, Shot
from sotlab.datasets.otb import read_otb
from sotlab.datasets.selection import Targets
from sotlab.datasets.vid import read_vid

Videos = Annotated[int, Field(ge=1, le=100_000)]
Frames = Annotated[int, Field(ge=2, le=100_000)]

# Each split has its own random stream, so no two can share a video.
_TRAIN, _VAL, _BENCHMARK = range(3)
# Neighbouring frames teach little, so training videos are time-lapses.
_TRAINING_TIME_STEP = 4.0
_CLEAR_VIEW = 0.9


@checked
def generated_videos(
    cache_dir: str,
    seed: Seed,
    videos: Videos,
    frames: Frames,
    val_videos: Videos,
    val_frames: Frames,
) -> TrainingVideos:
    def write(root: Path, index: int) -> None:
        if index < videos:
            shots = _film((seed, _TRAIN, index), frames, _TRAINING_TIME_STEP)
            write_vid_video(root, "train", f"scene-{index:05d}", shots)
        else:
            shots = _film((seed, _VAL, index - videos), val_frames)
            write_vid_video(root, "val", f"scene-{index - videos:05d}", shots)

    settings = (seed, videos, frames, val_videos, val_frames)
    return read_vid(_cached(cache_dir, "vid", settings, write, videos + val_videos), cache_dir)


@checked
def generated_benchmark(
    cache_dir: str,
    seed: Seed,
    videos: Videos,
    frames: Frames,
    targets: Targets = None,
) -> Benchmark:
    def write(root: Path, index: int) -> None:
        write_otb_video(root, f"Scene{index + 1:02d}", _film((seed, _BENCHMARK, index), frames))

    root = _cached(cache_dir, "benchmark", (seed, videos, frames), write, videos)
    sequences = read_otb(root, targets).targets
    return Benchmark("generated", f"generated videos ({len(sequences)})", sequences)


def _film(key: tuple[int, ...], frames: int, time_step: float = 1.0) -> Iterator[Shot]:
    """Yield the frames of a video that opens with its target in clear view."""
    rng = np.random.default_rng(key)
    scene, start = Scene(rng), 0.0
    while (first := scene.shoot(start)).visible[TARGET] < _CLEAR_VIEW:
        start += rng.uniform(20, 200)
    yield first
    for number in range(1, frames):
        yield scene.shoot(start + number * time_step)


def _cached(
    cache_dir: str,
    kind: str,
    settings: tuple[int, ...],
    write: Callable[[Path, int], None],
    videos: int,
) -> Path:
    """Return the folder for these settings and this generator's code, filling it if need be."""
    digest = text_digest([repr(settings), code_digest(__name__)])
    root = Path(cache_dir).expanduser() / "generated" / f"{kind}-{digest[:12]}"

    def fill(draft: Path) -> None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            written = pool.map(lambda index: write(draft, index), range(videos))
            list(progress("Generating videos", written, total=videos, unit="video"))

    ensure_folder(root, fill)
    return root
