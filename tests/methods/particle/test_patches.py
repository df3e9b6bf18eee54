import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sotlab.core.boxes import centres, overlaps
from sotlab.core.crops import Window, crop
from sotlab.methods.particle.patches import (
    background_boxes,
    boxes_around,
    crop_boxes,
    cut_of,
    resample,
    sample_patches,
)
from sotlab.runtime.machine import CPU
from tests.support import smooth_noise

IMAGE = smooth_noise(sigma=5)
BOXES = st.tuples(st.floats(-10, 140), st.floats(-10, 100), st.floats(20, 60), st.floats(20, 60))


@given(BOXES, st.floats(-0.5, 0.5))
def test_one_warp_gives_what_cropping_each_box_does(box, angle):
    boxes = boxes_around(np.array(box), 5, 10.0, 0.05, np.random.default_rng(0))
    for one, patch in zip(boxes, crop_boxes(IMAGE, boxes, 1.3, angle), strict=True):
        expected = crop(IMAGE, Window(centres(one), 1.3 * one[2:], angle), 32)
        assert np.abs(patch.astype(int) - expected).mean() < 2


def test_a_box_of_the_patchs_size_is_copied_exactly():
    assert np.array_equal(crop_boxes(IMAGE, np.array([[7.0, 0, 32, 32]]), 1)[0], IMAGE[:32, 7:39])


@given(BOXES)
def test_background_boxes_miss_the_target(box):
    boxes = background_boxes(IMAGE, np.array(box), 100, 0.5, np.random.default_rng(0))
    assert len(boxes) == 100
    assert 0.3 < overlaps(boxes, np.array(box)).max() <= 0.5


def test_the_devices_patches_are_those_of_the_cpu():
    rng, cuts = np.random.default_rng(0), []
    for seed, box in enumerate([(40, 40, 24, 24), (-10, 90, 70, 50), (150, -5, 9, 30)]):
        boxes = boxes_around(np.array(box, float), 5 + seed, 20, 0.2, rng)
        cuts.append(
            cut_of(smooth_noise(seed) // (seed + 1), boxes, 1.3, rng.normal(size=len(boxes)))
        )
    assert (resample(cuts, CPU).int() - sample_patches(cuts, CPU)).abs().max() <= 2
