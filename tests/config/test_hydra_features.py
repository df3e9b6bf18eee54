"""Plug-ins may use what Hydra's own docs describe."""

import pytest
import torch
from torch import nn

from sotlab import load_tracker
from sotlab.config.job import Job
from sotlab.runtime.runtime import Runtime
from sotlab.runtime.tuning import Tuning
from tests.spies import TwoInputs
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    TINY_BENCHMARK,
    TINY_RUN_WITHOUT_VAE,
    load,
    read_json,
    read_log,
)

TRAIN = ["method=siamfc", *TINY_RUN_WITHOUT_VAE, NO_WANDB, "trainer.max_epochs=1"]
EVALUATE = ["task=evaluate", *TINY_BENCHMARK, NO_WANDB, NO_REPORT]
WITH_HEAD = """
defaults: [siamfc, _self_]
_target_: tests.spies.WithHead
head: {_target_: tests.spies.Head, temperature: 1.0}
make_head: {_target_: tests.spies.Head, _partial_: true}
"""


def write_option(root, option, text):
    (path := root / f"conf/{option}.yaml").parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_a_checkpoint_keeps_nested_settings_and_loads_without_an_experiment(sotlab, tmp_path):
    file, plug_in = (
        write_option(tmp_path, "network/head", WITH_HEAD),
        ["--config-dir", "conf", "network=head"],
    )
    sotlab(*plug_in, *TRAIN, "network.head.temperature=0.1", "output_dir=run").succeeded()
    assert "tests.spies" not in str(load(tmp_path / "run", "best")["sotlab"])

    network = load_tracker("run/checkpoints/best.ckpt", network=file).network
    assert (network.head.temperature, network.second.temperature) == (0.1, 7)
    assert network.exemplar_size == 63

    again = [*plug_in, *EVALUATE, "checkpoint=run/checkpoints/best.ckpt"]
    for more, temperature in (([], 0.1), (["network.head.temperature=3"], 3)):
        sotlab(*again, *more, f"output_dir={temperature}").succeeded()
        identity = read_json(tmp_path / f"{temperature}/run.json")["identity"]
        assert identity["network.head.temperature"] == temperature
    sotlab(*again[3:]).refused("plug-in network 'head'")


def test_a_nested_group_swaps_a_part(sotlab, tmp_path):
    write_option(tmp_path, "network/mine", WITH_HEAD.replace("_self_]", "_self_, {head: cold}]"))
    for name, temperature in (("cold", 0.5), ("warm", 5)):
        write_option(tmp_path, f"network/head/{name}", f"temperature: {temperature}")
    plug_in = ["--config-dir", "conf", "network=mine"]
    sotlab(*plug_in, *TRAIN, "network/head=warm", "output_dir=run").succeeded()
    for more, temperature in (([], 5), (["network/head=cold"], 0.5)):
        again = ["checkpoint=run/checkpoints/best.ckpt", f"output_dir={temperature}"]
        sotlab(*plug_in, *EVALUATE, *again, *more).succeeded()
        identity = read_json(tmp_path / f"{temperature}/run.json")["identity"]
        assert identity["network.head.temperature"] == temperature


@pytest.mark.parametrize(
    ("option", "text", "more", "phrase"),
    [
        ("loss", "_target_: tests.spies.function_loss", [], "_partial_: true"),
        (
            "schedule",
            "{_target_: torch.optim.lr_scheduler.OneCycleLR, max_lr: 0.1}",
            ["optimizer.backbone_lr=0"],
            "replaces all rates",
        ),
        (
            "augment",
            "defaults: [none, _self_]\ntransforms: [{_target_: albumentations.Blur, limt: 3}]",
            [],
            "limt",
        ),
    ],
)
def test_a_mistake_in_a_plug_ins_file_is_named(sotlab, tmp_path, option, text, more, phrase):
    write_option(tmp_path, f"{option}/mine", text)
    sotlab("--config-dir", "conf", *TRAIN, f"{option}=mine", *more).refused(phrase)


def test_gradients_are_clipped_in_mixed_precision(sotlab):
    sotlab(
        *TRAIN, "optimizer=adamw", "+trainer.gradient_clip_val=1", "trainer.precision=bf16-mixed"
    ).succeeded()


