"""Single-object tracking experiments on PyTorch Lightning and Hydra.

This is the interface for plug-ins. docs/extending.md describes it.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from sotlab.core.crops import Window, crop
from sotlab.core.datasets import Benchmark, Rules, TrainingVideos
from sotlab.core.errors import SotlabError
from sotlab.core.frames import read_frame
from sotlab.core.sequence import Sequence
from sotlab.core.tracker import BatchTracker, Estimate, Response, Search, Tracker

if TYPE_CHECKING:
    from sotlab.config.loading import load_tracker
    from sotlab.core.pair_geometry import Pair, PairBatch, PairGeometry
    from sotlab.data.augmentation import Augmentation
    from sotlab.data.pairs import PairSampler
    from sotlab.data.sampler import Sampler
    from sotlab.data.training_data import TrainingData
    from sotlab.datasets.tracks import hold_out
    from sotlab.runtime.box_network import BoxNetwork, Prediction
    from sotlab.training.module import TrackingModule

__all__ = [
    "Augmentation",
    "BatchTracker",
    "Benchmark",
    "BoxNetwork",
    "Estimate",
    "Pair",
    "PairBatch",
    "PairGeometry",
    "PairSampler",
    "Prediction",
    "Response",
    "Rules",
    "Sampler",
    "Search",
    "Sequence",
    "SotlabError",
    "Tracker",
    "TrackingModule",
    "TrainingData",
    "TrainingVideos",
    "Window",
    "crop",
    "hold_out",
    "load_tracker",
    "read_frame",
]

# Otherwise importing albumentations, here or in a plug-in, asks a server for its newest version.
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

# These are imported on first use, so that the command line starts without PyTorch.
_LAZY = {
    "load_tracker": "config.loading",
    "hold_out": "datasets.tracks",
    "Augmentation": "data.augmentation",
    **dict.fromkeys(("Pair", "PairBatch", "PairGeometry"), "core.pair_geometry"),
    "PairSampler": "data.pairs",
    "Sampler": "data.sampler",
    "TrainingData": "data.training_data",
    **dict.fromkeys(("BoxNetwork", "Prediction"), "runtime.box_network"),
    "TrackingModule": "training.module",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
