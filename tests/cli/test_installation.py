import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import REPOSITORY, TINY_BENCHMARK, TINY_RUN, write_otb, write_rows


def run_without_torch(folder, *arguments, status=0):
    command = [sys.executable, "-X", "importtime", REPOSITORY / "run.py", *arguments]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in finished.stderr.splitlines()}
    assert finished.returncode == status, finished.stderr[-2000:]
    assert "hydra" in imported
    assert "torch" not in imported
    return finished.stderr if status else finished.stdout


def test_help_starts_without_torch(tmp_path):
    assert "anchor_free, cfnet, one_stream" in run_without_torch(tmp_path, "--help")


def test_a_tracker_without_a_network_is_evaluated_without_torch(tmp_path):
    settings = ["task=evaluate", "tracker=kcf", *TINY_BENCHMARK]
    assert "report.html" in run_without_torch(tmp_path, *settings)


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ("augment.shift=-1", "augment.shift=-1 is not valid"),
        ("data=vid data.root=nowhere", "does not exist"),
        ("method=particle loss=triplet", "means nothing to model=particle"),
        ("method=siamfc vae.latent_dim=8", "means nothing with augment.ratio=0"),
        ("augment.ratio=1 augment.control_blur=2", "means nothing with augment.positives=vae"),
        ("data.pairs_per_epoch=3", "does not fill one batch"),
        ("benchmark.every_n_epochs=0", "must be 1 or more"),
        ("trainer.devices=1000", "more than the 64"),
        ("data.videos=many", "data.videos=many is not valid"),
        ("benchmark.protocol=all", "benchmark.protocol=all is not valid"),
        ("task=evaluate", "needs trained weights"),
        ("-m seed=0,1 optimizer=sgd optimizer.lr=-1", "optimizer.lr=-1 is not valid"),
    ],
)
def test_a_usual_mistake_is_refused_without_torch(tmp_path, settings, phrase):
    assert phrase in run_without_torch(tmp_path, *settings.split(), status=1)
    assert not list(tmp_path.iterdir())


def test_scoring_and_its_report_run_without_torch(tmp_path):
    write_otb(tmp_path / "otb", "A")
    write_rows(tmp_path / "mine/A.txt", [[10, 11, 20, 16]] * 4)
    settings = ["task=score", "results=mine", "benchmark=otb", "benchmark.root=otb"]
    assert "report.html" in run_without_torch(tmp_path, *settings)


def test_the_wheel_is_whole_and_runs_the_demo_away_from_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    junk = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for folder in ("src", "conf"):
        shutil.copytree(REPOSITORY / folder, source / folder, ignore=junk)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / file, source)
    expected = {
        str(prefix / file.relative_to(source / folder))
        for folder, prefix in (("src", site), ("conf", site / "sotlab/conf"))
        for file in (source / folder).rglob("*.*")
    }

    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    zipfile.ZipFile(next(source.glob("dist/*.whl"))).extractall(site)
    assert expected <= set(map(str, site.rglob("*")))

    demo = "import sotlab.cli, sotlab.conf; print(sotlab.conf.__file__); sotlab.cli.main()"
    finished = subprocess.run(
        [sys.executable, "-c", demo, *TINY_RUN, "report.enabled=true"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.startswith(str(site))
    assert "site-packages" not in finished.stderr
    assert len(list(tmp_path.glob("outputs/*/*/report.html"))) == 1
