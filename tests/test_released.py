"""What version 0.4 made and documented must keep working, and give the same results.

Only the command line and the top level of sotlab are used, so inner modules are free to move.
"""

import csv
import hashlib
import re

import numpy as np
import pytest
import torch
from lightning.pytorch import LightningModule

from sotlab import load_tracker, read_frame
from tests.support import NO_REPORT, NO_WANDB, REPOSITORY, load, read_json, read_table

RELEASE = REPOSITORY / "tests/fixtures/release-0.4"
EXPECTED = RELEASE / "expected"
TARGETS = ("Amber", "Beryl")
OTB = ["benchmark=otb", f"benchmark.root={RELEASE / 'otb'}"]
QUIET = [NO_REPORT, NO_WANDB, "output_dir=out"]
TRAINING = ["data=plain", f"data.root={RELEASE / 'videos'}", *OTB, *QUIET, "trainer.max_epochs=1"]
SHARES = ("success_auc", "precision_20px", "success_rate_50", "normalised_precision")

# In pixels. Online learning amplifies rounding, and int8's depends on the CPU's instructions.
TOLERANCES = {
    **dict.fromkeys(["siamfc.ckpt", "cfnet.ckpt", "timm.ckpt", "model.onnx"], 0.05),
    "particle.ckpt": 0.6,
    "model.int8.onnx": 1.0,
}


def boxes_in(folder):
    return np.array([np.loadtxt(folder / f"{name}.txt", delimiter=",") for name in TARGETS])


def scores_in(folder):
    metrics = read_json(folder / "metrics.json")
    return {key: metrics[key] for key in (*SHARES, "centre_error")}


@pytest.mark.parametrize(("name", "pixels"), TOLERANCES.items())
def test_a_checkpoint_gives_the_same_boxes_and_scores(sotlab, tmp_path, name, pixels):
    checkpoint = f"checkpoint={RELEASE / 'checkpoints' / name}"
    sotlab("task=evaluate", checkpoint, *OTB, *QUIET).succeeded()
    assert boxes_in(tmp_path / "out/boxes") == pytest.approx(boxes_in(EXPECTED / name), abs=pixels)
    scores, expected = scores_in(tmp_path / "out"), scores_in(EXPECTED / name)
    assert scores.pop("centre_error") == pytest.approx(expected.pop("centre_error"), abs=pixels)
    assert scores == pytest.approx(expected, abs=pixels / 20)


@pytest.mark.parametrize("name", sorted(TOLERANCES.keys() - {"particle.ckpt"}))
def test_load_tracker_gives_them_too(name):
    """The particle tracker is left out, since an evaluation chooses its seed."""
    first, *others = map(read_frame, sorted((RELEASE / "otb/Amber/img").iterdir()))
    expected = boxes_in(EXPECTED / name)[0] - (1, 1, 0, 0)  # OTB counts pixels from 1.
    tracker = load_tracker(RELEASE / "checkpoints" / name)
    tracker.init(first, expected[0])
    boxes = np.array([tracker.update(image)[0] for image in others])
    assert boxes == pytest.approx(expected[1:], abs=TOLERANCES[name])


@pytest.mark.parametrize(
    ("name", "experiment"),
    [
        ("siamfc", "siamfc_cpu"),
        ("cfnet", "cfnet_cpu"),
        ("particle", "particle_cpu"),
        ("timm", "siamfc_cpu"),
    ],
)
def test_training_continues_from_a_checkpoints_weights(sotlab, tmp_path, name, experiment):
    """Two small steps move the weights, but leave them far closer than a new start would."""
    path = RELEASE / f"checkpoints/{name}.ckpt"
    step = ["data.pairs_per_epoch=16", "optimizer.lr=1e-4", "seed=1", "data.val_starts=1"]
    sotlab(f"experiment={experiment}", f"checkpoint={path}", *TRAINING, *step).succeeded()
    before, after = (
        torch.cat([one.flatten() for one in content["state_dict"].values() if one.ndim == 4])
        for content in (torch.load(path, weights_only=True), load(tmp_path / "out", "last"))
    )
    assert 0 < (after - before).norm() / before.norm() < 0.01


def test_a_run_is_scored_again(sotlab, tmp_path):
    sotlab("task=score", f"results={RELEASE / 'run'}", *OTB, *QUIET).succeeded()
    assert scores_in(tmp_path / "out") == pytest.approx(scores_in(RELEASE / "run"))


def test_a_run_is_reported_with_its_pictures(sotlab, tmp_path):
    report = ["task=report", f"runs={RELEASE / 'run'}", "report.max_targets=1", "output_dir=out"]
    sotlab(*report, *OTB).succeeded()
    (row,), stored = read_table(tmp_path / "out", "ope-scores"), scores_in(RELEASE / "run")
    assert float(row["Success AUC"]) == pytest.approx(stored["success_auc"])
    assert float(row["Centre error in px"]) == pytest.approx(stored["centre_error"])
    for figure in ("training-siamfc", "ope-*-responses-siamfc"):
        assert list(tmp_path.glob(f"out/report/figures/{figure}.png"))


def test_a_sweep_is_reported_with_the_same_arms_and_scores(sotlab, tmp_path):
    def parsed(cell):
        return float(cell) if re.fullmatch(r"-?[\d.]+", cell) else cell

    runs = f"runs={RELEASE / 'sweep'}"
    sotlab("task=report", runs, "report.max_targets=0", "output_dir=out").succeeded()
    for table in ("ope-arms", "ope-scores"):
        stored = csv.DictReader((EXPECTED / f"{table}.csv").read_text().splitlines())
        for row, expected in zip(read_table(tmp_path / "out", table), stored, strict=True):
            found = [parsed(row[key]) for key in expected]
            assert found == pytest.approx(list(map(parsed, expected.values())))


@pytest.mark.parametrize("augment", ["augment.ratio=0", "augment.ratio=1 augment.positives=blur"])
def test_a_seed_draws_the_same_pairs(sotlab, monkeypatch, augment):
    batches = []
    monkeypatch.setattr(
        LightningModule, "on_train_batch_start", lambda _, batch, index: batches.append(batch)
    )
    recipe = ["experiment=siamfc_cpu", "seed=0", "data.pairs_per_epoch=64", *augment.split()]
    sotlab(*recipe, *TRAINING, "backbone.width=8", "backbone.channels=8").succeeded()
    digests = {}
    for field in ("exemplars", "searches", "offsets"):
        values = torch.cat([getattr(batch, field) for batch in batches])[:64].numpy()
        digests[field] = f"{values.dtype} {values.shape} {hashlib.sha256(values).hexdigest()}"
    assert digests == read_json(EXPECTED / "pairs.json")[augment]


@pytest.mark.parametrize("command", (RELEASE / "commands.txt").read_text().splitlines())
def test_a_documented_command_still_composes(sotlab, monkeypatch, command):
    """Of a multirun it takes the first job, since --cfg shows only one."""
    monkeypatch.chdir(REPOSITORY)
    _, *words = command.split()
    if "-m" in words:
        words = [word if "[" in word else word.partition(",")[0] for word in words if word != "-m"]
    assert "seed: 0" in sotlab(*words, "--cfg", "job").succeeded().out
