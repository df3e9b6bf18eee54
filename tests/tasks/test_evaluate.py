import shutil
import zipfile

import numpy as np
import pytest
import yaml

import sotlab as package
from sotlab.core.box_files import read_boxes
from sotlab.datasets.otb import read_otb
from sotlab.evaluation.scores import score_run
from sotlab.methods.correlation.kcf import KCFTracker
from sotlab.methods.siamfc.tracker import SiamFCTracker
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    TINY_BENCHMARK,
    cut_in_half,
    read_json,
    read_table,
    write_got10k,
    write_otb,
)

OTB = ["benchmark=otb", "benchmark.root=otb"]


@pytest.fixture
def evaluate(sotlab, trained):
    checkpoint = f"checkpoint={trained}/checkpoints/best.ckpt"
    usual = ["task=evaluate", checkpoint, NO_WANDB, NO_REPORT, "output_dir=run"]
    return lambda *more: sotlab(*usual, *more)


@pytest.mark.parametrize("extra", [[], ["tracker=siamfc"], ["experiment=siamfc_original"]])
def test_a_checkpoint_alone_repeats_its_runs_results(evaluate, trained, tmp_path, extra):
    evaluate(*TINY_BENCHMARK, *extra).succeeded()
    for file in (trained / "boxes").iterdir():
        assert (tmp_path / "run/boxes" / file.name).read_text() == file.read_text()


@pytest.mark.parametrize("runtime", ["runtime=plain", "runtime.side_by_side=2"])
def test_the_runtime_does_not_change_the_boxes(evaluate, tmp_path, runtime):
    # A network of a few steps has flat maps, on which rounding can move a finely upsampled peak.
    exact = [*TINY_BENCHMARK, "runtime.precision=32-true", "tracker.upsampling=4"]
    evaluate(*exact).succeeded()
    usual = (tmp_path / "run").rename(tmp_path / "usual")
    evaluate(*exact, runtime).succeeded()
    ours, theirs = (read_boxes(run / "boxes/Scene02.txt") for run in (tmp_path / "run", usual))
    assert ours == pytest.approx(theirs, abs=0.01)


def test_an_explicit_setting_wins_and_is_recorded(evaluate, tmp_path):
    evaluate(*TINY_BENCHMARK, "tracker.scale_damping=0", "tracker.scale_penalty=1").succeeded()
    boxes = read_boxes(tmp_path / "run/boxes/Scene01.txt")
    assert (boxes[:, 2:] == boxes[0, 2:]).all()
    tracker = yaml.safe_load((tmp_path / "run/config.yaml").read_text())["tracker"]
    assert (tracker["scale_damping"], tracker["window_weight"]) == (0, 0.3)
    assert "loss" not in read_json(tmp_path / "run/run.json")["choices"]


def test_python_gives_the_commands_boxes_and_the_files_give_its_scores(evaluate, trained, tmp_path):
    write_otb(tmp_path / "otb", "Mine")
    evaluate(*OTB).succeeded()
    (video,) = read_otb(tmp_path / "otb").targets

    tracker = package.load_tracker(trained / "checkpoints/best.ckpt")
    tracker.init(package.read_frame(video.path(0)), (9, 10, 20, 16))
    boxes, confidences = zip(*(tracker.update(video.frame(i)) for i in (1, 2, 3)), strict=True)

    file = tmp_path / "run/boxes/Mine.txt"
    assert file.read_text().startswith("10.0,11.0,20.0,16.0\n")
    assert read_boxes(file)[1:] == pytest.approx(np.array(boxes))
    assert all(0 <= confidence <= 1 for confidence in confidences)
    stored = read_json(tmp_path / "run/metrics.json")["targets"]["Mine"]["success_curve"]
    assert score_run(read_boxes(file), video.boxes).success.tolist() == stored


def test_after_a_broken_frame_is_mended_the_same_command_works(evaluate, tmp_path):
    write_otb(tmp_path / "otb", "A")
    cut_in_half(tmp_path / "otb/A/img/0003.jpg")
    evaluate(*OTB).refused("A/img/0003.jpg")
    write_otb(tmp_path / "otb", "A")
    evaluate(*OTB).succeeded()


def test_a_crash_costs_no_finished_target(evaluate, tmp_path, monkeypatch):
    divisors, start = iter([1, 0]), SiamFCTracker.start
    monkeypatch.setattr(SiamFCTracker, "start", lambda *given: 1 / next(divisors) and start(*given))
    finished = evaluate(*TINY_BENCHMARK)
    assert finished.code == 1
    assert "ZeroDivisionError" in finished.err
    assert [file.name for file in (tmp_path / "run/boxes").iterdir()] == ["Scene01.txt"]
    assert not (tmp_path / "run/metrics.json").exists()


