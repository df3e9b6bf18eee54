import signal

import numpy as np
import pytest
import torch
import yaml

from sotlab.core.box_files import read_boxes
from sotlab.methods.siamfc.losses import TripletLoss
from sotlab.methods.siamfc.module import SiamFCModule
from sotlab.training.history import History
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    TINY_BENCHMARK,
    TINY_DATA,
    TINY_RUN,
    TINY_RUN_WITHOUT_VAE,
    TINY_TRAINING,
    cut_in_half,
    load,
    read_json,
    read_log,
    same_weights,
    write_got10k,
    write_lasot,
    write_otb,
    write_small_vid,
)

SCORES = {"success_auc", "precision_20px", "success_rate_50"}
SCORES |= {"normalised_precision", "centre_error"}
CURVES = {"success_curve", "precision_curve", "normalised_precision_curve"}
RUN = [*TINY_RUN, NO_WANDB]
QUIET = [NO_WANDB, NO_REPORT]


@pytest.fixture
def held_out_scores(monkeypatch):
    """Dictates each epoch's score on the held-out videos."""

    def dictate(*scores):
        note = History.note

        def dictated(self, epoch, values):
            if "val" in values:
                values["val"]["success_auc"] = scores[epoch]
                values["val_targets"] = dict.fromkeys(values["val_targets"], scores[epoch])
            note(self, epoch, values)

        monkeypatch.setattr(History, "note", dictated)

    return dictate


def test_a_run_leaves_its_results(trained):
    metrics = read_json(trained / "metrics.json")
    assert (metrics["benchmark"], metrics["protocol"]) == ("generated videos (2)", "ope")
    assert SCORES | {"fps", "attributes", "format_version"} <= set(metrics)
    assert list(metrics["targets"]) == ["Scene01", "Scene02"]
    for name, target in metrics["targets"].items():
        assert set(target) == SCORES | CURVES
        assert read_boxes(trained / f"boxes/{name}.txt").shape == (6, 4)
    aucs = [target["success_auc"] for target in metrics["targets"].values()]
    assert metrics["success_auc"] == pytest.approx(np.mean(aucs))


def test_a_run_records_how_it_was_made(trained):
    record = read_json(trained / "run.json")
    assert (record["seed"], record["choices"]["loss"]) == (0, "triplet")
    assert record["packages"]["torch"] in torch.__version__
    assert record["precision"]["training"] == "32-true"
    assert len({record["fingerprints"][data] for data in ("train", "val", "benchmark")}) == 3
    assert yaml.safe_load((trained / "config.yaml").read_text())["backbone"]["width"] == 8


def test_every_epoch_is_logged_and_the_results_belong_to_the_best(trained):
    held_out, scores = (read_log(trained, f"{name}/success_auc") for name in ("val", "generated"))
    best = load(trained, "best")["epoch"]
    assert list(scores) == list(read_log(trained, "train/mean_loss")) == [0, 1]
    assert held_out[best] == max(held_out.values())
    assert read_json(trained / "metrics.json")["success_auc"] == pytest.approx(scores[best])
    assert len(list(trained.glob("logs/pictures/*-epoch*.png"))) == 4
    assert len((trained / "logs/curves.csv").read_text().splitlines()) == 1 + 2 * 2 * (21 + 51)


def test_generated_videos_are_never_labelled_otb(trained):
    for file in ("metrics.json", "logs/metrics.csv", "logs/curves.csv"):
        assert "otb" not in (trained / file).read_text().lower()


def test_an_early_best_epoch_is_scored_even_if_the_callback_skipped_it(
    sotlab, tmp_path, held_out_scores
):
    held_out_scores(0.9, 0.1, 0.2)
    summary = sotlab(*RUN, "trainer.max_epochs=3", "benchmark.every_n_epochs=2", "output_dir=run")
    sotlab(
        "task=evaluate",
        "checkpoint=run/checkpoints/best.ckpt",
        *TINY_BENCHMARK,
        NO_WANDB,
        NO_REPORT,
        "output_dir=again",
    ).succeeded()

    run = tmp_path / "run"
    assert f"Output: {run}" in summary.succeeded().out
    assert (load(run, "best")["epoch"], load(run, "last")["epoch"]) == (0, 2)
    assert list(read_log(run, "generated/success_auc")) == [1, 2]
    assert (
        read_json(run / "metrics.json")["targets"]
        == read_json(tmp_path / "again/metrics.json")["targets"]
    )


