"""A tracker's estimate, drawn on its frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from sotlab.core.boxes import Floats, touches_frame
from sotlab.core.frames import Image
from sotlab.core.tracker import Estimate

_CONFIDENCES = (0.2, 0.45, 0.7)
_COLOURS = np.array([(240, 50, 50), (255, 200, 0), (40, 220, 90)])
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_PIXELS_FOR_A_STROKE = 240


def annotated(image: Image, estimate: Estimate) -> Image:
    """Return a copy with the box and its confidence drawn, from red for low to green for high."""
    canvas, (box, confidence) = image.copy(), estimate
    frame = np.array(image.shape[1::-1])
    if not touches_frame(box, frame):
        return canvas
    level = np.nan_to_num(confidence, nan=1)
    colour = [float(np.interp(level, _CONFIDENCES, channel)) for channel in _COLOURS.T]
    stroke = max(round(frame.min() / _PIXELS_FOR_A_STROKE), 1)
    draw_box(canvas, box, colour, stroke + 1)

    text, size = "absent" if estimate.absent else f"{confidence:.2f}", 0.4 * stroke
    (width, height), _ = cv2.getTextSize(text, _FONT, size, stroke)
    label = np.array([width, height]) + 4 * stroke
    room = np.maximum(frame - label, 0)
    left, top = np.clip(box[:2].round() - (0, label[1]), 0, room).astype(int).tolist()
    canvas[top : top + label[1], left : left + label[0]] = colour
    start = (left + 2 * stroke, top + 2 * stroke + height)
    cv2.putText(canvas, text, start, _FONT, size, (0, 0, 0), stroke, cv2.LINE_AA)
    return canvas


def draw_box(canvas: Image, box: Floats, colour: Sequence[float], stroke: int) -> None:
    frame = np.array(canvas.shape[1::-1])
    if touches_frame(box, frame):
        corners = np.clip([box[:2], box[:2] + box[2:]], -frame, 2 * frame).round().astype(int)
        cv2.rectangle(canvas, corners[0].tolist(), corners[1].tolist(), colour, stroke)
