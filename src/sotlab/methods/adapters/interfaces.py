"""Recognises the interface of a class that does not derive from `Tracker`, and translates it."""

import copy
import math
from typing import Any

import cv2
import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from sotlab.core.errors import SotlabError, require
from sotlab.core.frames import Image
from sotlab.core.signatures import signature_of
from sotlab.core.tracker import (
    Estimate,
    Response,
    Search,
    Tracker,
    checked_first_box,
    checked_image,
)
from sotlab.methods.adapters.opencv import OpenCVTracker

INTERFACES = """A tracker needs one of these interfaces, with boxes as x, y, w, h in pixels:
  sotlab's      init(image, box), and update(image) returns (box, confidence); RGB arrays
  got10k's      init(image, box), update(image) returns box, and is_deterministic; PIL images
  pytracking's  initialize(image, info), and track(image, info) returns {"target_bbox": box}
  OpenCV's      a cv2.Tracker itself"""


def adapted(tracker: object) -> Tracker:
    def has(*names: str) -> bool:
        return all(hasattr(tracker, name) for name in names)

    if isinstance(tracker, Tracker):
        return tracker
    if isinstance(tracker, cv2.Tracker):
        return OpenCVTracker(lambda: tracker)
    if has("init", "update"):
        is_got10k = has("is_deterministic") or any(
            base.__module__.startswith("got10k.") for base in type(tracker).__mro__
        )
        return Got10kAdapter(tracker) if is_got10k else _Alike(tracker)
    if has("initialize", "track"):
        return PytrackingAdapter(tracker)
    raise SotlabError(f"tracker._target_ gives a {type(tracker).__name__}. {INTERFACES}")


class _Adapter(Tracker):
    def __init__(self, tracker: Any) -> None:
        self.tracker = tracker

    def _call(self, method: str, *arguments: object) -> Any:
        function = getattr(self.tracker, method)
        require(_accepts(function, *arguments), self._misfit(f"{method} takes other arguments"))
        return function(*arguments)

    def _estimate(self, box: Any, confidence: Any = None) -> Estimate:
        """Either may be a tensor. A tracker without a confidence gets NaN."""
        try:
            values = np.array(box.tolist() if hasattr(box, "tolist") else list(map(float, box)))
            level = math.nan if confidence is None else float(confidence)
            return Estimate(values.astype(np.float64).reshape(4), level)
        except (TypeError, ValueError) as error:
            raise SotlabError(self._misfit(f"it gave {box!r:.60} as its box")) from error

    def _misfit(self, cause: str) -> str:
        return f"{type(self.tracker).__name__} does not fit: {cause}. {INTERFACES}"


class Got10kAdapter(_Adapter):
    def init(self, image: Image, box: ArrayLike) -> None:
        start = checked_first_box(box, checked_image(image))
        self._call("init", PIL.Image.fromarray(image), start)

    def update(self, image: Image) -> Estimate:
        return self._estimate(self._call("update", PIL.Image.fromarray(checked_image(image))))


class PytrackingAdapter(_Adapter):
    """The interface that STARK, OSTrack and many others have inherited from pytracking."""

    def __init__(self, tracker: Any) -> None:
        super().__init__(tracker)
        self._unused = tracker
        self._previous: dict[str, Any] = {}

    def init(self, image: Image, box: ArrayLike) -> None:
        start = checked_first_box(box, checked_image(image)).tolist()
        # That toolkit builds a tracker for each run. A copy spares loading its network again.
        self.tracker = copy.copy(self._unused)
        for name, value in vars(self.tracker).items():
            if isinstance(value, list | dict | set):
                setattr(self.tracker, name, copy.copy(value))
        given = self._call("initialize", image, {"init_bbox": list(start)})
        self._previous = {"target_bbox": start} | (given if isinstance(given, dict) else {})

    def update(self, image: Image) -> Estimate:
        arguments = checked_image(image), {"previous_output": self._previous}
        found = self._call("track", *arguments[: 1 + _accepts(self.tracker.track, *arguments)])
        require(
            isinstance(found, dict) and "target_bbox" in found,
            self._misfit("track returned no target_bbox"),
        )
        self._previous = found
        return self._estimate(found["target_bbox"], found.get("object_presence_score"))


class _Alike(_Adapter):
    """A class with sotlab's two methods, whose `update` may also return the box alone."""

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("tracker"), name)

    def init(self, image: Image, box: ArrayLike) -> None:
        try:
            self._call("init", image, box)
        except AttributeError as error:
            if error.obj is not image:
                raise
            raise SotlabError(self._misfit(f"an array has no {error.name}")) from error

    def update(self, image: Image) -> Estimate:
        found = self._call("update", image)
        is_pair = isinstance(found, tuple | list) and len(found) == 2
        return self._estimate(*found) if is_pair else self._estimate(found)

    def inspect_response(self) -> Response | None:
        return getattr(self.tracker, "inspect_response", lambda: None)()

    def inspect_search(self) -> Search | None:
        return getattr(self.tracker, "inspect_search", lambda: None)()


def _accepts(function: Any, *arguments: object) -> bool:
    try:
        signature_of(function).bind(*arguments)
    except TypeError:
        return False
    except ValueError:  # A compiled function may have no signature.
        return True
    return True
