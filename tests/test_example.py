"""The worked examples, run from the very text of their page."""

import ast
import re
import shlex

import pytest

from tests.support import (
    NO_REPORT,
    NO_WANDB,
    REPOSITORY,
    TINY_BENCHMARK,
    TINY_DATA,
    read_json,
    read_log,
    read_table,
    write_frames,
    write_rows,
)

PAGE = (REPOSITORY / "docs/extending.md").read_text().replace("\\\n", "")
COMMANDS = [shlex.split(one) for one in re.findall(r"^sotlab (.+)", PAGE, re.MULTILINE)]
QUIET = [NO_WANDB, NO_REPORT, "report.max_targets=0"]
SHORT = [*QUIET, "data.pairs_per_epoch=8", "trainer.log_every_n_steps=1"]
SMALL = [*SHORT, *TINY_DATA, *TINY_BENCHMARK]


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(REPOSITORY / "examples")
    monkeypatch.syspath_prepend(REPOSITORY / re.search(r"PYTHONPATH=(\w+)", PAGE)[1])


def test_a_method_and_three_parts_train_and_load_again(sotlab, tmp_path):
    method, method_again, sweep, parts_again = COMMANDS[:4]
    sotlab(*method, *SMALL).succeeded()
    assert 0 < read_log(tmp_path / "outputs/box", "train/mean_box_loss")[0] <= 1
    sotlab(*method_again, *QUIET, *TINY_BENCHMARK).succeeded()

    sotlab(*sweep, *SMALL).succeeded()
    assert len(read_table(tmp_path / "outputs/mine", "ope-arms")) == 8
    sotlab(*parts_again, *QUIET, *TINY_BENCHMARK, "output_dir=again").succeeded()
    assert read_json(tmp_path / "again/metrics.json")["tracker"] == "smoothed"

    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names := {})
    assert names["tracker"].smoothing == 0.2
    assert type(names["tracker"].siamfc.network.backbone).__name__ == "ThreeLayers"
    assert type(names["boxes"]).__name__ == "BoxTracker"


def test_an_augmentation_and_a_callback(sotlab, tmp_path):
    sotlab(*COMMANDS[4], *SMALL, "output_dir=run").succeeded()
    assert read_log(tmp_path / "run", "train/weight_norm")[0] > 0


def test_a_data_set_and_a_benchmark(sotlab, tmp_path):
    for root, videos in (("TRAIN", "abc"), ("TEST", "de")):
        rows = [["video", "file", *"xywh"]]
        for video in videos:
            write_frames(tmp_path / root / video, 4)
            rows += [[video, f"{at:08d}.jpg", 10, 11, 20, 16] for at in (1, 2, 3)]
            rows.append([video, "00000004.jpg", "", "", "", ""])
        write_rows(tmp_path / root / "boxes.csv", rows)
    done = sotlab(*COMMANDS[5], *SHORT, "output_dir=run").succeeded()
    assert "3 frames without a usable box" in done.out
    assert 0 in read_log(tmp_path / "run", "mine/success_auc")
    data = [one for one in COMMANDS[5] if not re.match("method|trainer|data.pairs", one)]
    sotlab(*data, "task=check").succeeded()


def test_the_method_imports_only_the_top_level():
    source = (REPOSITORY / "examples/box_head.py").read_text()
    imports = [
        one for one in ast.walk(ast.parse(source)) if isinstance(one, ast.Import | ast.ImportFrom)
    ]
    assert [text for text in map(ast.unparse, imports) if "sotlab" in text] == ["import sotlab"]
