"""Which videos a run learns from, and the runs on held-out ones that choose best.ckpt."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field, InstanceOf, PositiveInt

from sotlab.core.datasets import Benchmark, Rules, TrainingVideos
from sotlab.core.findings import STRICT
from sotlab.core.sequence import Sequence
from sotlab.core.settings import checked
from sotlab.datasets.integrity import require_later_box
from sotlab.datasets.selection import Targets, select_targets

ClipLength = Annotated[int, Field(ge=2)]


def draw_videos(tracks: list[Sequence], count: int | None, seed: int) -> list[Sequence]:
    """All tracks of `count` random videos. A larger count keeps the videos of a smaller one."""
    videos = sorted({track.folder for track in tracks})
    chosen = {videos[i] for i in np.random.default_rng(seed).permutation(len(videos))[:count]}
    return [track for track in tracks if track.folder in chosen]


def held_out_benchmark(tracks: list[Sequence], max_frames: int | None, starts: int) -> Benchmark:
    """Each track forwards and backwards, from evenly spaced starts.

    With one run a track, a few short videos rank epochs by which of them lost a target by chance.
    """
    clips = []
    for track in tracks:
        stretch = track.longest_stretch()[:max_frames]
        require_later_box(stretch, STRICT)
        for direction, way in (("+", stretch), ("-", stretch[::-1])):
            for first in sorted({start * (len(way) - 1) // starts for start in range(starts)}):
                name = f"{track.name}@{way.frame_numbers[first]}{direction}"
                clips.append(replace(way[first:], name=name))
    return Benchmark("val", "held-out training videos", clips, Rules.PLAIN)


@checked
def tuning_benchmark(
    videos: InstanceOf[TrainingVideos],
    max_videos: PositiveInt | None,
    max_frames: ClipLength | None,
    targets: Targets = None,
) -> Benchmark:
    """benchmark=held_out: one target a track, since intervals take targets to be independent."""
    clips = {
        track.name.replace("/", "-").replace("#", "-"): track.longest_stretch()[:max_frames]
        for track in draw_videos(videos.val, max_videos, seed=0)
    }
    names = select_targets(targets, list(clips), "benchmark=held_out")
    sequences = [replace(clips[name], name=name) for name in names]
    return Benchmark("val", f"held-out training videos ({len(names)})", sequences, Rules.PLAIN)
