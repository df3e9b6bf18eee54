import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sotlab.core.crops import Window, crop
from sotlab.runtime.device_crops import resample
from sotlab.runtime.machine import CPU
from tests.support import smooth_noise

IMAGES = [smooth_noise(), smooth_noise(1, (50, 90)) // 2, smooth_noise(2, (200, 70))]
PLACE = st.tuples(st.floats(-80, 240), st.floats(-60, 180), st.floats(3, 200), st.floats(3, 200))


@given(st.lists(PLACE, min_size=1, max_size=6))
def test_the_devices_crops_are_those_of_the_cpu(places):
    cuts = [
        (IMAGES[at % 3], [Window(np.array([x, y]), np.full(2, side)) for side in sides])
        for at, (x, y, *sides) in enumerate(places)
    ]
    expected = np.array([crop(image, one, 31) for image, windows in cuts for one in windows], int)
    assert np.abs(resample(cuts, 31, CPU).numpy() - expected).max() <= 2
