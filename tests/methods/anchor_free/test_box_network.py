"""The networks and losses of the box methods, against independent calculations."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.functional import grid_sample, normalize

from sotlab import Prediction, SotlabError
from sotlab.backbones.alexnet import AlexNet
from sotlab.backbones.pyramid import FeaturePyramid
from sotlab.backbones.vit import ViT
from sotlab.core.boxes import overlaps
from sotlab.methods.anchor_free.head import BoxHead
from sotlab.methods.anchor_free.losses import overlap_and_giou, quality_loss
from sotlab.methods.anchor_free.network import AnchorFreeNetwork
from sotlab.methods.anchor_free.shipped import shipped_network
from sotlab.methods.one_stream.network import OneStreamNetwork
from sotlab.methods.siamfc.losses import LogisticLoss, TripletLoss
from sotlab.runtime.onnx.network import onnx_network

BOXES = st.tuples(*[st.integers(0, 12)] * 2, *[st.integers(1, 12)] * 2)


class EveryEighthPixel(nn.Module):
    stride = 8

    def forward(self, pixels):
        return pixels[:, :, ::8, ::8]


def crops(count, side):
    return torch.randint(256, (count, side, side, 3), dtype=torch.uint8)


def small_pyramid():
    return FeaturePyramid("test_resnet", pretrained=False)


def small_one_stream():
    return OneStreamNetwork(ViT("test_vit", pretrained=False, depth=2), 32, 64, width=8).eval()


@given(BOXES, BOXES)
def test_giou_equals_a_count_of_pixels(first, second):
    masks = np.zeros((2, 24, 24), bool)
    for mask, (x, y, w, h) in zip(masks, (first, second), strict=True):
        mask[y : y + h, x : x + w] = True
    union, hull = masks.any(0).sum(), (np.ptp(np.argwhere(masks.any(0)), axis=0) + 1).prod()
    overlap, giou = overlap_and_giou(*torch.tensor([first, second]).double())
    assert overlap == pytest.approx(overlaps(*np.array([first, second], float)))
    assert giou == pytest.approx(masks.all(0).sum() / union - (hull - union) / hull)


def test_the_quality_is_learned_where_the_score_peaks_and_is_best_at_the_overlap():
    scores, qualities = torch.zeros(1, 3, 3), torch.full((1, 3, 3), 0.7).logit().requires_grad_()
    scores[0, 1, 2] = 40
    overlap = torch.rand(1, 3, 3)
    overlap[0, 1, 2] = 0.7
    loss = quality_loss(Prediction(scores, torch.empty(0), qualities), overlap)
    assert loss.item() == pytest.approx(-0.7 * np.log(0.7) - 0.3 * np.log(0.3))
    assert torch.autograd.grad(loss, qualities)[0].abs().max() < 1e-6


@pytest.mark.parametrize(
    ("loss", "expected"), [(LogisticLoss(), np.log(2) / 2), (TripletLoss(), 0)]
)
def test_a_batch_of_negative_pairs_alone_has_a_loss_to_step_on(loss, expected):
    value = loss(torch.zeros(2, 5, 5, requires_grad=True), torch.zeros(2, 5, 5, dtype=torch.bool))
    assert value.requires_grad
    assert value.item() == pytest.approx(expected)


def test_a_cells_box_is_its_place_plus_an_offset_and_a_zoom_of_the_exemplars_size():
    head = BoxHead(3, 4, [1], stride=8).eval()
    nn.init.zeros_(head.exit.weight)
    head.exit.bias.data = torch.tensor([0, 0, 0.5, -0.25, np.log(2), 0]).float()
    boxes = head(torch.randn(1, 3, 5, 5), torch.tensor([[10.0, 30.0]]), side=33).boxes
    # The cell in row 1 and column 4 is centred on the pixel in row 8 and column 32.
    assert boxes[0, 1, 4].tolist() == pytest.approx([32.5 + 4 - 10, 8.5 - 2 - 15, 20, 30])


def test_the_template_samples_a_grid_that_stretches_with_the_box():
    network = AnchorFreeNetwork(EveryEighthPixel(), 81, 161, grid=5)
    exemplars, boxes = crops(2, 81), torch.tensor([[20.0, 30, 45, 21], [-5, 2, 30, 78]])
    steps = torch.tensor([-1, 1, 3, 5, 7]) / 6  # The middles of thirds, and one more at each end.
    for exemplar, box, found in zip(
        exemplars, boxes, network.template(exemplars, boxes), strict=True
    ):
        x, y = torch.meshgrid(*(box[:2, None] + box[2:, None] * steps), indexing="xy")
        places = (torch.stack([x, y], dim=2)[None] - 0.5) / 40 - 1
        cells = exemplar[None, ::8, ::8].permute(0, 3, 1, 2).float()
        points = grid_sample(cells, places, padding_mode="border", align_corners=True)
        torch.testing.assert_close(found[:, :3], normalize(points[0].flatten(1).T))
        assert (found[:, 3:] == box[2:]).all()


def test_one_stream_marks_each_token_by_its_share_in_the_box():
    network, exemplars = small_one_stream(), crops(1, 32)
    inside, outside = (
        network.template(exemplars, torch.tensor([box]))
        for box in ([8.0, 0, 24, 20], [99.0, 0, 1, 1])
    )
    shares = torch.tensor([0.5, 1, 0.125, 0.25])
    torch.testing.assert_close((inside - outside)[0, :, :-2], torch.outer(shares, network.inside))


def test_one_streams_search_tokens_attend_to_the_exemplar():
    network, box, search = small_one_stream(), torch.tensor([[8.0, 8, 16, 16]]), crops(1, 64)
    first, second = (network(crops(1, 32), box, search).scores for _ in range(2))
    assert first.shape == (1, 4, 4)
    assert (first != second).all()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ViT("test_resnet", pretrained=False), "not a plain vision transformer"),
        (lambda: ViT("test_vit", pretrained=False, depth=99), "exceeds the 6 blocks"),
        (lambda: OneStreamNetwork(ViT("test_vit", False), 40, 64), "multiples of the backbone's"),
        (lambda: OneStreamNetwork(EveryEighthPixel()), "needs backbone=vit"),
        (lambda: small_one_stream().check_search_size(48, "model.x"), "Set model.x=null"),
        (lambda: AnchorFreeNetwork(ViT("test_vit", False)), "takes method=one_stream"),
        (lambda: AnchorFreeNetwork(AlexNet()), "cannot embed crops of 81"),
        (lambda: AnchorFreeNetwork(small_pyramid(), 80, 129), "exemplar_size=80 .* 65 or 81"),
        (lambda: AnchorFreeNetwork(small_pyramid(), 81, 160), "search_size=160 .* 145 or 161"),
        (lambda: AnchorFreeNetwork(small_pyramid(), 81, 49), "must exceed"),
        (lambda: AnchorFreeNetwork(EveryEighthPixel(), 81, 100), "by whole strides of 8"),
    ],
)
def test_a_backbone_that_does_not_fit_is_refused(build, message):
    with pytest.raises(SotlabError, match=message):
        build()


@pytest.mark.parametrize("model", ["test_resnet", "test_efficientnet"])
def test_a_pyramid_freezes_just_the_layers_before_its_stride_and_keeps_no_idle_ones(model):
    backbone = FeaturePyramid(model, frozen_stride=8, restored=True)
    fine, coarse = backbone.stages(torch.rand(2, 3, 33, 33))
    assert not fine.requires_grad
    coarse.sum().backward()
    learning = [one for one in backbone.stages.parameters() if one.requires_grad]
    assert all(one.grad is not None for one in learning)
    assert not backbone.train().stages.training


@pytest.mark.parametrize("build", [shipped_network, small_one_stream])
def test_onnx_runtime_gives_what_pytorch_does(build):
    network = build().eval()
    exemplars, searches = (crops(2, side) for side in network.geometry[:2])
    inputs = exemplars, torch.tensor([[8.0, 9, 20, 14], [2, 5, 11, 25]]), searches
    with torch.no_grad():
        torch.testing.assert_close(
            onnx_network(network)(*inputs), network(*inputs), atol=2e-3, rtol=1e-3
        )
