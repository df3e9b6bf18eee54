import pytest

from sotlab.report.style import short

ARM = "tracker.window_weight=0.176 tracker.scale_step=1.02"


@pytest.mark.parametrize(
    ("length", "label"),
    [(60, ARM), (36, "window_weight=0.176 scale_step=1.02"), (20, "0.176 1.02"), (6, "0.….02")],
)
def test_an_arms_values_are_the_last_thing_to_be_cut(length, label):
    assert short(ARM, length) == label
