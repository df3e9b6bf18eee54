"""Reads the training videos of LaSOT (Fan et al., 2019), in the layout of its archives."""

from pathlib import Path

from sotlab.core.box_files import read_boxes
from sotlab.core.datasets import TrainingVideos
from sotlab.core.errors import require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frame_files import frames_folder
from sotlab.core.sequence import Sequence
from sotlab.core.settings import configured
from sotlab.datasets.folders import child, existing_folder, find_marked
from sotlab.datasets.index import Video, index
from sotlab.datasets.labels import frames_in, ground_truth_of, join, mask_flagged
from sotlab.datasets.selection import by_name, keep_listed, listed_names
from sotlab.datasets.target_tables import target_table
from sotlab.datasets.tracks import HeldOutShare, hold_out

_LAYOUT = (
    "<category>/<category>-1/img/00000001.jpg, groundtruth.txt, full_occlusion.txt and "
    "out_of_view.txt"
)


@configured("data/lasot")
def read_lasot_videos(
    root: str | Path,
    held_out: HeldOutShare,
    cache_dir: str | None = None,
    findings: Findings = STRICT,
) -> TrainingVideos:
    """Read all videos but those of the test set and of its extension."""
    folder = existing_folder(root, "data.root")
    marked = find_marked(folder, lambda name: name in ("img", "groundtruth.txt"), depth=2)
    require(bool(marked), f"data.root={folder} has no LaSOT video. It must hold {_LAYOUT}.")
    found = keep_listed(by_name(marked, findings), child(folder, "training_set.txt"), findings)
    test_list = child(folder, "testing_set.txt")
    tested = listed_names(test_list) if test_list.is_file() else set(target_table("lasot"))
    tested |= set(target_table("lasot_ext"))
    videos = [
        Video(name, video, frames_folder(video))
        for name, video in found.items()
        if name.lower() not in tested
    ]
    require(
        bool(videos),
        f"data.root={folder} has only videos of LaSOT's test set, which are never trained on. "
        "Add the training videos.",
    )
    tracks = index(folder, videos, _read_video, cache_dir, findings)
    return hold_out(tracks, held_out, folder, findings)


def _read_video(video: Video, findings: Findings) -> list[Sequence]:
    ground_truth = ground_truth_of(video.labels)
    frames = frames_in(video.frames)
    boxes = read_boxes(ground_truth, findings=findings, frames=frames)
    for file in ("full_occlusion.txt", "out_of_view.txt"):
        mask_flagged(boxes, video.labels, file, findings)
    return [join(video.name, video.frames, frames, boxes, ground_truth, findings)]
