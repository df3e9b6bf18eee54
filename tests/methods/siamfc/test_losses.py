from math import exp, log

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sotlab.methods.siamfc.losses import LogisticLoss, TripletLoss, highest, positive_cells

CENTRED = torch.zeros(1, 2)
OFFSETS = torch.tensor([[0.0, 0.0], [0.5, 0.5], [-3.3, 1.0]])


@pytest.fixture
def scores():
    generator = torch.Generator().manual_seed(0)
    return (3 * torch.randn(3, 17, 17, dtype=torch.float64, generator=generator)).requires_grad_()


def cells_by_hand(scores, offset, hard):
    """{(row, column): score} for one map's positives, and for its hardest negatives."""
    cells = {(i, j): scores[i, j].item() for i in range(17) for j in range(17)}
    x, y = offset.tolist()
    positives = {
        (i, j): s for (i, j), s in cells.items() if (j - 8 - x) ** 2 + (i - 8 - y) ** 2 <= 4
    }
    ranked = sorted(set(cells) - set(positives), key=cells.get, reverse=True)
    return positives, {cell: cells[cell] for cell in ranked[:hard]}


@pytest.mark.parametrize(("cells", "negatives"), [(15, 212), (17, 276)])
def test_label_counts_for_a_centred_target(cells, negatives):
    positive = positive_cells(CENTRED, cells, radius=2)
    assert (positive.sum(), (~positive).sum()) == (13, negatives)


def test_mining_keeps_the_256_highest_negatives(scores):
    scores, negative = scores[:1].flatten(1), ~positive_cells(CENTRED, 17, 2).flatten(1)
    mined = highest(scores, negative, 256)
    assert mined.sum() == (mined & negative).sum() == 256
    assert scores[mined].min() > scores[negative & ~mined].max()
    assert torch.equal(highest(scores, negative, 280), negative)


@given(st.floats(-5, 5), st.floats(-5, 5))
def test_labels_move_with_the_target(x, y):
    rows, columns = positive_cells(torch.tensor([[x, y]]), 17, 2)[0].nonzero().T.float() - 8
    assert 10 <= len(rows) <= 14
    assert [columns.mean(), rows.mean()] == pytest.approx([x, y], abs=0.4)


@pytest.mark.parametrize("hard", [None, 256, 5])
def test_logistic_loss_and_gradient_equal_eq_9_to_11_and_15(scores, hard):
    expected, gradient = 0.0, torch.zeros_like(scores)
    for b, offset in enumerate(OFFSETS):
        for label, cells in zip((1, -1), cells_by_hand(scores[b], offset, hard), strict=True):
            weight = 1 / (2 * len(cells)) / len(OFFSETS)
            for cell, s in cells.items():
                expected += weight * log(1 + exp(-label * s))
                gradient[b][cell] = weight * -label / (1 + exp(label * s))

    loss = LogisticLoss(hard)(scores, positive_cells(OFFSETS, 17, 2))

    assert loss.item() == pytest.approx(expected)
    torch.testing.assert_close(torch.autograd.grad(loss, scores)[0], gradient)


@pytest.mark.parametrize("hard", [None, 256, 5])
def test_triplet_loss_and_gradient_equal_eq_12_to_14_and_16(scores, hard):
    expected, gradient = 0.0, torch.zeros_like(scores).numpy()
    for b, offset in enumerate(OFFSETS):
        positives, negatives = cells_by_hand(scores[b], offset, hard)
        weight = 1 / (len(positives) * len(negatives) * len(OFFSETS))
        for p, s_p in positives.items():
            for n, s_n in negatives.items():
                expected -= weight * log(exp(s_p) / (exp(s_p) + exp(s_n)))
                gradient[b][p] -= weight / (1 + exp(s_p - s_n))
                gradient[b][n] += weight / (1 + exp(s_p - s_n))

    loss = TripletLoss(hard)(scores, positive_cells(OFFSETS, 17, 2))

    assert loss.item() == pytest.approx(expected)
    torch.testing.assert_close(torch.autograd.grad(loss, scores)[0], torch.from_numpy(gradient))


def test_a_logistic_share_mixes_the_two_losses(scores):
    positive = positive_cells(torch.zeros(len(scores), 2), scores.shape[-1], 2)
    mixed, triplet = (TripletLoss(logistic_share=share)(scores, positive) for share in (0.3, 0))
    assert mixed.item() == pytest.approx(
        0.7 * triplet.item() + 0.3 * LogisticLoss()(scores, positive).item()
    )


def test_only_the_logistic_loss_sees_the_level_of_the_scores(scores):
    positive = positive_cells(OFFSETS, 17, 2)
    torch.testing.assert_close(
        TripletLoss()(scores + 17, positive), TripletLoss()(scores, positive)
    )
    assert LogisticLoss()(scores + 17, positive) > LogisticLoss()(scores, positive) + 1


@pytest.mark.parametrize("loss", [LogisticLoss, TripletLoss])
@pytest.mark.parametrize("offsets", [OFFSETS, OFFSETS + 99])
def test_huge_scores_and_targets_off_the_map_stay_finite(scores, loss, offsets):
    value = loss(256)(1e4 * scores, positive_cells(offsets, 17, 2))
    assert value.isfinite()
    assert torch.autograd.grad(value, scores)[0].isfinite().all()
