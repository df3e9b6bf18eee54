"""A tracker's estimate, drawn on its frame."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from sotlab.core.boxes import Floats, touches_frame
from sotlab.core.frames import Image
from sotlab.core.tracker import Estimate

_CONFIDENCES = (0.2, 0.45, 0.7)
_COLOURS = np.array([(240, 50, 50), (255, 200, 0), (40, 220, 90)])
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_PIXELS_FOR_A_STROKE = 240


def annotated(image: Image, estimates: Mapping[str, Estimate]) -> Image:
    """Return a copy with each box, its name and its confidence, from red for low to green."""
    canvas = image.copy()
    for name, estimate in estimates.items():
        if touches_frame(estimate.box, image.shape[1::-1]):
            _draw_estimate(canvas, estimate, name)
    return canvas


def _draw_estimate(canvas: Image, estimate: Estimate, name: str) -> None:
    (box, confidence), frame = estimate, np.array(canvas.shape[1::-1])
    level = np.nan_to_num(confidence, nan=1)
    colour = [float(np.interp(level, _CONFIDENCES, channel)) for channel in _COLOURS.T]
    stroke = max(round(frame.min() / _PIXELS_FOR_A_STROKE), 1)
    draw_box(canvas, box, colour, stroke + 1)

    state = "absent" if estimate.absent else "" if np.isnan(confidence) else f"{confidence:.2f}"
    text, size = ": ".join(filter(None, (name, state))), 0.4 * stroke
    if not text:
        return
    (width, height), _ = cv2.getTextSize(text, _FONT, size, stroke)
    label = np.array([width, height]) + 4 * stroke
    room = np.maximum(frame - label, 0)
    left, top = np.clip(box[:2].round() - (0, label[1]), 0, room).astype(int).tolist()
    canvas[top : top + label[1], left : left + label[0]] = colour
    start = (left + 2 * stroke, top + 2 * stroke + height)
    cv2.putText(canvas, text, start, _FONT, size, (0, 0, 0), stroke, cv2.LINE_AA)


def draw_box(canvas: Image, box: Floats, colour: Sequence[float], stroke: int) -> None:
    frame = np.array(canvas.shape[1::-1])
    if touches_frame(box, frame):
        corners = np.clip([box[:2], box[:2] + box[2:]], -frame, 2 * frame).round().astype(int)
        cv2.rectangle(canvas, corners[0].tolist(), corners[1].tolist(), colour, stroke)
