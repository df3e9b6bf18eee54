import shutil
import sys

import cv2
import pytest
import torch
from filelock import FileLock

from sotlab.methods.siamfc.module import SiamFCModule
from sotlab.methods.siamfc.tracker import SiamFCTracker
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    TINY_RUN,
    read_json,
    smooth_noise,
    write_otb,
    write_rows,
)

PLUG_IN = """
import numpy as np
from sotlab import Estimate, Tracker

class Still(Tracker):
    def __init__(self, weights):
        self.response = weights

    def init(self, image, box):
        self.box = np.array(box)

    def update(self, image):
        return Estimate(self.box, 1.0)
"""


@pytest.fixture
def evaluate(sotlab, trained, tmp_path):
    shutil.copy(trained / "checkpoints/best.ckpt", tmp_path / "a.ckpt")
    for video in "ABC":
        write_otb(tmp_path / "otb", video)
    usual = ["task=evaluate", "benchmark=otb", "benchmark.root=otb", NO_WANDB, NO_REPORT]
    return lambda *more: sotlab(*usual, "checkpoint=a.ckpt", "output_dir=run", *more)


@pytest.fixture
def starts(evaluate, monkeypatch):
    """Counts the tracker's starts. The run that it leaves behind was stopped at its third."""
    seen, start = [], SiamFCTracker.start

    def counting(*given):
        seen.append(given)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return start(*given)

    monkeypatch.setattr(SiamFCTracker, "start", counting)
    stopped = evaluate()
    assert stopped.code == 130
    assert "repeat the command with output_dir=" in stopped.err
    return seen


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


def test_the_same_command_tracks_only_what_is_left(evaluate, starts, tmp_path):
    (tmp_path / "a.ckpt").rename(tmp_path / "moved.ckpt")
    assert "2 of 3" in evaluate("checkpoint=moved.ckpt").succeeded().out
    assert len(starts) == 3 + 1
    assert len(read_json(tmp_path / "run/run.json")["resumed"]) == 1

    evaluate("checkpoint=moved.ckpt", "output_dir=straight").succeeded()
    resumed, straight = (read_json(tmp_path / one / "metrics.json") for one in ("run", "straight"))
    assert resumed["targets"] == straight["targets"]
    assert resumed["fps"] > 0


def test_a_finished_evaluation_is_shown_again_and_left_alone(evaluate, tmp_path):
    first = evaluate().succeeded()
    before = contents(tmp_path / "run")
    assert evaluate().succeeded().out.endswith(first.out)
    assert contents(tmp_path / "run") == before


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("tracker.window_weight=0.5", "tracker.window_weight (0.3, now 0.5)"),
        ("seed=1", "seed (0, now 1)"),
        ("runtime=plain", "runtime.fold_batch_norm"),
        ("benchmark.protocol=sre", "benchmark.protocol (ope, now sre)"),
        ("benchmark.targets=[A,C]", "the benchmark's targets"),
    ],
)
def test_other_settings_never_get_the_boxes(evaluate, starts, tmp_path, change, named):
    before = contents(tmp_path / "run")
    evaluate(change).refused(named, "another output_dir")
    assert contents(tmp_path / "run") == before


def test_other_weights_under_the_same_name_never_get_the_boxes(evaluate, starts, tmp_path):
    checkpoint = torch.load(tmp_path / "a.ckpt", weights_only=True)
    checkpoint["state_dict"]["network.bias"] += 1
    torch.save(checkpoint, tmp_path / "a.ckpt")
    evaluate().refused("differs in the checkpoint.")


def test_changed_ground_truth_never_gets_the_boxes(evaluate, starts, tmp_path):
    (tmp_path / "otb/A/groundtruth_rect.txt").write_text("12,11,20,16\n" * 4)
    evaluate().refused("the benchmark's targets")


@pytest.mark.parametrize(
    ("weights", "file", "named"),
    [
        ("own/w.pt", "own/w.pt", "the file in tracker.weights"),
        ("own", "own/w.pt", "the file in tracker.weights"),
        ("[{_target_: builtins.dict, path: own/w.pt}]", "own/w.pt", "tracker.weights.0.path"),
        ("own/w.pt", "still.py", "the code of"),
    ],
)
def test_a_plug_ins_own_weights_and_code_count(
    evaluate, tmp_path, monkeypatch, weights, file, named
):
    (tmp_path / "mine/tracker").mkdir(parents=True)
    (tmp_path / "mine/tracker/still.yaml").write_text(f"_target_: still.Still\nweights: {weights}")
    (tmp_path / "still.py").write_text(PLUG_IN)
    (tmp_path / "own").mkdir()
    (tmp_path / "own/w.pt").write_text("weights")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "still", raising=False)
    settings = ["checkpoint=null", "tracker=still", "--config-dir", "mine"]
    evaluate(*settings).succeeded()
    (tmp_path / "still.py").write_text(PLUG_IN + "# A comment.")
    del sys.modules["still"]
    assert "3 of 3" in evaluate(*settings).succeeded().out
    (tmp_path / file).write_text(PLUG_IN + "CHANGED = True")
    del sys.modules["still"]
    evaluate(*settings).refused(named)


def test_two_processes_cannot_resume_at_once(evaluate, starts, tmp_path):
    with FileLock(tmp_path / "run/.lock"):
        evaluate().refused("Another run is writing")


def test_a_changed_frame_of_the_same_length_never_gets_the_boxes(sotlab, tmp_path):
    write_rows(tmp_path / "mine/a/groundtruth.txt", [[20, 20, 30, 30]] * 7)
    for number in range(7):
        cv2.imwrite(str(tmp_path / f"mine/a/{number}.bmp"), smooth_noise())
    command = ["task=evaluate", "tracker=kcf", "benchmark=plain", "benchmark.root=mine"]
    command += [NO_WANDB, NO_REPORT, "output_dir=run"]
    sotlab(*command).succeeded()
    cv2.imwrite(str(tmp_path / "mine/a/2.bmp"), smooth_noise(seed=1))
    sotlab(*command).refused("the benchmark's frames")


@pytest.mark.parametrize("launch", [[], ["-m", "seed=0,1", "report.max_targets=0"]])
def test_a_folder_without_a_result_or_a_checkpoint_is_free(sotlab, tmp_path, monkeypatch, launch):
    command = [*launch, *TINY_RUN, "trainer.max_epochs=1", NO_WANDB, "output_dir=run"]
    with monkeypatch.context() as patch:
        patch.setattr(SiamFCModule, "training_step", lambda *_: 1 / 0)
        assert "ZeroDivisionError" in sotlab(*command).err
    sotlab(*command, "optimizer.lr=0.002").succeeded()
    for record in tmp_path.rglob("run.json"):
        assert read_json(record)["identity"]["optimizer.lr"] == 0.002
        assert "resumed" not in read_json(record)
        assert "lr: 0.002" in record.with_name("config.yaml").read_text()


@pytest.mark.parametrize("name", ["config.yaml", "run.json"])
def test_a_users_own_file_is_never_taken_for_a_trace(evaluate, tmp_path, name):
    write_rows(tmp_path / "run" / name, ["mine"])
    evaluate().refused(name)
    assert (tmp_path / "run" / name).read_text() == "mine\n"
