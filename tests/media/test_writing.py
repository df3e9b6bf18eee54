from fractions import Fraction

import av
import numpy as np
import pytest

from sotlab.media.footage import Frame
from sotlab.media.writing import writing_mp4
from tests.support import smooth_noise
from tests.videos import file_size_limit, read_video

TIMES = [Fraction(stamp, 25) for stamp in (0, 1, 2, 6, 100, 101, 103, 104)]


def write(path, images):
    with writing_mp4(path, Frame(images[0], TIMES[0]), Fraction(25)) as add:
        for image, time in zip(images, TIMES, strict=False):
            add(Frame(image, time))


def test_wherever_the_disk_fills_the_frames_so_far_play_at_their_times(tmp_path):
    images, path = [smooth_noise(seed, (64, 96)) for seed in range(8)], tmp_path / "a.mp4"
    write(path, images)
    size, counts = path.stat().st_size, []
    for limit in range(0, size, size // 50):
        path.unlink(missing_ok=True)
        with pytest.raises(OSError, match=r"too large.*a\.mp4"), file_size_limit(limit):
            write(path, images)
        times = read_video(path)[1] if path.exists() else []
        counts.append(len(times))
        if times:
            assert times == pytest.approx(TIMES[: len(times)], abs=1e-3)
            with av.open(str(path)) as container:
                assert container.duration > times[-1] * av.time_base
    assert counts == sorted(counts)
    assert set(counts) >= set(range(8))


@pytest.mark.parametrize(("size", "even"), [((2, 16_383), (2, 16_384)), ((3, 2), (4, 2))])
def test_the_most_extreme_sides_are_encoded(tmp_path, size, even):
    write(tmp_path / "a.mp4", [np.zeros((*size, 3), np.uint8)])
    assert np.shape(read_video(tmp_path / "a.mp4")[0]) == (1, *even, 3)
