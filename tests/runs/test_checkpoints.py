import hashlib
import os
import shutil
from dataclasses import replace

import pytest
import torch
import yaml

from sotlab import SotlabError, load_tracker
from sotlab.evaluation.storage import read_benchmark, write_benchmark
from tests.conftest import call_main
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    TINY_BENCHMARK,
    TINY_DATA,
    TINY_RUN,
    Page,
    read_json,
    smooth_noise,
    write_image,
)


@pytest.fixture
def altered(trained, tmp_path):
    """Saves a copy of a checkpoint after a change to its description."""

    def alter(change, entry="sotlab"):
        content = torch.load(trained / "checkpoints/best.ckpt", weights_only=True)
        change(content[entry] if entry else content)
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


@pytest.mark.parametrize("value", [float("nan"), float("inf")])
def test_weights_that_are_not_finite_are_refused(altered, value):
    path = altered(lambda weights: weights["network.bias"].fill_(value), "state_dict")
    with pytest.raises(SotlabError, match=r"altered\.ckpt holds NaN or infinity in bias"):
        load_tracker(path)


def test_weights_that_give_no_finite_scores_are_refused(altered):
    variance = "network.backbone.layers.1.running_var"
    tracker = load_tracker(altered(lambda weights: weights[variance].fill_(-1), "state_dict"))
    with pytest.raises(SotlabError, match="scores are NaN"):
        tracker.init(smooth_noise(), (40, 40, 30, 30))


@pytest.mark.parametrize("damage", [{"epoch": "x"}, {"global_step": None}, {"state_dict": [1]}])
def test_an_entry_of_the_wrong_kind_is_named(altered, damage):
    with pytest.raises(SotlabError, match=f"its {next(iter(damage))} is missing or wrong"):
        load_tracker(altered(lambda content: content.update(damage), entry=None))


@pytest.mark.parametrize(
    ("named", "phrase"),
    [
        ({}, "takes no trained weights"),
        ({"tracker": "default", "pretrained": False}, "means nothing to tracker=default"),
    ],
)
def test_a_checkpoint_cannot_start_a_download(altered, named, phrase):
    stored = {"name": "default", "built_in": True, "settings": {"model": "resnet50.a1_in1k"}}
    with pytest.raises(SotlabError, match=phrase):
        load_tracker(altered(lambda one: one["parts"].update(tracker=stored)), **named)


@pytest.mark.parametrize(
    "settings",
    [{"table": "/some/private.txt"}, {"model": "resnet50"}, {"head": {"from": ["private"]}}],
)
def test_a_checkpoint_cannot_name_a_path_for_a_plug_in(altered, tmp_path, monkeypatch, settings):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private").touch()
    (tmp_path / "mine.yaml").write_text("_target_: tests.spies.OpenTracker")
    stored = {"name": "mine", "built_in": False, "settings": {"mode": "quick", **settings}}
    path = altered(lambda one: one["parts"].update(tracker=stored))
    with pytest.raises(SotlabError, match="may name a file or a download"):
        load_tracker(path, tracker="mine.yaml")
    assert load_tracker(path, tracker="mine.yaml", **settings).settings == stored["settings"]


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resnet")
    settings = ["backbone=resnet18", "backbone.pretrained=false", "trainer.max_epochs=1"]
    assert call_main([*TINY_RUN, *settings, NO_WANDB, f"output_dir={folder}"]) == 0
    return folder / "checkpoints/last.ckpt"


def test_a_stored_path_of_pretrained_weights_is_never_opened(sotlab, resnet, tmp_path):
    (tmp_path / "private.txt").write_text("secret")
    content = torch.load(resnet, weights_only=True)
    content["sotlab"]["parts"]["backbone"]["settings"] |= {
        "weights": "private.txt",
        "pretrained": True,
    }
    torch.save(content, "stranger.ckpt")
    settings = ["checkpoint=stranger.ckpt", *TINY_BENCHMARK, NO_WANDB, NO_REPORT]
    sotlab("task=evaluate", *settings, "output_dir=run").succeeded()
    record = (tmp_path / "run/run.json").read_text()
    assert "private" not in record
    assert hashlib.sha256(b"secret").hexdigest() not in record


@pytest.mark.parametrize(("given", "shift"), [([], 24), (["augment.shift=16"], 16)])
def test_training_on_keeps_what_the_backbone_sets_elsewhere(sotlab, resnet, tmp_path, given, shift):
    settings = [f"checkpoint={resnet}", "trainer.max_epochs=1", NO_WANDB, "output_dir=run"]
    sotlab(*TINY_RUN, *settings, *given).succeeded()
    assert yaml.safe_load((tmp_path / "run/config.yaml").read_text())["augment"]["shift"] == shift


def test_a_strangers_run_cannot_put_private_pictures_on_a_page(sotlab, trained, tmp_path):
    shutil.copytree(trained, tmp_path / "run", ignore=shutil.ignore_patterns("report*", "wandb"))
    benchmark = read_benchmark(tmp_path / "run")
    for file in benchmark.targets[0].files:
        write_image(tmp_path / "private" / file, smooth_noise())
    targets = [replace(one, folder=tmp_path / "private") for one in benchmark.targets]
    write_benchmark(tmp_path / "run", replace(benchmark, targets=targets))
    sotlab("task=report", "runs=run", "report.max_targets=1", "output_dir=out").succeeded()
    assert not any("key-frames" in name for name in Page(tmp_path / "out").pictures)
