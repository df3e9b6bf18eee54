"""What every trainable method gets. A new file in conf/method is held to it at once."""

import shutil

import pytest

from sotlab import load_tracker
from sotlab.training.callbacks.seeding import SeedEpochs
from tests.conftest import call_main
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    REPOSITORY,
    TINY_BENCHMARK,
    TINY_DATA,
    Page,
    load,
    read_json,
    read_log,
    read_table,
    same_weights,
)

EXAMPLES = REPOSITORY / "examples"
FILES = [*sorted((REPOSITORY / "conf/method").glob("*.yaml")), *EXAMPLES.glob("conf/method/*.yaml")]
SLIM = ["backbone.width=8", "backbone.channels=8"]
BOX_METHOD = ["backbone.pretrained=false", "network.width=8", "data.batch_size=8"]
QUICK = {
    "particle": [
        "tracker.particles=10",
        "tracker.negatives=10",
        "tracker.first_steps=1",
        "tracker.steps=1",
        "tracker.candidates=particles",
    ],
    "anchor_free": [*BOX_METHOD, "backbone.model=test_resnet", "backbone.channels=8"],
    "one_stream": [*BOX_METHOD, "backbone.model=test_vit", "backbone.depth=1"],
}
BUDGET = ["data.pairs_per_epoch=16", "trainer.max_epochs=2", "trainer.log_every_n_steps=1"]


@pytest.fixture(scope="module", params=FILES, ids=lambda file: file.stem)
def method(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        yield request.param


def choosing(method):
    return [
        "--config-dir",
        EXAMPLES / "conf",
        f"method={method.stem}",
        *TINY_BENCHMARK,
        NO_WANDB,
        NO_REPORT,
    ]


def training(method):
    return [*choosing(method), *QUICK.get(method.stem, SLIM), *TINY_DATA, *BUDGET]


@pytest.fixture(scope="module")
def sweep(method, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    assert (
        call_main(["-m", *training(method), "optimizer.lr=0.01,0.02", f"output_dir={folder}"]) == 0
    )
    return folder


@pytest.fixture
def run(sweep):
    return sweep / "optimizer.lr=0.01"


def test_it_sweeps_and_is_scored_each_epoch(sweep, run):
    assert len(read_table(sweep, "ope-arms")) == 2
    assert not same_weights(load(run, "last"), load(sweep / "optimizer.lr=0.02", "last"))
    for key in ("val/success_auc", "generated/success_auc", "train/mean_loss"):
        assert list(read_log(run, key)) == [0, 1]


def test_it_reloads_with_the_same_boxes(sotlab, tmp_path, method, run):
    best = run / "checkpoints/best.ckpt"
    sotlab(*choosing(method), "task=evaluate", f"checkpoint={best}", "output_dir=again").succeeded()
    boxes = (
        sorted(file.read_text() for file in one.glob("boxes/*"))
        for one in (run, tmp_path / "again")
    )
    assert next(boxes) == next(boxes) != []
    load_tracker(best, method=method)


def test_it_is_reported(sotlab, tmp_path, run):
    shutil.copytree(run, tmp_path / "run")
    sotlab("task=report", "runs=[run]", "report.max_targets=0", "output_dir=out").succeeded()
    assert any("training" in name for name in Page(tmp_path / "out").pictures)


def test_it_resumes_to_the_same_weights(sotlab, tmp_path, monkeypatch, method, run):
    def stop_second_epoch(self, trainer, *_):
        if trainer.current_epoch == 1:
            raise KeyboardInterrupt

    command = [*training(method), "optimizer.lr=0.01", "output_dir=run"]
    with monkeypatch.context() as patch:
        patch.setattr(SeedEpochs, "on_train_batch_end", stop_second_epoch)
        assert sotlab(*command).code == 130
    assert "Epochs done before: 1 of 2" in sotlab(*command).succeeded().out
    assert same_weights(load(run, "last"), load(tmp_path / "run", "last"))


def test_it_trains_on_two_ranks(sotlab, tmp_path, method):
    sotlab(*training(method), "trainer.devices=2", "output_dir=run").succeeded()
    assert read_json(tmp_path / "run/run.json")["ranks"] == 2
    assert list(read_log(tmp_path / "run", "val/success_auc")) == [0, 1]
