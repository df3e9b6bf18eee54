"""Reduced decoding and the crop cache change what a pair costs, and hardly what it shows."""

import shutil

import numpy as np
import pytest

from sotlab import SotlabError
from sotlab.core.pair_geometry import PairGeometry
from sotlab.core.sequence import Sequence
from sotlab.data import crop_cache
from sotlab.data.augmentation import Augmentation
from sotlab.data.crop_cache import CropCache
from sotlab.data.labelled_frames import FrameReader
from sotlab.data.pairs import PairSampler
from tests.support import (
    NO_WANDB,
    TINY_RUN,
    cut_in_half,
    read_log,
    smooth_noise,
    training_data,
    write_image,
)

GEOMETRY = PairGeometry(31, 63, 0.5)
MOVES = Augmentation(shift=6, stretch=0.1, rotation=30, mirror=0.5, quarter_turn=0.5)


def track(folder, side=70, seed=0):
    for number in range(3):
        write_image(folder / f"{number}.jpg", smooth_noise([seed, number], (301, 403), side / 7))
    files, boxes = np.array(["0.jpg", "1.jpg", "2.jpg"]), np.tile([151.0, 93, side, side], (3, 1))
    return Sequence(folder.name, folder, files, np.arange(3), boxes)


def cache_of(tracks, tmp_path):
    return CropCache(tracks, FrameReader(GEOMETRY), MOVES, tmp_path / "cache")


def assert_alike(video, frames):
    exact, quick = (PairSampler(training_data([video]), GEOMETRY, MOVES) for _ in range(2))
    quick.frames = frames
    for index in range(8):
        expected, found = exact.at(0, index), quick.at(0, index)
        assert found.offset == pytest.approx(expected.offset)
        for ours, theirs in zip(found[:2], expected[:2], strict=True):
            # A shift of one pixel would give about 12.
            assert np.abs(ours.mean(axis=2) - theirs.mean(axis=2)).mean() < 3


@pytest.mark.parametrize(("side", "width"), [(20, 403), (30, 202), (70, 101), (110, 51)])
def test_a_larger_target_is_decoded_smaller(tmp_path, side, width):
    video, frames = track(tmp_path, side), FrameReader(GEOMETRY, reduce=True)
    assert frames(video, 0).image.shape[1] == width
    assert_alike(video, frames)


def test_packed_crops_give_the_same_pairs_without_the_frames(tmp_path):
    video = track(tmp_path / "a", side=30)
    cache = cache_of([video], tmp_path)
    assert_alike(video, cache)
    shutil.rmtree(tmp_path / "a")
    assert cache(video, 2).image.shape == (cache.side, cache.side, 3)


def test_it_states_its_size_first_and_packs_only_what_is_missing(tmp_path, capsys):
    first, second = track(tmp_path / "a"), track(tmp_path / "b", seed=1)
    packed = cache_of([first], tmp_path).folders[first] / "crops.bin"
    written = packed.stat().st_mtime_ns
    cache_of([first, second], tmp_path)
    cache_of([first, second], tmp_path)
    assert capsys.readouterr().out.count("3 crops will take about") == 2
    assert packed.stat().st_mtime_ns == written


def test_a_disk_too_small_is_refused_before_any_packing(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(crop_cache.shutil, "disk_usage", lambda _: usage)
    with pytest.raises(SotlabError, match="Choose another cache_dir"):
        cache_of([track(tmp_path / "a")], tmp_path)
    assert not list(tmp_path.rglob("crops.bin"))


def test_an_unreadable_frame_is_named_when_it_is_drawn(tmp_path):
    video = track(tmp_path / "a")
    cut_in_half(video.path(1))
    with pytest.raises(SotlabError, match=r"1\.jpg"):
        cache_of([video], tmp_path)(video, 1)


def test_training_from_packed_crops_in_bfloat16_logs_its_wait(sotlab, tmp_path):
    settings = ["data.crop_cache=true", "runtime.precision=bf16-mixed", "trainer.max_epochs=1"]
    done = sotlab(*TINY_RUN, NO_WANDB, *settings, "cache_dir=cache", "output_dir=run").succeeded()
    assert "crops will take about" in done.out
    assert 0 < read_log(tmp_path / "run", "train/waiting_share")[0] < 1
    assert '"training": "bf16-mixed"' in (tmp_path / "run/run.json").read_text()