def test_a_file_for_load_tracker_may_have_defaults(tmp_path):
    write_option(tmp_path, "tracker/base", "defaults: [kcf, _self_]\nrate: 0.3")
    file = write_option(tmp_path, "tracker/mine", "defaults: [base, _self_]")
    assert load_tracker(tracker=file).rate == 0.3


def test_checkpoints_sweep_as_a_choice(sotlab, tmp_path, trained):
    files = [f"{trained}/checkpoints/{name}.ckpt" for name in ("best", "last")]
    sotlab("-m", *EVALUATE, f"checkpoint=choice({','.join(files)})", "output_dir=out").succeeded()
    assert {read_json(run)["swept"]["checkpoint"] for run in tmp_path.rglob("run.json")} == {*files}


def test_pytorchs_optimisers_and_schedules_work_as_partials(sotlab, tmp_path):
    write_option(
        tmp_path, "optimizer/mine", "{_target_: torch.optim.SGD, _partial_: true, lr: 0.5}"
    )
    step = "{_target_: torch.optim.lr_scheduler.StepLR, _partial_: true, step_size: 1, gamma: 0.1}"
    write_option(tmp_path, "schedule/mine", step)
    sotlab(
        "--config-dir", "conf", *TRAIN, "optimizer=mine", "schedule=mine", "output_dir=run"
    ).succeeded()
    (group,) = load(tmp_path / "run", "last")["optimizer_states"][0]["param_groups"]
    assert group["lr"] == pytest.approx(0.5 * 0.1**2)


def test_a_loss_gets_embeddings_trains_its_parameters_and_logs_its_terms(sotlab, tmp_path):
    write_option(tmp_path, "loss/mine", "_target_: tests.spies.EmbeddingLoss")
    sotlab("--config-dir", "conf", *TRAIN, "loss=mine", "output_dir=run").succeeded()
    pull, size, total = (
        read_log(tmp_path / "run", f"train/mean_{name}")[0] for name in ("pull", "size", "loss")
    )
    assert total == pytest.approx(pull + size)
    assert load(tmp_path / "run", "last")["state_dict"]["loss.gain"] != 1
    load_tracker("run/checkpoints/best.ckpt")


@pytest.mark.parametrize("optimizer", ["muon", "sgd", "adamw"])
def test_the_backbone_has_a_rate_of_its_own(sotlab, tmp_path, trained, optimizer):
    start = [f"checkpoint={trained}/checkpoints/last.ckpt", f"optimizer={optimizer}"]
    sotlab(*TRAIN, *start, "optimizer.backbone_lr=0", "output_dir=run").succeeded()
    before, after = (load(run, "last")["state_dict"] for run in (trained, tmp_path / "run"))
    assert torch.equal(*(one["network.backbone.layers.0.weight"] for one in (before, after)))
    assert before["network.bias"] != after["network.bias"]


def test_a_backbone_may_take_two_inputs_under_bfloat16():
    network, inputs = nn.ModuleDict({"backbone": TwoInputs()}), torch.rand(2, 1, 3, 9, 9)
    frozen = Tuning(Runtime(precision="bf16-mixed")).frozen(network)
    found, expected = (one.backbone(inputs[0], search=inputs[1]) for one in (frozen, network))
    torch.testing.assert_close(found, expected, atol=0.02, rtol=0)
    assert not torch.equal(found[0], expected[0])


@pytest.mark.parametrize(
    ("option", "key", "value"),
    [
        ("loss=logistic", "hard_negatives", 48),
        ("loss=triplet", "logistic_share", 0.3),
        ("loss=pure_triplet", "logistic_share", 0),
        ("loss=mine", "hard_negatives", 8),
        ("tracker=siamfc", "template_rate", 0.01),
        ("tracker=cfnet", "template_rate", 0.005),
        ("tracker=mine", "template_rate", 0.3),
    ],
)
def test_a_recipe_tunes_only_the_options_that_it_was_written_for(tmp_path, option, key, value):
    write_option(tmp_path, "loss/mine", "defaults: [logistic, _self_]\nhard_negatives: 8")
    write_option(tmp_path, "tracker/mine", "defaults: [siamfc, _self_]\ntemplate_rate: 0.3")
    job = Job.of_command(["experiment=siamfc_cpu", option], [tmp_path / "conf"])
    assert job.config[option.partition("=")[0]][key] == value