def test_a_warm_up_trains_as_logistic_and_cannot_be_best(sotlab, tmp_path, held_out_scores):
    held_out_scores(0.9, 0.1)
    sotlab(*RUN, "loss=triplet", "loss.warmup_epochs=1", "output_dir=warm").succeeded()
    sotlab(*RUN, "loss=logistic", "output_dir=logistic").succeeded()

    warm, logistic = (read_log(tmp_path / run, "train/mean_loss") for run in ("warm", "logistic"))
    assert warm[0] == logistic[0]
    assert warm[1] != logistic[1]
    epochs = read_json(tmp_path / "warm/metrics.json")["epochs"]
    assert {role: one["epoch"] for role, one in epochs.items()} == {
        "warmup": 0,
        "best": 1,
        "last": 1,
    }


def test_weights_follow_the_seed_and_not_the_workers_or_the_scoring(sotlab, tmp_path, trained):
    sotlab(*RUN, "data.workers=1", "benchmark.every_n_epochs=5", "output_dir=same").succeeded()
    sotlab(*RUN, "seed=1", "output_dir=other").succeeded()
    assert same_weights(load(trained, "last"), load(tmp_path / "same", "last"))
    assert not same_weights(load(trained, "last"), load(tmp_path / "other", "last"))


def test_a_warm_start_begins_from_the_checkpoint(sotlab, tmp_path, trained):
    start = f"checkpoint={trained}/checkpoints/last.ckpt"
    sotlab(*RUN, start, "seed=5", "loss=triplet", "optimizer.lr=0", "output_dir=run").succeeded()
    assert load(tmp_path / "run", "last")["sotlab"] == load(trained, "last")["sotlab"]
    key = "network.backbone.layers.0.weight"
    assert torch.equal(
        *(load(run, "last")["state_dict"][key] for run in (trained, tmp_path / "run"))
    )
    sotlab(*RUN, start, "backbone.width=16").refused("do not fit", "'width': 8")


@pytest.mark.parametrize("loss", ["logistic", "triplet"])
def test_training_learns(sotlab, tmp_path, loss):
    budget = ["data.pairs_per_epoch=160", "trainer.max_epochs=3", "augment=siamfc"]
    budget += ["augment.ratio=0"]  # A VAE of two steps would only paste grey over the targets.
    budget += ["loss.hard_negatives=256"]  # The hardest few take longer than this to fall.
    sotlab(
        *TINY_RUN_WITHOUT_VAE,
        NO_WANDB,
        *budget,
        f"loss={loss}",
        "optimizer.lr=0.03",
        "output_dir=run",
    ).succeeded()
    losses = read_log(tmp_path / "run", "train/mean_loss")
    assert losses[2] < 0.8 * losses[0]
    assert read_log(tmp_path / "run", "train/hits")[2] > 0.5


def test_the_original_recipe_runs(sotlab, tmp_path):
    budget = [
        "data.pairs_per_epoch=2",
        "data.batch_size=2",
        "data.workers=0",
        "trainer.max_epochs=1",
    ]
    videos = [*TINY_DATA, "data.max_val_frames=2", "benchmark.videos=1", "benchmark.frames=2"]
    sotlab("experiment=siamfc_original", *budget, *videos, *QUIET, "output_dir=run").succeeded()
    assert load(tmp_path / "run", "best")["sotlab"]["parts"]["backbone"]["name"] == "alexnet"


