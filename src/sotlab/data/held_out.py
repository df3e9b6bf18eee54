"""Which videos a run learns from, and the clips of held-out ones that choose best.ckpt."""

from dataclasses import replace

import numpy as np
from pydantic import InstanceOf, PositiveInt

from sotlab.core.datasets import HELD_OUT, Benchmark, Rules, TrainingVideos
from sotlab.core.errors import require
from sotlab.core.findings import STRICT
from sotlab.core.sequence import Sequence
from sotlab.core.settings import checked
from sotlab.data.settings import ClipLength, DataSettings
from sotlab.datasets.integrity import require_later_box
from sotlab.datasets.selection import Targets, select_targets
from sotlab.datasets.stills import PannedStill
from sotlab.evaluation.anchors import with_anchors


def draw_videos(tracks: list[Sequence], count: int | None, seed: int) -> list[Sequence]:
    """Keep `count` random videos of each source. A larger count keeps those of a smaller one."""
    chosen = set()
    for source in {track.source for track in tracks}:
        videos = sorted({track.video for track in tracks if track.source == source})
        order = np.random.default_rng(seed).permutation(len(videos))
        chosen |= {(source, videos[at]) for at in order[:count]}
    return [track for track in tracks if (track.source, track.video) in chosen]


def held_out_tracks(videos: TrainingVideos, settings: DataSettings) -> list[Sequence]:
    """Make a fixed draw, so that all seeds are judged alike. Stills serve if no video can."""
    require(
        bool(videos.val), "The data has no held-out track. Give its TrainingVideos some as val."
    )
    moving = [track for track in videos.val if not track.is_still]
    tracks = draw_videos(moving or videos.val, settings.max_val_videos, seed=0)
    return tracks if moving else list(map(PannedStill.of, tracks))


def held_out_benchmark(tracks: list[Sequence], max_frames: int | None, starts: int) -> Benchmark:
    """Give each track anchors for `starts` multi-start runs forwards, and as many backwards.

    With one run a track, a few short videos rank epochs by which of them lost a target by chance.
    """
    clips = [
        # The tracks of two data sets in a mixture may have one name.
        replace(track.longest_stretch()[:max_frames], name=f"{track.name} ({number})")
        for number, track in enumerate(tracks, start=1)
    ]
    for clip in clips:
        require_later_box(clip, STRICT)
    return with_anchors(
        Benchmark(HELD_OUT, "held-out training videos", clips, Rules.PLAIN), 2 * starts
    )


@checked
def tuning_benchmark(
    videos: InstanceOf[TrainingVideos],
    max_videos: PositiveInt | None,
    max_frames: ClipLength | None,
    targets: Targets,
) -> Benchmark:
    """Make benchmark=held_out. Each track is one target, since intervals need independent ones."""
    moving = [track for track in videos.val if not track.is_still]
    require(bool(moving), "benchmark=held_out needs videos, and the data has still images only.")
    clips = {
        track.name.replace("/", "-").replace("#", "-"): track.longest_stretch()[:max_frames]
        for track in draw_videos(moving, max_videos, seed=0)
    }
    names = select_targets(targets, list(clips), "benchmark=held_out")
    sequences = [replace(clips[name], name=name) for name in names]
    return Benchmark(HELD_OUT, f"held-out training videos ({len(names)})", sequences, Rules.PLAIN)
