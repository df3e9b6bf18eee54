import os
import pty
import subprocess
import sys
from contextlib import suppress
from importlib import metadata

import pytest

from sotlab.cli.sweep_progress import is_news, marks_folder, showing_progress
from sotlab.config.options import BUILT_IN
from tests.support import NO_REPORT, NO_WANDB, REPOSITORY, TINY_RUN, write_otb

SWEEP = ["-m", "task=evaluate", "tracker=kcf,srdcf", "seed=0,1", "benchmark.videos=2"]
SWEEP += ["sweep.measure=benchmark", NO_REPORT, NO_WANDB, "output_dir=sweep"]
COMMAND = [sys.executable, REPOSITORY / "run.py"]


def test_the_version_is_sotlabs(sotlab):
    assert sotlab("--version").succeeded().out == f"sotlab {metadata.version('sotlab')}\n"


@pytest.mark.parametrize("task", sorted(file.stem for file in BUILT_IN.glob("task/*.yaml")))
def test_each_tasks_help_fits_a_screen_and_is_in_the_overview(sotlab, task):
    text = sotlab(f"task={task}", "--help").succeeded().out
    assert f"sotlab task={task} " in text
    assert 8 < len(text.splitlines()) < 40
    assert f"\n  {task}  " in sotlab("--help").succeeded().out


def test_help_shows_the_commands_values_and_the_users_options(sotlab):
    folder = ["--config-dir", REPOSITORY / "examples/conf"]
    text = sotlab("seed=7", *folder, "method=siamfc", "--help").succeeded().out
    for phrase in ("seed=7 ", "trainer.max_epochs=4 ", "The number of epochs.", "box_head"):
        assert phrase in text


def test_redirected_training_has_a_line_for_each_epoch_and_no_bar(sotlab):
    finished = sotlab(*TINY_RUN, "trainer.max_epochs=2", "trainer.enable_progress_bar=true")
    lines = finished.succeeded().out.splitlines()
    assert [line[:13] for line in lines if line.startswith("Epoch ")] == [
        "Epoch 0: loss",
        "Epoch 1: loss",
    ]
    assert not finished.err


def test_a_redirected_sweep_has_a_line_for_each_job_and_nothing_from_libraries(tmp_path):
    finished = subprocess.run([*COMMAND, *SWEEP], cwd=tmp_path, capture_output=True, check=True)
    assert finished.stderr == b""
    assert finished.stdout.count(b",seed=") == finished.stdout.count(b"OPE: success AUC") == 4
    assert not any(mark in finished.stdout for mark in (b"\r", b"\x1b", b"HYDRA"))


def test_on_a_terminal_a_sweep_has_one_display(tmp_path):
    ours, theirs = pty.openpty()
    environment, shown = os.environ | {"TERM": "xterm"}, b""
    with subprocess.Popen(
        [*COMMAND, *SWEEP], cwd=tmp_path, stdout=theirs, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0
    assert b" of 4 jobs done" in shown
    assert b"Tracking " not in shown


@pytest.mark.parametrize("parallel", [1, 2])
def test_a_sweep_gives_each_notice_once_whichever_job_has_it(tmp_path, parallel):
    for root, name in (("first", "Mine"), ("second", "Deer")):
        write_otb(tmp_path / root, name)
    settings = ["tracker=kcf", "benchmark=otb", "benchmark.root=first,second", "seed=0,1"]
    settings += [f"sweep.parallel={parallel}", "sweep.measure=benchmark", NO_REPORT, NO_WANDB]
    command = [*COMMAND, "-m", "task=evaluate", *settings]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    lines = [line for line in finished.stdout.splitlines() if "but OTB's Deer is" in line]
    assert len([line for line in lines if "seed=" in line]) == 1


def test_a_command_keeps_its_marks_while_another_works_on_the_sweep(tmp_path):
    ours, theirs = (marks_folder(tmp_path, name) for name in ("a", "b"))
    with showing_progress(ours, [0], at_once=1, seconds=0):
        assert is_news(ours, "A remark.")
        with showing_progress(theirs, [0], at_once=1, seconds=0):
            assert is_news(theirs, "A remark.")
        assert not is_news(ours, "A remark.")


def test_a_training_leaves_nothing_from_libraries_as_its_process_ends(tmp_path):
    finished = subprocess.run([*COMMAND, *TINY_RUN], cwd=tmp_path, capture_output=True, check=True)
    assert finished.stderr == b""
