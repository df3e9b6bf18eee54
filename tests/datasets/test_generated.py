import numpy as np
import pytest

from sotlab.core.boxes import overlaps
from sotlab.datasets.generated import library
from sotlab.datasets.generated.library import generated_benchmark, generated_videos
from sotlab.datasets.generated.scene import TARGET, Scene
from sotlab.datasets.integrity import fingerprint, refuse_benchmark_videos


def test_the_seed_alone_decides_the_videos(tmp_path):
    def made(folder, seed):
        return fingerprint(generated_videos(str(tmp_path / folder), seed, 2, 3, 1, 3).train)

    assert made("a", seed=0) == made("b", seed=0) != made("a", seed=1)


def test_the_splits_share_no_video(tmp_path):
    videos = generated_videos(str(tmp_path), 0, 2, 3, 2, 3)
    benchmark = generated_benchmark(str(tmp_path), 0, 2, 3)
    refuse_benchmark_videos(videos.train + videos.val, benchmark)
    train, val = ({one.path(0).read_bytes() for one in part} for part in (videos.train, videos.val))
    assert train.isdisjoint(val)
    assert (benchmark.name, benchmark.label) == ("generated", "generated videos (2)")


def test_an_interrupted_generation_is_not_taken_for_a_whole_one(tmp_path, monkeypatch):
    write = library.write_otb_video

    def fail_on_the_second(root, name, shots):
        write(root, name, shots)
        if name == "Scene02":
            raise OSError("disk full")

    with monkeypatch.context() as patch:
        patch.setattr(library, "write_otb_video", fail_on_the_second)
        with pytest.raises(OSError, match="disk full"):
            generated_benchmark(str(tmp_path), 0, 3, 2)
    assert [path for path in (tmp_path / "generated").iterdir() if path.is_dir()] == []
    assert len(generated_benchmark(str(tmp_path), 0, 3, 2).targets) == 3


@pytest.mark.parametrize("seed", range(4))
def test_a_box_fits_what_was_drawn(seed):
    scene = Scene(np.random.default_rng(seed))
    scene.backdrop[:], scene.shutter, scene.grain = 0, 0, 0
    scene.actors = [scene.actors[TARGET]]
    scene.actors[0].skin[:] = 120
    for time in (0, 30, 60):
        shot = scene.shoot(time)
        rows, columns = np.nonzero(shot.image[..., 1] > shot.image[..., 1].max() / 2)
        seen = np.array([columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1], float)
        assert overlaps(seen, shot.boxes[0]) > 0.8


def test_targets_get_occluded_and_change_size():
    scene = Scene(np.random.default_rng(0))
    shots = [scene.shoot(time) for time in range(0, 300, 10)]
    visible = np.array([shot.visible for shot in shots])
    areas = [shot.boxes[TARGET, 2:].prod() for shot in shots]
    assert visible.min() < 0.5
    assert (visible[:, -1] == 1).all()
    assert max(areas) > 1.5 * min(areas)
