import numpy as np
import pytest
import torch

from sotlab import SotlabError
from sotlab.backbones.alexnet import Conv2, Slim
from sotlab.methods.cfnet.network import CFNet, correlation_filter
from sotlab.methods.siamfc.tracker import SiamFCTracker
from tests.support import NO_WANDB, TINY_RUN, load, read_log, shift_matrix, smooth_noise


@pytest.mark.parametrize("side", [5, 6])
def test_the_layer_equals_a_dense_ridge_regression(side):
    features, labels = torch.randn(2, 3, side, side).double(), torch.rand(side, side).double()
    for sample, found in zip(features, correlation_filter(features, labels, 0.3), strict=True):
        shifts = shift_matrix(sample.numpy())
        matrix = shifts.T @ shifts / side**2 + 0.3 * np.eye(sample.numel())
        expected = np.linalg.solve(matrix, shifts.T @ labels.numpy().ravel() / side**2)
        assert found.numpy().ravel() == pytest.approx(expected)


@pytest.mark.parametrize("side", [4, 5])
def test_the_layers_gradients_equal_finite_differences(side):
    features, labels = torch.randn(2, 2, side, side).double(), torch.rand(side, side).double()
    inputs = (features.requires_grad_(), labels.requires_grad_(), 0.1)
    assert torch.autograd.gradcheck(correlation_filter, inputs)


def test_conv2_has_the_papers_sizes():
    network, crop = CFNet(Conv2()).eval(), torch.zeros(1, 255, 255, 3, dtype=torch.uint8)
    assert network.geometry.exemplar_crop == 255
    assert network.embed(crop).shape == (1, 32, 57, 57)
    assert network(crop, crop).shape == (1, 33, 33)


def test_a_margin_that_would_cut_a_cell_is_refused():
    with pytest.raises(SotlabError, match="multiple of the backbone's stride"):
        CFNet(Slim(8, 8), 63, 127, margin=6)


def test_the_template_rolls_towards_each_frames_own():
    network = CFNet(Slim(8, 8), 63, 127, margin=16).eval()
    tracker, later = SiamFCTracker(network, template_rate=0.25), smooth_noise(1)
    target = tracker.start(smooth_noise(0), np.array([60.0, 40, 30, 30]))
    first = target.template.clone()
    ((box, _),) = tracker.advance([target], [later])
    torch.testing.assert_close(
        target.template, 0.75 * first + 0.25 * tracker.start(later, box).template
    )


@pytest.mark.parametrize("loss", ["logistic", "triplet"])
def test_it_trains_end_to_end_with_either_loss_and_hard_positives(sotlab, tmp_path, loss):
    settings = ["experiment=cfnet_cpu", f"loss={loss}", "augment.ratio=1", "augment.cutout_share=0"]
    sotlab(*TINY_RUN, NO_WANDB, *settings, "output_dir=run").succeeded()
    assert read_log(tmp_path / "run", "train/generated_share")[1] == 0.5
    checkpoint = load(tmp_path / "run", "last")
    assert checkpoint["sotlab"]["parts"]["tracker"]["name"] == "cfnet"
    assert checkpoint["state_dict"]["network.log_gain"] != 0
