"""What each of our trackers promises. A new file in conf/tracker is held to it at once."""

import numpy as np
import pytest
import torch

import sotlab
from sotlab.backbones.alexnet import Slim
from sotlab.config.job import Job
from sotlab.config.trackers import TrackerFactory
from sotlab.core.boxes import centre_errors, centres
from sotlab.methods.anchor_free.shipped import shipped_network
from sotlab.methods.cfnet.network import CFNet
from sotlab.methods.particle.network import FusionNetwork
from sotlab.methods.siamfc.network import SiamFC
from sotlab.runtime.machine import CPU
from tests.support import REPOSITORY, smooth_noise

# Other people's trackers make their own promises.
FILES = (REPOSITORY / "conf/tracker").glob("*.yaml")
NAMES = sorted(file.stem for file in FILES if ".adapters." not in file.read_text())
NETWORKS = {
    "siamfc": lambda: SiamFC(Slim(16, 16), 63, 127),
    "cfnet": lambda: CFNet(Slim(16, 16), 63, 127, margin=16),
    "particle": FusionNetwork,
    # An untrained box head follows nothing. These two trackers take any network that has one.
    **dict.fromkeys(["anchor_free", "one_stream"], shipped_network),
}
QUICK = {
    "default": {"crop_size": 112},
    "particle": {"particles": 100, "negatives": 60, "first_steps": 30, "seed": 0},
    "srdcf": {"cells": 32, "scales": 3, "first_iterations": 30},
}
BOX = np.array([60.0, 40.0, 36.0, 30.0])
BLANK = np.full((120, 160, 3), 90, np.uint8)


@pytest.fixture(scope="module", params=NAMES)
def tracker(request):
    """Mostly with random weights: the promises hold however well a tracker sees."""
    torch.manual_seed(0)
    name = request.param
    settings = [f"++tracker.{key}={value}" for key, value in QUICK.get(name, {}).items()]
    network = NETWORKS[name]() if name in NETWORKS else None
    return TrackerFactory(Job.of_command([f"tracker={name}", *settings]), CPU)(network).tracker


def video(frames=4, seed=0):
    """A patch of texture that moves 2 pixels right a frame, before a dull background."""
    images = [smooth_noise(seed) // 8 + 60 for _ in range(frames)]
    for number, image in enumerate(images):
        image[40:70, 60 + 2 * number : 96 + 2 * number] = smooth_noise(seed + 1, (30, 36))
    return images


def follow(tracker, images, box):
    """The boxes and confidences, each of which must be a usable one."""
    tracker.init(images[0], box)
    estimates = [tracker.update(image) for image in images[1:]]
    for (found, confidence), image in zip(estimates, images[1:], strict=True):
        assert found.shape == (4,)
        assert (
            (centres(found) > -1e-6) & (centres(found) < np.add(image.shape[1::-1], 1e-6))
        ).all()
        assert (
            (found[2:] > 0.19 * np.array(box[2:])) & (found[2:] < 5.1 * np.array(box[2:]))
        ).all()
        assert isinstance(confidence, float)
        assert 0 <= confidence <= 1
    return np.array([[*found, confidence] for found, confidence in estimates])


def miss(found, travelled):
    return centre_errors(found[-1, :4], BOX + np.array([travelled, 0, 0, 0]))


@pytest.mark.parametrize("grey", [False, True])
def test_it_follows_a_plain_target_in_colour_and_in_grey(tracker, grey):
    images = [np.dstack([image[..., 0]] * 3) if grey else image for image in video(11)]
    assert miss(follow(tracker, images, BOX), travelled=20) < 6


@pytest.mark.parametrize(
    "box",
    [
        (70, 50, 1, 1),
        (70.2, 50.7, 0.3, 0.3),
        (0, 0, 160, 120),
        (-2000, -2000, 5000, 4000),
        (0, 60, 160, 1),
        (80, -5000, 2, 10000),
        (0, 0, 20, 20),
        (150, 110, 30, 30),
    ],
    ids=["pixel", "speck", "frame", "huge", "flat", "tall", "corner", "over the border"],
)
def test_any_box_that_touches_the_frame_will_do(tracker, box):
    follow(tracker, video(3), box)


def test_frames_of_any_size_and_layout_will_do_and_stay_as_they_are(tracker):
    follow(tracker, [smooth_noise(size=(2, 3))] * 2, (0, 0, 2, 1))
    images = [image[:, ::-1] for image in video(2)]
    for image in images:
        image.flags.writeable = False
    follow(tracker, [*images, smooth_noise(size=(40, 50))], BOX)


def test_a_lost_target_lowers_the_confidence_and_is_followed_again_when_it_returns(tracker):
    images = video(12)
    found = follow(tracker, [*images[:3], *[BLANK] * 3, *images[6:]], BOX)
    assert found[2:5, 4].max() < found[:2, 4].min()
    assert miss(found, travelled=22) < 6


def test_a_blank_first_frame_will_do(tracker):
    follow(tracker, [BLANK, BLANK, *video(2)], BOX)


def test_starting_again_forgets_everything_and_repeats_the_run(tracker):
    first = follow(tracker, video(), BOX)
    follow(tracker, video(seed=5), (20, 20, 50, 70))
    np.testing.assert_array_equal(follow(tracker, video(), BOX), first)


def test_a_returned_box_is_the_callers_to_change(tracker):
    images, box = video(3), BOX.copy()
    expected = follow(tracker, images, BOX)[-1, :4]
    tracker.init(images[0], box)
    box[:] = 0
    tracker.update(images[1]).box[:] = 0
    np.testing.assert_array_equal(tracker.update(images[2]).box, expected)


def test_runs_side_by_side_equal_runs_alone(tracker):
    videos, boxes = [video(3), video(3, seed=5)], [BOX, BOX + 4]
    states = [tracker.start(images[0], box) for images, box in zip(videos, boxes, strict=True)]
    for number in (1, 2):
        together = tracker.advance(states, [images[number] for images in videos])
    for (found, _), images, box in zip(together, videos, boxes, strict=True):
        assert found == pytest.approx(follow(tracker, images, box)[-1, :4], abs=1e-3)


def test_a_bad_start_is_refused(tracker):
    with pytest.raises(sotlab.SotlabError, match="outside"):
        tracker.init(BLANK, (500, 0, 10, 10))
