import os
import shutil
import socket
import subprocess
import sys

import huggingface_hub
import pytest
import timm
import torch
from lightning.pytorch.plugins import TorchSyncBatchNorm
from safetensors.torch import save_file

import sotlab as package
from sotlab.backbones.pretrained import TimmBackbone
from sotlab.backbones.stages import Stages
from sotlab.methods.siamfc.network import SiamFC
from tests.support import NO_WANDB, TINY_RUN, load

MODEL = "resnet10t.c3_in1k"


@pytest.fixture
def published(tmp_path):
    """A model as if it had been downloaded into the folder `weights`."""
    model = timm.create_model(MODEL).eval()
    (tmp_path / "weights").mkdir()
    save_file(model.state_dict(), tmp_path / "weights/model.safetensors")
    return model


def test_a_folders_weights_give_the_models_own_features(published, tmp_path):
    pixels = 255 * torch.rand(1, 3, 64, 64)
    mean, std = (
        torch.tensor(published.pretrained_cfg[key])[:, None, None] for key in ("mean", "std")
    )
    expected = published.forward_intermediates((pixels / 255 - mean) / std, [1, 3])[1]
    stages = Stages(MODEL, [4, 16], True, str(tmp_path / "weights"), "backbone").eval()
    torch.testing.assert_close(stages(pixels), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("model", ["mobilenetv3_small_050", "convnext_atto", "regnetx_002"])
def test_other_families_fit_and_keep_their_activations_on_several_gpus(model):
    network = SiamFC(TimmBackbone(model, pretrained=False), 63, 127).eval()
    crops = torch.randint(255, (1, 127, 127, 3), dtype=torch.uint8)
    expected = network.embed(crops)
    torch.testing.assert_close(TorchSyncBatchNorm().apply(network).eval().embed(crops), expected)


def test_only_the_head_learns_and_the_checkpoint_needs_no_download(sotlab, published, tmp_path):
    settings = ["backbone=resnet18", f"backbone.model={MODEL}", "backbone.weights=weights"]
    sotlab(*TINY_RUN, NO_WANDB, *settings, "trainer.max_epochs=1", "output_dir=run").succeeded()
    weights = load(tmp_path / "run", "last")["state_dict"]
    for key in ("conv1.0.weight", "bn1.running_mean"):
        assert torch.equal(
            weights[f"network.backbone.stages.model.{key}"], published.state_dict()[key]
        )
    assert weights["network.backbone.head.1.running_mean"].any()
    (tmp_path / "weights/model.safetensors").unlink()
    package.load_tracker(tmp_path / "run/checkpoints/best.ckpt")


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"model": "resnet81"}, "Did you mean"),
        ({"model": "hf-hub:someone/something"}, "timm has no"),
        ({"model": "resnet18", "stride": 6}, "Its strides are 2, 4, 8, 16, 32"),
        ({"model": "test_vit", "stride": 16}, "crops of any size"),
        ({"model": MODEL, "weights": "nowhere"}, "Download .*resnet10t"),
        ({"model": "regnetx_002", "weights": "weights"}, "not the weights of regnetx_002"),
        ({"model": "mambaout_femto"}, "channels last"),
        ({"model": MODEL, "weights": "weights", "pretrained": False}, "would ignore"),
        ({"model": "resnet34", "weights": "weights"}, "not the weights of resnet34"),
    ],
)
def test_mistakes(published, tmp_path, monkeypatch, settings, phrase):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(package.SotlabError, match=phrase):
        TimmBackbone(**settings)


def test_without_network_or_cache_the_error_says_what_to_download_and_where_to_put_it(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", "import sotlab; sotlab.load_tracker(model='resnet18.a1_in1k')"],
        env={**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    message = done.stderr.splitlines()[-1]
    assert "/timm/resnet18.a1_in1k/resolve/main/model.safetensors" in message
    assert "add tracker.weights=FOLDER" in message


def test_cached_weights_are_used_without_any_connection(published, tmp_path, monkeypatch):
    cache = tmp_path / f"models--timm--{MODEL}"
    (cache / "refs").mkdir(parents=True)
    (cache / "refs/main").write_text("a" * 40)
    shutil.copytree(tmp_path / "weights", cache / "snapshots" / ("a" * 40))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    lookups = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: lookups.append(address) or [])
    stages = TimmBackbone(MODEL).stages
    assert torch.equal(stages.model.conv1[0].weight, published.conv1[0].weight)
    assert not lookups
