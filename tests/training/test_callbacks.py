"""The user's callbacks and loggers work beside sotlab's own."""

import pytest
import torch

from sotlab import load_tracker
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    TINY_BENCHMARK,
    TINY_RUN_WITHOUT_VAE,
    load,
    read_json,
    read_log,
)
from tests.wandb_files import history

TRAIN = ["method=siamfc", *TINY_RUN_WITHOUT_VAE, "output_dir=run"]
KEY = "network.backbone.layers.0.weight"


def test_early_stopping_ends_a_run_that_then_counts_as_finished(sotlab, tmp_path):
    command = [
        *TRAIN,
        NO_WANDB,
        "trainer.max_epochs=9",
        "benchmark.every_n_epochs=5",
        "callbacks=early_stopping",
    ]
    command += ["callbacks.early_stopping.patience=2", "+callbacks.early_stopping.min_delta=1"]
    sotlab(*command).succeeded()
    assert read_json(tmp_path / "run/metrics.json")["epochs"]["last"]["epoch"] == 2
    (tmp_path / "run/metrics.json").unlink()  # It was killed just before its end.
    sotlab(*command).succeeded()
    assert load(tmp_path / "run", "last")["epoch"] == 2


def test_model_checkpoint_keeps_further_epochs_that_load(sotlab, tmp_path):
    sotlab(*TRAIN, NO_WANDB, "callbacks=model_checkpoint").succeeded()
    kept = sorted(tmp_path.glob("run/checkpoints/model_checkpoint/*.ckpt"))
    assert len(kept) == 2
    assert (tmp_path / "run/checkpoints/best.ckpt").is_file()
    load_tracker(kept[0])


@pytest.mark.parametrize(
    "added",
    [
        ["+callbacks.mine._target_={}callbacks.Timer", "+logger.mine._target_={}loggers.CSVLogger"],
        [
            "+trainer.callbacks=[{{_target_:{}callbacks.Timer}}]",
            "+trainer.logger._target_={}loggers.CSVLogger",
        ],
    ],
)
def test_the_users_are_added_to_sotlabs_own(sotlab, tmp_path, added):
    sotlab(*TRAIN, *(one.format("lightning.pytorch.") for one in added)).succeeded()
    run = tmp_path / "run"
    assert "Timer" in load(run, "last")["callbacks"]
    (theirs,) = run.glob("logs/lightning_logs/*/metrics.csv")
    assert "val/success_auc" in theirs.read_text()
    assert list(read_log(run, "val/success_auc")) == [0, 1]
    assert sum("val/success_curve_table" in row for row in history(run)) == 2


def test_averaged_weights_are_the_ones_scored_and_saved(sotlab, tmp_path):
    averaging = ["callbacks=weight_averaging", "callbacks.weight_averaging.decay=0.75"]
    two_steps = [*TRAIN, NO_WANDB, "trainer.max_epochs=1", "optimizer=sgd", "schedule=geometric"]
    sotlab(*two_steps, *averaging).succeeded()
    sotlab(*two_steps, "output_dir=second").succeeded()
    sotlab(*two_steps, "+trainer.limit_train_batches=1", "output_dir=first").succeeded()
    first, second, averaged = (
        load(tmp_path / run, "best")["state_dict"][KEY] for run in ("first", "second", "run")
    )
    assert not torch.allclose(averaged, second, atol=1e-7, rtol=0)
    torch.testing.assert_close(averaged, 0.75 * first + 0.25 * second, atol=1e-7, rtol=0)

    again = [
        "task=evaluate",
        "checkpoint=run/checkpoints/best.ckpt",
        *TINY_BENCHMARK,
        NO_WANDB,
        NO_REPORT,
    ]
    sotlab(*again, "output_dir=again").succeeded()
    boxes = (
        sorted(one.read_text() for one in tmp_path.glob(f"{run}/boxes/*"))
        for run in ("run", "again")
    )
    assert next(boxes) == next(boxes)


def test_a_checkpoint_is_saved_only_if_it_can_be_read_safely(sotlab):
    command = [*TRAIN, NO_WANDB, "model._target_=tests.spies.WithHyperparameters"]
    command += ["+callbacks.mine._target_=tests.spies.NumpyState"]
    sotlab(*command, "+callbacks.mine.shape=[2]").refused("numpy.ndarray", "plain values")
    sotlab(*command, "+callbacks.mine.shape=[]").succeeded()
    load_tracker("run/checkpoints/best.ckpt")


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("model_checkpoint", "val/auc"),
        ("early_stopping", "generated/success_auc"),
        ("early_stopping", "val_loss"),
    ],
)
def test_monitoring_what_is_not_logged_is_refused(sotlab, name, key):
    command = [*TRAIN, NO_WANDB, "benchmark.every_n_epochs=2", f"callbacks={name}"]
    sotlab(*command, f"callbacks.{name}.monitor={key}").refused(key)


def test_a_callback_can_be_ablated(sotlab, tmp_path):
    sotlab("-m", *TRAIN, NO_WANDB, "callbacks=none,weight_averaging").succeeded()
    first, second = (load(folder, "last") for folder in tmp_path.glob("run/callbacks=*"))
    assert not torch.equal(first["state_dict"][KEY], second["state_dict"][KEY])
