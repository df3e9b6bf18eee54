"""The rest of the training set, as backgrounds, look-alikes and occluders for one target."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from sotlab.core.boxes import Floats, centres
from sotlab.core.frames import Image
from sotlab.core.pair_geometry import PairGeometry
from sotlab.data.collage import CORNERS, paste, random_blob
from sotlab.data.labelled_frames import FrameReader
from sotlab.data.training_data import TrainingData
from sotlab.methods.anchor_free.figures import Figure

# Data sets are mostly in the order of their classes, so a track's neighbours look like it.
_NEIGHBOURS = 8
_CLOSE_UP = 3


class Clutter:
    """Its methods name the target by its position in the data's tracks, and paint in place."""

    def __init__(self, data: TrainingData, geometry: PairGeometry) -> None:
        self.data = data
        closer = geometry._replace(exemplar_size=_CLOSE_UP * geometry.exemplar_size)
        self._frames, self._close_frames = (
            FrameReader(one, data.setting("reduced_decoding"), data.read)
            for one in (geometry, closer)
        )

    def other(self, target: int, rng: Generator) -> int | None:
        """Choose a track of another video or image, half the time a neighbour, if one turns up."""
        tracks = self.data.tracks
        near = (target + int(rng.integers(-_NEIGHBOURS, _NEIGHBOURS + 1))) % len(tracks)
        tries = [near] * (rng.random() < 0.5) + [self.data.random_index(rng) for _ in range(2)]
        return next((at for at in tries if tracks[at].video != tracks[target].video), None)

    def figure(self, at: int, rng: Generator, close_up: bool = False) -> Figure:
        """Read a track's object in a random frame. Without an outline, it gets a blob's."""
        track = self.data.tracks[at]
        index = int(rng.integers(len(track)))
        image, box = (self._close_frames if close_up else self._frames)(track, index)
        zoom = box[2] / track.boxes[index, 2]
        outline = [zoom * one.astype(np.float64) for one in track.outline]
        return Figure(image, box, outline or [random_blob(box, rng)])

    def scenery(self, target: int, rng: Generator) -> Image:
        other = self.other(target, rng)
        return self.figure(target if other is None else other, rng, close_up=True).image

    def add_look_alikes(
        self, search: Image, box: Floats, target: int, most: int, rng: Generator
    ) -> None:
        """Paint objects of about the target's size, and often of its colour, beside its box."""
        size, colour = math.sqrt(box[2:].prod()), cv2.mean(search[_region(box)])[:3]
        for _ in range(rng.integers(most + 1)):
            if (other := self.other(target, rng)) is None:
                continue
            angle, distance = rng.uniform(0, 2 * np.pi), rng.uniform(0.9, 1.8)
            way = np.array([np.cos(angle), np.sin(angle)]) * (box[2:] + size) / 2
            tint = np.array(colour) + rng.normal(0, 8, 3) if rng.random() < 0.5 else None
            place = centres(box) + distance * way, size * rng.uniform(0.7, 1.2)
            self.figure(other, rng).paste(search, *place, tint, rng)

    def occlude(self, search: Image, box: Floats, target: int, rng: Generator) -> float:
        """Paint an object or a scrap of an image over a box, and return the share that it hides."""
        if (other := self.other(target, rng)) is None:
            return 0
        figure = self.figure(other, rng)
        figure = figure.scrap(rng) if rng.random() < 0.5 else figure
        centre = centres(box) + box[2:] * rng.uniform(-0.7, 0.7, 2)
        size = math.sqrt(box[2:].prod()) * rng.uniform(0.5, 1.2)
        return float(cv2.mean(figure.paste(search, centre, size, None, rng)[_region(box)])[0])


def erased(search: Image, box: Floats, rng: Generator) -> Image:
    """Return a crop whose box shows the farthest part of the crop instead, with a soft edge."""
    half, feather = len(search) // 2, int(rng.integers(1, 8))
    outline = centres(box) - half + CORNERS * (box[2:] / 2 + feather)
    return paste(np.roll(search, half, axis=(0, 1)), search, outline, 2 * feather)


def _region(box: Floats) -> tuple[slice, slice]:
    left, top = np.maximum(box[:2], 0).astype(int)
    right, bottom = np.maximum(np.ceil(box[:2] + box[2:]), 0).astype(int)
    return np.s_[top:bottom, left:right]
