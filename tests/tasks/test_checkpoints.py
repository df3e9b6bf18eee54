import os

import pytest
import torch

from sotlab import SotlabError, load_tracker
from tests.support import NO_REPORT, NO_WANDB, TINY_BENCHMARK, TINY_DATA, read_json


@pytest.fixture
def altered(trained, tmp_path):
    """Saves a copy of a checkpoint after a change to its description."""

    def alter(change):
        content = torch.load(trained / "checkpoints/best.ckpt", weights_only=True)
        change(content["sotlab"])
        torch.save(content, tmp_path / "altered.ckpt")
        return tmp_path / "altered.ckpt"

    return alter


def test_a_checkpoint_holds_no_import_path_and_no_location(trained):
    content = (trained / "checkpoints/best.ckpt").read_bytes()
    for text in ("_target_", "sotlab.", str(trained)):
        assert text.encode() not in content


def test_keyword_settings_replace_stored_ones(trained):
    path = trained / "checkpoints/best.ckpt"
    assert load_tracker(path).find_peaks.window_weight == 0.3
    assert load_tracker(path, window_weight=0.1).find_peaks.window_weight == 0.1
    with pytest.raises(SotlabError, match=r"Did you mean tracker\.window_weight"):
        load_tracker(path, window_wieght=0.1)


def test_loading_runs_no_pickled_code(altered, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(SotlabError, match="not a sotlab checkpoint"):
        load_tracker(altered(lambda stored: stored.update(extra=MakesFolder())))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("key", ["_target_", "scales"])
def test_loading_follows_no_stored_target(altered, tmp_path, key):
    call = {"_target_": "os.mkdir", "path": str(tmp_path / "ran")}
    settings = call if key == "_target_" else {key: call}
    with pytest.raises(SotlabError, match=f"tracker.{key}"):
        load_tracker(altered(lambda stored: stored["parts"]["tracker"].update(settings=settings)))
    assert not (tmp_path / "ran").exists()


def test_a_newer_format_asks_for_an_upgrade(altered):
    with pytest.raises(SotlabError, match="Upgrade sotlab"):
        load_tracker(altered(lambda stored: stored.update(format_version=99)))


@pytest.mark.parametrize("length", [0, 5000])
def test_a_cut_off_checkpoint_is_named(trained, tmp_path, length):
    (tmp_path / "cut.ckpt").write_bytes((trained / "checkpoints/best.ckpt").read_bytes()[:length])
    with pytest.raises(SotlabError, match=r"cut\.ckpt is damaged"):
        load_tracker(tmp_path / "cut.ckpt")


PLUG_INS = """
from torch import nn
from sotlab import Estimate, Tracker

class Patches(nn.Module):
    stride = 16

    def __init__(self, channels):
        super().__init__()
        self.conv = nn.Conv2d(3, channels, 15, self.stride)

    def forward(self, pixels):
        return self.conv(pixels / 255)

class Still(Tracker):
    def init(self, image, box):
        self.box = box

    def update(self, image):
        return Estimate(self.box, 1.0)
"""


@pytest.fixture
def plug_ins(tmp_path, monkeypatch):
    (tmp_path / "outside_parts.py").write_text(PLUG_INS)
    monkeypatch.syspath_prepend(tmp_path)
    for group, name, config in (
        ("backbone", "patches", "_target_: outside_parts.Patches\nchannels: 4"),
        ("tracker", "still", "_target_: outside_parts.Still"),
    ):
        (tmp_path / "mine" / group).mkdir(parents=True)
        (tmp_path / "mine" / group / f"{name}.yaml").write_text(config)
    return ["--config-dir", "mine", NO_WANDB, NO_REPORT, *TINY_BENCHMARK]


def test_a_plug_in_backbone_trains_and_is_named_again_to_load(sotlab, plug_ins, tmp_path):
    budget = [*TINY_DATA, "data.pairs_per_epoch=8", "trainer.max_epochs=1"]
    sotlab(
        *plug_ins, *budget, "backbone=patches", "backbone.channels=6", "output_dir=a"
    ).succeeded()
    evaluate = [*plug_ins, "task=evaluate", "checkpoint=a/checkpoints/best.ckpt", "output_dir=b"]

    sotlab(*evaluate).refused("plug-in", "backbone=patches")
    sotlab(*evaluate, "backbone=patches").succeeded()

    first, second = (read_json(tmp_path / run / "metrics.json")["targets"] for run in "ab")
    assert first == second
    tracker = load_tracker("a/checkpoints/best.ckpt", backbone="mine/backbone/patches.yaml")
    assert tracker.network.backbone.conv.out_channels == 6


def test_a_plug_in_tracker_needs_no_checkpoint(sotlab, plug_ins, tmp_path):
    sotlab(*plug_ins, "task=evaluate", "tracker=still", "output_dir=run").succeeded()
    assert len(set((tmp_path / "run/boxes/Scene01.txt").read_text().splitlines())) == 1
