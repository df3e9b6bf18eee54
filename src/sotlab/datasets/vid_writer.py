"""Writing frames and boxes in the VID layout."""

from collections.abc import Mapping
from pathlib import Path

from sotlab.core.boxes import Floats


def write_vid_frame(
    root: Path, video: str, number: int, jpeg: bytes, boxes: Mapping[int, Floats]
) -> None:
    """Write a frame and its whole-pixel boxes by track. `video` includes its split: val/bus."""
    images, annotations = (root / kind / "VID" / video for kind in ("Data", "Annotations"))
    for folder in (images, annotations):
        folder.mkdir(parents=True, exist_ok=True)
    (images / f"{number:06d}.JPEG").write_bytes(jpeg)
    objects = "".join(_object(track, box) for track, box in boxes.items())
    (annotations / f"{number:06d}.xml").write_text(f"<annotation>\n{objects}</annotation>\n")


def _object(track: int, box: Floats) -> str:
    x, y, w, h = box.astype(int)
    return (
        f"<object><trackid>{track}</trackid><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
        f"<xmax>{x + w - 1}</xmax><ymax>{y + h - 1}</ymax></bndbox></object>\n"
    )
