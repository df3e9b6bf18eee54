"""A setting that the user gave and nothing reads is refused, by every task."""

import pytest
import yaml

from tests.support import (
    NO_REPORT,
    NO_WANDB,
    TINY_BENCHMARK,
    TINY_DATA,
    TINY_RUN_WITHOUT_VAE,
    write_frames,
    write_otb,
)

KCF = ["task=evaluate", "tracker=kcf", *TINY_BENCHMARK]
SIAMFC = ["method=siamfc", *TINY_RUN_WITHOUT_VAE]
PARTICLE = ["method=particle", *TINY_DATA, *TINY_BENCHMARK]
OTB = ["benchmark=otb", "benchmark.root=otb"]
DEFAULT = ["task=evaluate", "tracker=default", "tracker.pretrained=false", *TINY_BENCHMARK]


@pytest.mark.parametrize(
    ("command", "unread"),
    [
        (DEFAULT, "backbone=timm backbone.model=resnet50.a1_in1k"),
        (KCF, "loss=triplet"),
        (KCF, "+loss.hard_negtive=3"),
        (KCF, "trainer.max_epochs=3"),
        (KCF, "trainer.precision=bf16-mixed"),
        (KCF, "data.batch_size=4"),
        (KCF, "benchmark.every_n_epochs=2"),
        (KCF, "callbacks=early_stopping"),
        (KCF, "sweep.reuse=[]"),
        (SIAMFC, "vae.latent_dim=4"),
        (SIAMFC, "augment.control_blur=2 augment.ratio=1"),
        (SIAMFC, "patches=videos"),
        (SIAMFC, "+trainer.check_val_every_n_epoch=2"),
        (KCF, "runtime.fold_batch_norm=false"),
        (PARTICLE, "runtime.precision=bf16-mixed"),
        (PARTICLE, "loss=triplet"),
        (PARTICLE, "augment.ratio=5"),
        (PARTICLE, "backbone=slim"),
        (PARTICLE, "data.max_frame_gap=5"),
        (["task=vae", *TINY_DATA], "optimizer.lr=1"),
        (["task=check", *OTB], "tracker.scales=1"),
        (["task=score", "results=otb/Mine", *OTB], "runtime=plain"),
        (["task=track", "tracker=kcf", "video=frames", "box=[5,5,9,9]"], "benchmark.protocol=sre"),
        (["task=speed", *TINY_DATA, *TINY_BENCHMARK], "report.max_targets=3"),
    ],
)
def test_it_is_refused_before_any_work(sotlab, tmp_path, command, unread):
    write_otb(tmp_path / "otb", "Mine")
    write_frames(tmp_path / "frames", 3)
    sotlab(*command, *unread.split(), "output_dir=out").refused(
        f"{unread.split()[0].lstrip('+')} means nothing"
    )
    assert not (tmp_path / "out").exists()


def test_a_sweep_over_a_setting_that_no_job_reads_is_refused(sotlab, tmp_path):
    done = sotlab("-m", *PARTICLE, "loss=logistic,triplet", "seed=0,1", "output_dir=out")
    done.refused("loss=logistic means nothing to model=particle")
    assert not (tmp_path / "out").exists()


def test_a_run_records_only_what_it_read(sotlab, tmp_path):
    sotlab(*KCF, NO_WANDB, NO_REPORT, "output_dir=out").succeeded()
    config = yaml.safe_load((tmp_path / "out/config.yaml").read_text())
    assert "tracker" in config
    assert not {"loss", "backbone", "optimizer", "vae"} & set(config)
    assert "max_epochs" not in config["trainer"]


def test_an_experiment_file_counts_as_typed(sotlab, tmp_path):
    (tmp_path / "conf/experiment").mkdir(parents=True)
    content = "defaults: [{override /method: particle}]\nloss: {hard_negatives: 3}"
    (tmp_path / "conf/experiment/mine.yaml").write_text(f"# @package _global_\n{content}")
    done = sotlab("--config-dir", "conf", "experiment=mine", *TINY_DATA, *TINY_BENCHMARK)
    done.refused("loss.hard_negatives in experiment=mine means nothing")


def test_an_experiment_cannot_replace_the_method_that_was_typed(sotlab):
    sotlab("method=siamfc", "experiment=cfnet_original").refused("has network=cfnet. Remove one")


def test_a_method_gets_none_of_the_demos_settings(sotlab):
    config = yaml.safe_load(sotlab("method=cfnet", "--cfg", "job").succeeded().out)
    assert config["augment"]["ratio"] == 0
    assert config["loss"]["_target_"].endswith("LogisticLoss")
    assert config["network"]["_target_"].endswith("CFNet")
