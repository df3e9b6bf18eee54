import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
import yaml

from sotlab import SotlabError, read_frame
from sotlab.core.cache import ensure_folder
from sotlab.datasets.vid import read_vid
from sotlab.methods.hard_positives import fitting, vaes
from sotlab.methods.hard_positives.recipe import VaeRecipe
from tests.support import REPOSITORY, cut_in_half, smooth_noise, write_image, write_sequence

TINY = VaeRecipe(steps=2, width=2, hidden=8, batch_size=2)
BOX = (20, 10, 40, 40)


def recipe_of(name, **changes):
    settings = yaml.safe_load((REPOSITORY / f"conf/vae/{name}.yaml").read_text())
    del settings["defaults"]
    return VaeRecipe(**settings | changes)


def video(folder, frames=6, seed=0):
    images = [smooth_noise([seed, number], (60, 80)) for number in range(frames)]
    return write_sequence(folder, images, [BOX] * frames)


@pytest.fixture
def prepare(tmp_path):
    def run(tracks, recipe=TINY, **changes):
        recipe, cache = replace(recipe, **changes), str(tmp_path / "cache")
        return vaes.prepare_vaes(tracks, recipe, cache, read_frame, torch.device("cpu"))

    return run


@pytest.fixture
def fits(monkeypatch):
    seen = []
    monkeypatch.setattr(vaes, "fit_vae", lambda *given: seen.append(fitting.fit_vae(*given)))
    return seen


def test_a_vae_is_trained_once_for_its_content_and_settings(prepare, fits, tmp_path):
    a, b = video(tmp_path / "a"), video(tmp_path / "b", seed=1)
    first = prepare([a, b])
    shutil.copytree(a.folder, tmp_path / "moved")
    moved = replace(a, name="moved", folder=tmp_path / "moved")
    assert prepare([moved])[0].samples_folder == first[0].samples_folder
    assert prepare([a], walk=0.1)[0].samples_folder != first[0].samples_folder
    assert len(fits) == 2

    prepare([a], latent_dim=3)
    prepare([replace(a, boxes=a.boxes + 1)])
    write_image(a.path(1), smooth_noise(9, (60, 80)))
    prepare([a])
    assert len(fits) == 5


def test_tracks_share_their_videos_vae_or_the_one_for_all(prepare, tmp_path):
    a, b = video(tmp_path / "a"), video(tmp_path / "b", seed=1)
    tracks = [a, b, replace(a[:3], name="a2")]
    assert [len(vae.tracks) for vae in prepare(tracks)] == [2, 1]
    assert [len(vae.tracks) for vae in prepare(tracks, shared=True)] == [3]


def test_preparing_leaves_the_runs_random_stream_alone(prepare, tmp_path):
    before = torch.get_rng_state()
    prepare([video(tmp_path / "a")])
    assert torch.equal(torch.get_rng_state(), before)


def test_held_out_frames_do_not_reach_the_weights(prepare, tmp_path):
    track = video(tmp_path / "a")
    weights = []
    for changed in (None, 2, 3):
        if changed:
            write_image(track.path(changed), smooth_noise(9, (60, 80)))
        (vae,) = prepare([track], batch_size=16)
        weights.append(torch.load(vae.folder / "weights.pt")["decoder.0.weight"])
    assert torch.equal(weights[0], weights[1])
    assert not torch.equal(weights[1], weights[2])


def test_each_frame_gets_its_own_tracks_samples(prepare, tmp_path):
    levels = {"a": [10, 40, 70, 100], "b": [150, 180, 210, 240]}
    tracks = [
        write_sequence(
            tmp_path / name, [np.full((60, 80, 3), one, np.uint8) for one in own], [BOX] * 4
        )
        for name, own in levels.items()
    ]
    cut_in_half(tracks[1].path(0))
    source = vaes.samples_of(prepare(tracks, shared=True, keep_colour=True))
    rng = np.random.default_rng(0)
    found = [source(track, index, None, rng).mean() for track in tracks for index in range(4)]
    assert found == pytest.approx([10, 40, 70, 100, 180, 180, 210, 240], abs=2)


def test_damaged_samples_are_named(prepare, tmp_path):
    prepared = prepare([video(tmp_path / "a")])
    cut_in_half(prepared[0].samples_folder / "samples.raw")
    with pytest.raises(SotlabError, match=r"samples\.raw is damaged\. Delete"):
        vaes.samples_of(prepared)


def test_parallel_jobs_make_a_folder_once_and_a_failure_leaves_none(tmp_path):
    folder, made = tmp_path / "cache/key", []

    def fill(draft):
        made.append(draft)
        ensure_folder(folder, made.append, wait=False)
        assert not folder.exists()
        (draft / "file").touch()

    with pytest.raises(ZeroDivisionError):
        ensure_folder(folder, lambda draft: 1 / 0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: ensure_folder(folder, fill), range(4)))
    assert (len(made), [file.name for file in folder.iterdir()]) == (1, ["file"])


def test_a_real_videos_vae_beats_its_mean_image_and_varies(prepare, real_data):
    tracks = [one for one in read_vid(real_data / "davis-as-vid").train if "car-shadow" in one.name]
    (vae,) = prepare(tracks, recipe_of("small"))
    assert vae.scores["held_out_error"] < 0.8 * vae.scores["mean_image_error"]
    assert vae.scores["active_units"] >= 1
    assert vae.scores["diversity"] > 8


def test_a_shared_vae_of_real_videos_beats_each_tracks_mean_image(prepare, real_data):
    tracks = read_vid(real_data / "davis-as-vid").train[:6]
    (vae,) = prepare(tracks, recipe_of("shared", width=8, steps=150, batch_size=8, lr=4e-3))
    assert vae.scores["held_out_error"] < 0.8 * vae.scores["mean_image_error"]
