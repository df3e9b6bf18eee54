import pytest
import yaml

from sotlab.methods.hard_positives import vaes
from tests.support import (
    NO_WANDB,
    TINY_BENCHMARK,
    TINY_DATA,
    TINY_RUN,
    TINY_RUN_WITHOUT_VAE,
    TINY_VAE,
    read_json,
    read_log,
    write_plain,
)


def test_vaes_trained_alone_serve_a_later_run(sotlab, tmp_path, monkeypatch):
    settings = ["vae.shared=false", "cache_dir=cache", NO_WANDB]
    sotlab("task=vae", *TINY_VAE, *TINY_DATA, *settings, "output_dir=alone").succeeded()
    assert len(list(tmp_path.glob("alone/vaes/*/weights.pt"))) == 3
    assert len(list(tmp_path.glob("alone/vaes/*/samples.png"))) == 3

    monkeypatch.setattr(vaes, "fit_vae", None)
    sotlab(*TINY_RUN, *settings, "seed=1", "output_dir=run").succeeded()
    assert read_json(tmp_path / "run/vae.json") == read_json(tmp_path / "alone/vae.json")


def test_a_benchmark_only_validates(sotlab, tmp_path):
    alone = ["task=vae", *TINY_VAE, NO_WANDB]
    finished = sotlab(*alone, *TINY_DATA, "benchmark=generated", *TINY_BENCHMARK).succeeded()
    assert "On generated videos (2): error" in finished.out
    for video in "ab":
        write_plain(tmp_path / "mine", video)
    both = ["data=plain", "data.root=mine", "benchmark=plain", "benchmark.root=mine"]
    sotlab(*alone, *both).refused("for evaluation only")


@pytest.mark.parametrize(
    ("settings", "share"),
    [(["augment.ratio=0"], 0), (["augment.ratio=3", "augment.positives=blur"], 0.75)],
)
def test_ratio_0_and_the_control_train_no_vae(sotlab, tmp_path, monkeypatch, settings, share):
    monkeypatch.setattr(vaes, "CachedVae", None)
    sotlab(
        *TINY_RUN_WITHOUT_VAE, *settings, "augment.cutout_share=0", NO_WANDB, "output_dir=run"
    ).succeeded()
    assert read_log(tmp_path / "run", "train/generated_share") == {0: share, 1: share}


def test_zhang2020_has_the_papers_settings(sotlab):
    config = yaml.safe_load(sotlab("experiment=zhang2020", "--cfg", "job").succeeded().out)
    expected = {
        "data": {"max_videos": 16},
        "augment": {"ratio": 5},
        "vae": {"shared": False, "latent_dim": 2, "hidden": 512, "lr": 1e-3, "steps": 10_000},
        "loss": {"_target_": "sotlab.methods.siamfc.losses.TripletLoss", "hard_negatives": 256},
        "backbone": {"init_std": 0.01},
        "optimizer": {"_target_": "torch.optim.SGD", "lr": 1e-2},
        "schedule": {"final_ratio": 1e-3},
        "trainer": {"max_epochs": 50},
        "model": {"positive_radius": 2, "search_size": None},
    }
    assert {
        group: {key: config[group][key] for key in own} for group, own in expected.items()
    } == expected


def test_zhang2020_runs(sotlab):
    budget = [
        "trainer.max_epochs=1",
        "data.pairs_per_epoch=2",
        "data.batch_size=2",
        "data.workers=1",
    ]
    videos = [*TINY_DATA, "data.val_frames=2", "benchmark.videos=1", "benchmark.frames=2"]
    quiet = [NO_WANDB, "report.enabled=false", "trainer.log_every_n_steps=1"]
    sotlab("experiment=zhang2020", "vae.steps=1", *budget, *videos, *quiet).succeeded()
