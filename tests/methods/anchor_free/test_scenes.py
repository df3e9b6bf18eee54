"""The pairs that the box methods learn from. The target is the only red thing in the data."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sotlab import Augmentation, PairGeometry
from sotlab.core.boxes import bounds, overlaps
from sotlab.methods.anchor_free.distortions import bend, degrade
from sotlab.methods.anchor_free.sampler import SceneSampler
from sotlab.methods.anchor_free.scenes import Scenes
from tests.support import smooth_noise, training_data, write_sequence

OUTLINE = np.array([[70, 60], [150, 70], [140, 130], [110, 100], [75, 135]], np.float32)
PLAIN = dict.fromkeys(Scenes.model_fields, 0)
RED, GREEN = 0, 1


@pytest.fixture(scope="module")
def tracks(tmp_path_factory):
    """A red object and a green one, each in a blue image."""
    made = []
    for channel in (RED, GREEN):
        image = smooth_noise(channel, (200, 220)) * np.array([0, 0, 1], np.uint8)
        cv2.fillPoly(image, [OUTLINE.astype(np.int32)], (255 * np.eye(3)[channel]).tolist())
        still = write_sequence(tmp_path_factory.mktemp("still"), [image], [bounds(OUTLINE)])
        made.append(replace(still, outline=(OUTLINE + 0.5,)))
    return made


def samples(tracks, count=30, **scenes):
    """Those whose target is the red object."""
    augment = Augmentation(shift=20, scale=0.2, aspect=0.3, mirror=0.5, rotation=10)
    settings = Scenes(**PLAIN | scenes)
    sampler = SceneSampler(training_data(tracks), PairGeometry(81, 129), augment, settings)
    drawn = [sampler.at(0, index) for index in range(count)]
    return [one for one in drawn if where(one.pair.exemplar[30:50, 30:50], RED).any()]


def where(image, channel):
    return image[..., channel].astype(int) - np.delete(image, channel, axis=2).max(axis=2) > 110


def box_of(mask):
    return np.array(cv2.boundingRect(mask.astype(np.uint8)), float)


def test_the_boxes_are_tight_around_the_warped_object(tracks):
    drawn = samples(tracks, turn=180, flip_share=0.5, bend=4)
    assert len(drawn) > 8
    for pair, present in drawn:
        assert present
        assert overlaps(box_of(where(pair.exemplar, RED)), pair.exemplar_box) > 0.85
        assert overlaps(box_of(where(pair.search, RED)), pair.search_box) > 0.8


def test_a_pasted_object_keeps_its_box_before_another_image(tracks):
    drawn = samples(tracks, pasted_share=1, turn=90)
    found = [
        overlaps(box_of((pair.search == (255, 0, 0)).all(axis=2)), pair.search_box)
        for pair, _ in drawn
    ]
    assert np.median(found) > 0.85
    assert any(where(pair.search, GREEN).any() for pair, _ in drawn)


def test_a_negative_pair_shows_nothing_of_the_target(tracks):
    drawn = samples(tracks, 60, negative_share=0.5)
    assert {present for _, present in drawn} == {True, False}
    assert all(where(pair.search, RED).any() == present for pair, present in drawn)
    assert {where(pair.search, GREEN).any() for pair, present in drawn if not present} == {
        True,
        False,
    }


def test_look_alikes_stand_beside_the_target_and_occluders_before_it(tracks):
    def red_inside(pair):
        x, y, w, h = pair.search_box.round().astype(int)
        return where(pair.search, RED)[y : y + h, x : x + w].mean()

    plain, beside, before = (
        [pair for pair, _ in samples(tracks, **scenes)]
        for scenes in ({}, {"look_alikes": 2}, {"occluded_share": 1})
    )
    assert any(where(pair.search, GREEN).any() for pair in beside)
    shares = [np.mean(list(map(red_inside, pairs))) for pairs in (plain, beside, before)]
    assert shares[1] == pytest.approx(shares[0], abs=0.03)
    assert shares[2] < shares[0] - 0.03


def test_a_part_is_shown_closer_than_its_object(tracks):
    whole, parts = (samples(tracks, part_share=share) for share in (0, 1))
    areas = [np.mean([where(pair.search, RED).sum() for pair, _ in one]) for one in (whole, parts)]
    assert areas[1] > 2 * areas[0]


def test_sampling_repeats_and_leaves_the_frames_as_they_are(tracks):
    frames = {track.path(0): track.frame(0) for track in tracks}
    for frame in frames.values():
        frame.flags.writeable = False
    scenes = Scenes(**dict.fromkeys(PLAIN, 0.5) | {"look_alikes": 3})
    for some in (tracks, tracks[:1], [replace(one, outline=()) for one in tracks]):
        data = training_data(some, read=lambda path, reduction=1: frames[path])
        sampler = SceneSampler(data, PairGeometry(81, 129), None, scenes)
        for index in range(12):
            np.testing.assert_equal(sampler.at(0, index), sampler.at(0, index))


@given(st.integers(0, 2**32), st.floats(0.5, 6))
def test_a_bend_moves_points_with_the_pixels(seed, amount):
    point, image = np.array([[70.5, 50.5]]), np.zeros((129, 129, 3), np.uint8)
    image[49:52, 69:72] = 255
    bent, (moved,) = bend(image, point, amount, np.random.default_rng(seed))
    moments = cv2.moments(bent[..., 0])
    assert np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5 == pytest.approx(
        moved, abs=0.5
    )


@given(st.integers(0, 2**32))
def test_degrading_leaves_the_target_in_place(seed):
    image = np.zeros((61, 61, 3), np.uint8)
    image[26:35, 36:45] = 120
    for changed in degrade(image, image, 1, np.random.default_rng(seed)):
        rows, columns = np.nonzero(changed[..., 1] > changed[..., 1].max() / 2)
        assert (columns.mean(), rows.mean()) == pytest.approx((40, 30), abs=1.5)
