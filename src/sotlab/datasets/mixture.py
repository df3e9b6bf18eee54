"""Several training sets as one."""

from collections.abc import Mapping
from dataclasses import replace

from sotlab.core.datasets import TrainingVideos
from sotlab.core.sequence import Sequence


def mix(sources: Mapping[str, TrainingVideos], weights: Mapping[str, float]) -> TrainingVideos:
    """Join the sources. A source's share of the samples follows its weight, and not its size."""

    def marked(split: str) -> list[Sequence]:
        return [
            replace(track, name=f"{name}/{track.name}", source=name)
            for name, videos in sources.items()
            for track in getattr(videos, split)
        ]

    return TrainingVideos(
        train=[track for track in marked("train") if weights[track.source]],
        val=marked("val"),
        masked_frames=sum(videos.masked_frames for videos in sources.values()),
        dropped_tracks=sum(videos.dropped_tracks for videos in sources.values()),
        weights=weights,
    )
