"""The worked example, run from the very text of its page."""

import re
import shlex

from tests.support import NO_WANDB, REPOSITORY, TINY_BENCHMARK, TINY_DATA, read_json, read_table

SMALLER = [*TINY_DATA, *TINY_BENCHMARK, NO_WANDB, "report.enabled=false", "report.max_targets=0"]


def test_it_adds_three_parts_ablates_them_and_loads_the_checkpoint(sotlab, tmp_path, monkeypatch):
    page = (REPOSITORY / "docs/extending.md").read_text().replace("\\\n", "")
    (tmp_path / "examples").symlink_to(REPOSITORY / "examples")
    monkeypatch.syspath_prepend(tmp_path / re.search(r"PYTHONPATH=(\S+)", page)[1])
    sweep, evaluation = (
        shlex.split(one) for one in re.findall(r"^sotlab (.+)", page, re.MULTILINE)
    )

    sotlab(*sweep, *SMALLER, "data.pairs_per_epoch=8", "trainer.log_every_n_steps=1").succeeded()
    assert len(read_table(tmp_path / "outputs/mine", "ope-arms")) == 8

    sotlab(*evaluation, *SMALLER, "output_dir=again").succeeded()
    assert read_json(tmp_path / "again/metrics.json")["tracker"] == "smoothed"

    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names := {})
    assert names["tracker"].smoothing == 0.2
    assert type(names["tracker"].siamfc.network.backbone).__name__ == "ThreeLayers"
