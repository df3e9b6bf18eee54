"""The tutorial, run from the very text of its page on a smaller budget."""

import re
import shlex

from tests.support import NO_REPORT, NO_WANDB, REPOSITORY, TINY_BENCHMARK, TINY_DATA, read_table

PAGE = (REPOSITORY / "docs/tutorial.md").read_text().replace("\\\n", "")
SMALL = [NO_WANDB, NO_REPORT, "report.max_targets=0", "sweep.measure=benchmark"]


def test_the_sweeps_run_and_share_their_baseline(sotlab, tmp_path, monkeypatch):
    for name, text in re.findall(r"as `(mine/\S+)`:\s+```\w+\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "examples").symlink_to(REPOSITORY / "examples")
    for folder in re.search(r"PYTHONPATH=(\S+)", PAGE)[1].split(":"):
        monkeypatch.syspath_prepend(tmp_path / folder)

    reused = []
    for line in re.findall(r"^sotlab (.+)", PAGE, re.MULTILINE):
        line = line.replace("seed=0,1,2", "seed=0").replace("400,", "").replace("3200", "8")
        finished = sotlab(*shlex.split(line), *SMALL, *TINY_DATA, *TINY_BENCHMARK).succeeded()
        assert len(read_table(tmp_path / line.rpartition("=")[2], "ope-arms")) == 2
        reused.append(finished.out.count("The same experiment as"))
    assert reused == [0, 1, 1]
