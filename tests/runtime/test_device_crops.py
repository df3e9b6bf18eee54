import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sotlab.core.crops import Window, crop
from sotlab.runtime.device_crops import resample
from sotlab.runtime.machine import CPU
from tests.support import smooth_noise

IMAGE = smooth_noise()


@given(
    x=st.floats(-80, 240),
    y=st.floats(-60, 180),
    sides=st.lists(st.floats(3, 200), min_size=1, max_size=3),
)
def test_the_devices_crops_are_those_of_the_cpu(x, y, sides):
    windows = [Window(np.array([x, y]), np.full(2, side)) for side in sides]
    expected = np.array([crop(IMAGE, window, 31) for window in windows], int)
    assert resample(IMAGE, windows, 31, CPU).numpy() == pytest.approx(expected, abs=2)
