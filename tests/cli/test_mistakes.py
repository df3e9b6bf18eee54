import errno
import os

import pytest

from tests.support import NO_WANDB, TINY_BENCHMARK, TINY_DATA, TINY_RUN, TINY_TRAINING


@pytest.mark.parametrize(
    ("mistake", "phrase"),
    [
        ("trainer.max_epoch=3", "Did you mean trainer.max_epochs?"),
        ("+loss.hard_negative=3", "Did you mean loss.hard_negatives?"),
        ("+data.batchsize=3", "no setting data.batchsize"),
        ("+trainer.max_epoch=3", "Did you mean trainer.max_epochs?"),
        ("+optimizer.learning_rate=3", "no setting optimizer.learning_rate"),
        ("+benchmark.target=A", "Did you mean benchmark.targets?"),
        ("+wandb.projekt=A", "Did you mean wandb.project?"),
        ("+task.speed=2", "no setting task.speed"),
        ("sead=1", "Did you mean seed?"),
        ("+sead=1", "Did you mean seed?"),
        ("loss=tripplet", "Did you mean triplet?"),
        ("experiment=siamfc-cpu", "Did you mean siamfc_cpu?"),
        ("seed=-1", "seed=-1"),
        ("seed=0,1", "--multirun"),
        ("seed", "seed"),
        ("tracker.window_weight=2", "tracker.window_weight=2"),
        ("tracker.scales=4", "must be odd"),
        ("augment.jitter=lots", "augment.jitter=lots"),
        ("augment.shift=40", "augment.shift=40"),
        ("data.pairs_per_epoch=3", "one batch"),
        ("data.max_videos=0", "data.max_videos=0"),
        ("data.val_starts=1000000000", "less than or equal to 1000"),
        ("data.workers=1000000", "less than or equal to 512"),
        ("data.max_val_frames=1", "data.max_val_frames=1"),
        ("-m seed=range(0,1000000)", "1,000,000 jobs, and the limit is 10,000"),
        ("-m seed=range(200) optimizer.lr=range(0,1,0.01)", "20,000 jobs"),
        ("-m optimizer.lr=range(0,1.0,0)", "never ends"),
        ("--cfg job --info", "Only one of"),
        ("data.videos=many", "data.videos=many"),
        ("trainer.max_epochs=0", "trainer.max_epochs=0"),
        ("trainer.accelerator=abacus", "abacus"),
        ("trainer.devices=1000", "more than the 64"),
        ("trainer.devices=0", "devices"),
        ("trainer.num_nodes=2", "NODE_RANK"),
        ("trainer.strategy=ddp_spawn", "trainer.strategy=ddp_spawn"),
        ("optimizer.lr=-1", "optimizer.lr=-1"),
        ("optimizer=sgd optimizer.momentum=-1", "momentum"),
        ("benchmark.protocol=all", "benchmark.protocol=all"),
        ("benchmark.every_n_epochs=0", "benchmark.every_n_epochs=0"),
        ("wandb.mode=on", "wandb.mode=on"),
        ("loss=triplet loss.warmup_epochs=2", "Shorten the warm-up"),
        ("loss._target_=no.such.Loss", "cannot be imported"),
        ("loss=logistic loss.warmup_epochs=1", "Add loss=triplet"),
        ("augment.ratio=-1", "augment.ratio=-1"),
        ("augment.positives=gan", "'vae' or 'blur'"),
        ("vae.latent_dim=0", "vae.latent_dim=0"),
        ("+vae.latent=2", "Did you mean vae.latent_dim?"),
        ("benchmark=otb2015", "benchmark=otb100"),
        ("wandb=offline", "wandb.mode=offline"),
        ("augment=null", "--help"),
        ("output_dir=null", "output_dir=None is not valid"),
        ("trainer.precision=bf16-true", "bf16-mixed"),
        ("trainer.log_every_n_steps=ten", "trainer.log_every_n_steps=ten"),
        ("optimizer=adamw optimizer.lr=1e-3x", "optimizer.lr=1e-3x is not valid"),
        ("model.search_size=239", "exceeds network.search_size=127"),
        ("task=evaluate", "Add checkpoint=FILE"),
        ("task=evaluate checkpoint=gone.ckpt", "gone.ckpt is not a file"),
    ],
)
def test_a_wrong_setting_gets_one_message_and_writes_nothing(sotlab, tmp_path, mistake, phrase):
    sotlab(*TINY_RUN, *mistake.split()).refused(phrase)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("mistake", "phrase"),
    [
        ("data=vid", "data.root is not set"),
        ("data=vid data.root=gone", "data.root=gone does not exist"),
        ("data=vid data.root=.", "not in the VID layout"),
        ("data.root=.", "data=vid"),
        ("benchmark=otb", "benchmark.root is not set"),
        ("benchmark=otb benchmark.root=gone", "benchmark.root=gone does not exist"),
        ("benchmark=otb benchmark.root=.", "no video in the OTB layout"),
        ("benchmark.root=.", "benchmark=otb"),
    ],
)
def test_a_wrong_folder_gets_one_message_and_writes_nothing(sotlab, tmp_path, mistake, phrase):
    others = TINY_BENCHMARK if mistake.startswith("data") else TINY_DATA
    sotlab(*TINY_TRAINING, *others, *mistake.split()).refused(phrase)
    assert list(tmp_path.iterdir()) == []


def test_a_misspelt_key_in_an_experiment_file_is_not_ignored(sotlab, tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text("# @package _global_\ntrainor: {max_epochs: 1}")
    sotlab("--config-dir", ".", "experiment=mine").refused("Did you mean trainer?")


@pytest.mark.parametrize("task", [["task=train"], ["task=evaluate"], ["-m"]])
def test_an_earlier_result_is_never_touched(sotlab, trained, task):
    def contents():
        return {
            path: path.read_bytes() for path in trained.rglob("*.*") if "wandb" not in path.parts
        }

    before = contents()
    sotlab(*task, *TINY_RUN, f"output_dir={trained}").refused("Choose another output_dir")
    assert contents() == before


def test_an_output_folder_that_cannot_be_made_is_named(sotlab, tmp_path):
    (tmp_path / "file").touch()
    sotlab(*TINY_RUN, NO_WANDB, "output_dir=file/run").refused("file/run")


@pytest.mark.parametrize(
    "settings",
    ["data=vid data.root=", "task=track box=[1,1,9,9] video=", "task=score results="],
)
def test_a_path_that_may_not_be_entered_is_not_called_missing(sotlab, monkeypatch, settings):
    def stat(path, real=os.stat, **options):
        if "locked" in str(path).rpartition("/")[0]:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, **options)

    monkeypatch.setattr(os, "stat", stat)  # Root may enter any real folder.
    sotlab(*f"{settings}locked/mine".split()).refused("mine: Permission denied")