def test_divergence_stops_training_and_keeps_the_last_good_epoch(sotlab, tmp_path, monkeypatch):
    factors, forward = iter([1, 1, 1, float("nan")]), TripletLoss.forward
    monkeypatch.setattr(TripletLoss, "forward", lambda *given: forward(*given) * next(factors))
    sotlab(*RUN, "loss=triplet", "output_dir=run").refused("diverged", "step 3", "last.ckpt")
    last = load(tmp_path / "run", "last")
    assert last["epoch"] == 0
    assert all(tensor.isfinite().all() for tensor in last["state_dict"].values())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_fails_and_says_how_to_resume(sotlab, tmp_path, monkeypatch, stop):
    def signal_in_the_second_epoch(self, *_):
        if self.current_epoch == 1:
            signal.raise_signal(stop)

    monkeypatch.setattr(SiamFCModule, "on_train_batch_start", signal_in_the_second_epoch)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs start deaf to it.
    finished = sotlab(*RUN, "output_dir=run")
    for number, handler in handlers.items():
        signal.signal(number, handler)
    assert finished.code == 130
    assert f"To resume, repeat the command with output_dir={tmp_path / 'run'}" in finished.err
    assert load(tmp_path / "run", "last")["epoch"] == 0


class TestOnFiles:
    @pytest.fixture
    def train(self, sotlab, tmp_path):
        write_small_vid(tmp_path / "vid", frames=20)
        write_otb(tmp_path / "otb", "Deer", range(1, 72))
        data = ["data=vid", "data.root=vid", "benchmark=otb", "benchmark.root=otb"]
        return lambda *more: sotlab(*TINY_TRAINING, *data, NO_WANDB, "output_dir=run", *more)

    def test_otb_is_scored_each_epoch(self, train, tmp_path):
        assert "OTB (1 of 100), OPE: success AUC" in train().succeeded().out
        assert list(read_log(tmp_path / "run", "otb/success_auc")) == [0, 1]
        assert "MB" in read_json(tmp_path / "run/metrics.json")["attributes"]

    @pytest.mark.parametrize("frame", ["otb/Deer/img/0040.jpg", "vid/Data/VID/val/c/000002.JPEG"])
    def test_a_broken_frame_to_track_is_found_before_training(self, train, tmp_path, frame):
        cut_in_half(tmp_path / frame)
        train().refused(frame)
        assert not (tmp_path / "run").exists()

    def test_an_empty_first_box_is_found_before_training(self, train, tmp_path):
        truth = tmp_path / "otb/Deer/groundtruth_rect.txt"
        truth.write_text(truth.read_text().replace("10,11,20,16", "0,0,0,0", 1))
        train().refused("Deer/img/0001.jpg is empty")
        assert not (tmp_path / "run").exists()

    def test_a_broken_training_frame_is_named_in_the_summary(self, train, tmp_path):
        cut_in_half(tmp_path / "vid/Data/VID/train/a/000002.JPEG")
        assert "a/000002.JPEG" in train("data.pairs_per_epoch=40").succeeded().out
        assert read_log(tmp_path / "run", "train/redrawn_pairs")[1] > 0

    def test_training_on_a_benchmark_video_is_refused(self, train, tmp_path):
        frame = tmp_path / "vid/Data/VID/train/a/000000.JPEG"
        frame.write_bytes((tmp_path / "otb/Deer/img/0009.jpg").read_bytes())
        train().refused("evaluation only")


@pytest.mark.parametrize("layout", ["got10k", "lasot"])
def test_one_download_serves_for_training_and_as_the_benchmark(sotlab, tmp_path, layout):
    for video in ("train/a", "train/b", "val/c"):
        write_got10k(tmp_path / "got10k", video, cover=[8, 8, 8, 0])
    for number in (1, 2, 3):
        write_lasot(tmp_path / "lasot", f"airplane/airplane-{number}", occluded=(0, 0, 0, 1))
    groups = [f"{group}={layout}" for group in ("data", "data.root", "benchmark", "benchmark.root")]
    settings = [*groups, "benchmark.protocol=sre", NO_WANDB, "output_dir=run"]
    assert "2 frames without a usable box" in sotlab(*TINY_TRAINING, *settings).succeeded().out
    metrics = read_json(tmp_path / "run/metrics.json")
    assert (metrics["protocol"], "ao" in metrics) == ("sre", layout == "got10k")
    logged = read_log(tmp_path / "run", f"{layout}/success_auc")[metrics["epochs"]["best"]["epoch"]]
    assert logged == pytest.approx(metrics["success_auc"])