def test_awkward_paths_work_as_typed(sotlab, trained, tmp_path):
    root, output = tmp_path / "数据集 (1)/OTB [v1]", tmp_path / "it's a,b [x]"
    write_otb(root, "Mine")
    shutil.copy(trained / "checkpoints/best.ckpt", "epoch=3.ckpt")
    paths = ["checkpoint=epoch=3.ckpt", f"benchmark.root={root}", f"output_dir={output}"]
    finished = sotlab("task=evaluate", "benchmark=otb", *paths).succeeded()
    assert f"Output: {output}" in finished.out
    assert (output / "metrics.json").exists()


def test_on_a_real_video(evaluate, real_data, tmp_path):
    root = f"benchmark.root={real_data / 'otb'}"
    evaluate("benchmark=otb", root, "benchmark.targets=[Football1]").succeeded()
    assert read_json(tmp_path / "run/metrics.json")["benchmark"] == "OTB (1 of 100)"
    assert len(read_boxes(tmp_path / "run/boxes/Football1.txt")) == 74


@pytest.mark.parametrize(("protocol", "runs"), [("tre", 20), ("sre", 12)])
def test_each_run_of_a_protocol_is_stored_and_scores_the_same_again(
    evaluate, sotlab, tmp_path, protocol, runs
):
    write_otb(tmp_path / "otb", "A", range(1, 23))
    settings = [*OTB, f"benchmark.protocol={protocol}"]
    evaluate(*settings, "runtime.side_by_side=8").succeeded()
    files = sorted(tmp_path.glob("run/boxes/A/*.txt"))
    assert [file.name for file in files] == [f"A_{n + 1:03d}.txt" for n in range(runs)]
    last = {"tre": (20, [11, 10, 20, 16]), "sre": (22, [7, 8, 24, 19])}[protocol]
    assert (len(read_boxes(files[-1])), read_boxes(files[-1])[0].tolist()) == last

    sotlab("task=score", "results=run", *settings, NO_REPORT, "output_dir=again").succeeded()
    first, second = (read_json(tmp_path / run / "metrics.json") for run in ("run", "again"))
    assert (first["protocol"], first["targets"]) == (protocol, second["targets"])


def test_got10k_test_gives_a_submission_and_no_scores(evaluate, tmp_path):
    write_got10k(tmp_path / "got", "test/T1")
    settings = ["benchmark=got10k", "benchmark.root=got", "benchmark.split=test"]
    assert "submission.zip" in evaluate(*settings, "report.enabled=true").succeeded().out
    assert not (tmp_path / "run/metrics.json").exists()
    with zipfile.ZipFile(tmp_path / "run/submission.zip") as archive:
        assert archive.namelist() == ["T1/T1_001.txt", "T1/T1_time.txt"]
        boxes, times = (np.loadtxt(archive.open(one), delimiter=",") for one in archive.namelist())
    assert (boxes.shape, boxes[0].tolist(), times.shape) == ((4, 4), [10, 11, 20, 16], (4,))
    assert (times > 0).all()


def test_a_batchs_throughput_is_not_given_as_fps(sotlab, tmp_path, trained):
    for count, (given, absent) in {1: ("fps", "batch_fps"), 2: ("batch_fps", "fps")}.items():
        settings = [f"checkpoint={trained}/checkpoints/best.ckpt", f"runtime.side_by_side={count}"]
        quiet = [NO_WANDB, "report.max_targets=0", f"output_dir=run{count}"]
        sotlab("task=evaluate", *settings, *TINY_BENCHMARK, *quiet).succeeded()
        metrics = read_json(tmp_path / f"run{count}/metrics.json")
        assert (metrics[given] > 0, metrics[absent]) == (True, None)
        (row,) = read_table(tmp_path / f"run{count}", "ope-scores")
        assert ("fps" in row, "fps side by side" in row) == (count == 1, count == 2)


@pytest.mark.parametrize("tracker", ["kcf", "anchor_free"])
def test_processes_that_share_the_runs_give_the_same_boxes(sotlab, tmp_path, tracker):
    settings = ["task=evaluate", f"tracker={tracker}", "benchmark.videos=2", "benchmark.frames=12"]
    settings += ["benchmark.protocol=sre", "report.enabled=false", "wandb.mode=disabled"]
    boxes = []
    for count in (1, 2):
        sotlab(*settings, f"runtime.processes={count}", f"output_dir=by{count}").succeeded()
        files = (tmp_path / f"by{count}/boxes").rglob("*.txt")
        boxes.append({file.name: file.read_text() for file in files})
    assert len(boxes[0]) == 24
    assert boxes[0] == boxes[1]


def test_a_subclass_of_a_tracker_is_not_forked_unless_it_says_so():
    class Mine(KCFTracker):
        pass

    assert KCFTracker.can_fork
    assert not Mine.can_fork
