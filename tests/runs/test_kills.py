"""Training that is killed, or runs out of disk, and then goes on."""

import gc
import multiprocessing
import os
import random
import signal
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from sotlab import read_frame
from sotlab.core.box_files import read_boxes
from sotlab.evaluation.results import Evaluation
from sotlab.methods.siamfc.module import SiamFCModule
from sotlab.methods.siamfc.tracker import SiamFCTracker
from sotlab.training.csv_log import CsvFile
from tests.conftest import call_main
from tests.spies import DROPOUT
from tests.support import NO_WANDB, TINY_RUN, load, read_json, read_log, same_weights
from tests.wandb_files import history, of_kind

SHORT = [*TINY_RUN, DROPOUT, "data.val_starts=1", "trainer.enable_progress_bar=false"]
RUN = [*SHORT, NO_WANDB]
MOMENTS = {
    "training": (SiamFCModule, "on_train_batch_start"),
    "tracking": (SiamFCTracker, "advance"),
    "writing": (os, "fsync"),
}
READERS = {
    ".ckpt": lambda path: torch.load(path, weights_only=True),
    ".csv": lambda path: path.read_text().endswith("\n") or pytest.fail(f"{path} is cut off"),
    ".json": read_json,
    ".npz": lambda path: dict(np.load(path)),
    ".png": read_frame,
    ".txt": read_boxes,
    ".yaml": lambda path: yaml.safe_load(path.read_text())["wandb"],
}


def at_each(patch, kind, react):
    owner, name = MOMENTS[kind]
    original = getattr(owner, name)
    patch.setattr(owner, name, lambda *given: react(*given) or original(*given))


def killed(arguments, kind, moment):
    """Runs in a forked process, which dies at the `moment`-th event of a kind."""
    events = count()

    def die(subject, *_):
        if next(events) == moment:
            if kind == "writing":
                subject.truncate(os.fstat(subject.fileno()).st_size // 2)
            os.killpg(0, signal.SIGKILL)

    def run():
        os.setsid()
        at_each(pytest.MonkeyPatch(), kind, die)
        call_main(arguments)

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


def outcome(folder):
    """All that a run leaves, but for times."""
    metrics, logs = read_json(folder / "metrics.json"), CsvFile(folder / "logs/metrics.csv").rows()
    keys = ("train/mean_loss", "train/generated_share", "val/success_auc", "generated/success_auc")
    return {
        "scores": (metrics["targets"], metrics["epochs"]),
        "boxes": [file.read_text() for file in sorted(folder.glob("boxes/*"))],
        "steps": [row["step"] for row in logs],
        "epochs": np.float32([list(read_log(folder, key).values()) for key in keys]).tolist(),
        "files": sorted(path.name for path in folder.glob("logs/**/*.*")),
        "curves": (folder / "logs/curves.csv").read_text(),
    }


def assert_same_run(folder, straight):
    for name in ("last", "best"):
        assert same_weights(load(folder, name), load(straight, name))
    assert outcome(folder) == outcome(straight)


@pytest.fixture(scope="module")
def straight(tmp_path_factory):
    """An undisturbed run, and how many events of each kind it had."""
    folder, events = tmp_path_factory.mktemp("straight"), {kind: [] for kind in MOMENTS}
    assert call_main([*RUN, f"output_dir={folder}/to-fill-the-cache"]) == 0
    with pytest.MonkeyPatch.context() as patch:
        for kind, seen in events.items():
            at_each(patch, kind, lambda *_, seen=seen: seen.append(None))
        assert call_main([*RUN, f"output_dir={folder}/run"]) == 0
    return folder / "run", {kind: len(seen) for kind, seen in events.items()}


@pytest.mark.parametrize("workers", [0, 2])
def test_two_epochs_a_kill_and_two_more_are_four_straight(sotlab, tmp_path, workers):
    command = [*RUN, "trainer.max_epochs=4", f"data.workers={workers}"]
    sotlab(*command, "output_dir=straight").succeeded()
    killed([*command, "output_dir=run"], "training", moment=5)
    assert "Epochs done before: 2 of 4" in sotlab(*command, "output_dir=run").succeeded().out
    assert_same_run(tmp_path / "run", tmp_path / "straight")


@pytest.mark.parametrize("number", range(20))
def test_a_kill_at_any_moment_damages_nothing(sotlab, tmp_path, straight, number):
    reference, events = straight
    kind = "training" if number < 3 else "tracking" if number < 7 else "writing"
    moment = random.Random(0).sample(range(events[kind]), events[kind])[number % events[kind]]
    killed([*RUN, "output_dir=run"], kind, moment)
    for path in (tmp_path / "run").rglob("[!.]*.*"):
        READERS[path.suffix](path)
    sotlab(*RUN, "output_dir=run").succeeded()
    assert_same_run(tmp_path / "run", reference)
    assert not list((tmp_path / "run").rglob("*.part"))


def test_other_settings_are_named_and_change_nothing(sotlab, tmp_path):
    killed([*RUN, "output_dir=run"], "training", moment=3)
    before = (tmp_path / "run/checkpoints/last.ckpt").read_bytes()
    changed = sotlab(*RUN, "output_dir=run", "optimizer.lr=0.5", "trainer.max_epochs=9")
    changed.refused("optimizer.lr (0.01, now 0.5)", "trainer.max_epochs (2, now 9)")
    (tmp_path / "run/epochs.json").unlink()
    sotlab(*RUN, "output_dir=run").refused("epochs.json is missing")
    assert (tmp_path / "run/checkpoints/last.ckpt").read_bytes() == before


def test_a_finished_run_is_left_alone(sotlab, straight):
    folder, _ = straight
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("[!.]*.*")}
    assert "Finished before" in sotlab(*RUN, f"output_dir={folder}").succeeded().out
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("[!.]*.*")} == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="This system has no /dev/full")
def test_a_full_disk_is_named_and_costs_one_epoch(sotlab, tmp_path, straight, monkeypatch):
    run = tmp_path / "run"

    def fill_the_disk(module):
        if module.current_epoch == 1:
            (run / "checkpoints/.last.ckpt.part").symlink_to("/dev/full")

    with monkeypatch.context() as patch:
        patch.setattr(SiamFCModule, "on_train_epoch_start", fill_the_disk)
        full = sotlab(*SHORT, "output_dir=run")
    full.refused("checkpoints/last.ckpt: No space left on device", "repeat the command")
    assert load(run, "last")["epoch"] == 0

    sotlab(*SHORT, "output_dir=run").succeeded()
    assert_same_run(run, straight[0])
    first, second = of_kind(run, "run")
    assert first.run_id == second.run_id == read_json(run / "run.json")["wandb_id"]
    assert second.resume
    assert [row["epoch"] for row in history(run) if "val/success_auc" in row] == [0, 1]


def test_nothing_is_kept_from_epoch_to_epoch_or_from_job_to_job(sotlab, monkeypatch):
    def alive(module):
        kinds = [type(one) for one in gc.get_objects()]
        seen.append((kinds.count(Evaluation), kinds.count(SiamFCModule)))

    seen = []
    gc.collect()
    alive(None)
    monkeypatch.setattr(SiamFCModule, "on_train_end", alive)
    command = ["trainer.max_epochs=4", "optimizer.lr=0.01,1e30,0.02", "report.max_targets=0"]
    assert sotlab("-m", *RUN, *command).code == 1
    assert (np.array(seen[1:]) - seen[0]).tolist() == [[1, 1], [1, 1]]
