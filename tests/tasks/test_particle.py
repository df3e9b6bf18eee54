import pytest
import torch

from sotlab.methods.particle.module import FusionModule
from tests.conftest import call_main
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    TINY_BENCHMARK,
    TINY_DATA,
    Page,
    load,
    read_json,
    read_log,
    read_table,
    same_weights,
    write_frames,
)

QUICK = ["tracker.particles=30", "tracker.negatives=20", "tracker.first_steps=5"]
SHORT = ["data.pairs_per_epoch=32", "trainer.max_epochs=2", "trainer.log_every_n_steps=1"]
RUN = [*QUICK, *SHORT, *TINY_DATA, *TINY_BENCHMARK, "trainer.accelerator=cpu", NO_WANDB]
CPU = ["experiment=particle_cpu", *RUN]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("particle")
    assert call_main([*CPU, "report.max_targets=1", f"output_dir={folder}"]) == 0
    return folder


def changed(first, second):
    before, after = (load(folder, "last")["state_dict"] for folder in (first, second))
    differing = [key for key in after if not torch.equal(before[key], after[key])]
    return {key.split(".")[1] for key in differing if key.startswith("network.")}


def test_one_command_trains_both_networks_a_layer_at_a_time(run):
    for key in ("reconstruction_error", "sparsity"):
        assert [list(read_log(run, f"train/cdbn{layer}_{key}")) for layer in "12"] == [[0], [1]]
    assert list(read_log(run, "train/cnn_loss")) == list(read_log(run, "val/success_auc")) == [0, 1]
    for name in ("cnn-filters", "cdbn-filters-1", "cdbn-filters-2", "cdbn-reconstructions"):
        assert (run / f"logs/pictures/{name}-epoch001.png").exists()


def test_the_report_shows_candidates_confidence_and_stages(run):
    pictures = " ".join(Page(run).pictures)
    assert "candidates-particle" in pictures
    assert "decisions-particle" in pictures
    assert sum(float(row["Frames"]) for row in read_table(run, "ope-stages")) == 2 * 5


def test_the_checkpoint_alone_gives_the_same_boxes(sotlab, run, tmp_path):
    command = ["task=evaluate", f"checkpoint={run}/checkpoints/best.ckpt", *TINY_BENCHMARK]
    sotlab(*command, NO_WANDB, NO_REPORT, "output_dir=again").succeeded()
    scores = [read_json(folder / "metrics.json")["targets"] for folder in (run, tmp_path / "again")]
    assert scores[0] == scores[1]
    sure = ["tracker.threshold=0", "tracker.doubt=0"]
    sotlab(*command, "tracker.models=cdbn", *sure, "output_dir=cdbn").succeeded()
    assert [row["Stage"] for row in read_table(tmp_path / "cdbn", "ope-stages")] == ["cdbn"]
    sotlab(*command, "tracker.model=cdbn").refused("Did you mean tracker.models?")


@pytest.mark.parametrize("model", ["cnn", "cdbn"])
def test_each_network_can_learn_alone_from_class_folders(sotlab, run, tmp_path, model):
    for name in "ab":
        write_frames(tmp_path / "images" / name, 2)
    settings = ["experiment=zhong2016", "patches=folders", "patches.root=images"]
    settings += [f"model={model}", NO_REPORT]
    sotlab(*settings, *RUN, f"checkpoint={run}/checkpoints/last.ckpt", "output_dir=o").succeeded()
    assert changed(run, tmp_path / "o") == {model}


def test_it_resumes_between_the_layers_to_the_same_weights(sotlab, run, tmp_path, monkeypatch):
    def stop(module):
        if module.current_epoch == 1:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(FusionModule, "on_train_epoch_start", stop)
        assert sotlab(*CPU, NO_REPORT, "output_dir=run").code == 130
    halfway = load(tmp_path / "run", "last")["state_dict"]
    sotlab(*CPU, NO_REPORT, "output_dir=run").succeeded()
    final = load(tmp_path / "run", "last")
    assert same_weights(final, load(run, "last"))
    # An RBM's hidden biases start out equal.
    first, second = (f"network.cdbn.layers.{depth}.filters.bias" for depth in "01")
    assert [bool(halfway[key].std() > 0) for key in (first, second)] == [True, False]
    assert torch.equal(final["state_dict"][first], halfway[first])
    assert final["state_dict"][second].std() > 0


@pytest.mark.parametrize(
    ("mistake", "phrase"),
    [
        ("loss=triplet", "means nothing to model=particle"),
        ("augment.ratio=5", "means nothing to model=particle"),
        ("tracker.models=both", "'fused', 'cnn' or 'cdbn'"),
        ("patches=cifar100", "patches.root is not set"),
        ("patches=folders patches.root=.", "two or more folders"),
        ("network=siamfc", "another method's"),
    ],
)
def test_a_wrong_setting_gets_one_message(sotlab, mistake, phrase):
    sotlab(*CPU, *mistake.split()).refused(phrase)
