"""Against sums over every state of a model that is small enough to enumerate."""

from itertools import product

import pytest
import torch

from sotlab.methods.particle.crbm import ConvRBM, contrastive_divergence


def tiny(gaussian, stride=1):
    """Two filters over a 2x4 map of hidden units, which is four blocks and 625 states."""
    rbm = ConvRBM(1, 2, kernel=2, stride=stride, gaussian=gaussian).double().requires_grad_(False)
    for weight in rbm.parameters():
        weight.normal_()
    shape = (1, 1, 2 + stride, 2 + 3 * stride)
    return rbm, (torch.randn(shape) if gaussian else torch.randint(2, shape)).double()


def hidden_states():
    states = torch.zeros(625, 2, 2, 4, dtype=torch.float64)
    for state, choices in zip(states, product(range(5), repeat=4), strict=True):
        for (channel, block), choice in zip(product(range(2), range(2)), choices, strict=True):
            if choice < 4:
                state[channel, choice // 2, 2 * block + choice % 2] = 1
    return states


def energy(rbm, visible, hidden):
    step, bias = rbm.filters.stride[0], rbm.visible_bias.squeeze()
    own = (visible - bias) ** 2 / 2 if rbm.gaussian else -bias * visible
    total = own.sum(dim=(1, 2, 3))
    for channel, y, x in product(range(2), range(2), range(4)):
        seen = visible[:, 0, y * step : y * step + 2, x * step : x * step + 2]
        drive = (seen * rbm.filters.weight[channel, 0]).sum(dim=(1, 2)) + rbm.filters.bias[channel]
        total = total - hidden[:, channel, y, x] * drive
    return total


@pytest.mark.parametrize(("gaussian", "stride"), [(True, 1), (True, 2), (False, 1)])
def test_hidden_units_pooling_and_free_energy(gaussian, stride):
    (rbm, visible), states = tiny(gaussian, stride), hidden_states()
    energies = energy(rbm, visible, states)
    chances = (-energies).softmax(dim=0)[:, None, None, None]
    pooled = states.view(625, 2, 1, 2, 2, 2).amax(dim=(3, 5))
    assert torch.allclose(rbm.hidden_probabilities(visible), (chances * states).sum(dim=0))
    assert torch.allclose(rbm(visible), (chances * pooled).sum(dim=0))
    assert torch.allclose(rbm.free_energy(visible), -(-energies).logsumexp(dim=0))


def test_binary_visible_units():
    rbm, hidden = tiny(gaussian=False)[0], hidden_states()[[37]]
    states = torch.tensor(list(product((0.0, 1.0), repeat=15))).double().view(-1, 1, 3, 5)
    chances = (-energy(rbm, states, hidden)).softmax(dim=0)[:, None, None, None]
    assert torch.allclose(rbm.visible_means(hidden), (chances * states).sum(dim=0))


@pytest.mark.parametrize("stride", [1, 2])
def test_gaussian_visible_units_centre_on_the_lowest_energy(stride):
    rbm, hidden = tiny(True, stride)[0], hidden_states()[[37]]
    means = rbm.visible_means(hidden).requires_grad_()
    energy(rbm, means, hidden).backward()
    assert means.grad.abs().max() < 1e-9


def test_samples_have_one_unit_a_block_and_the_right_frequencies():
    rbm, visible = tiny(gaussian=True)
    probabilities = rbm.hidden_probabilities(visible)
    samples = rbm.sample_hidden(probabilities.expand(20_000, -1, -1, -1))
    assert samples.view(-1, 2, 2, 2, 2).sum(dim=(2, 4)).max() == 1
    assert torch.allclose(samples.mean(dim=0), probabilities, atol=0.015)


@pytest.mark.parametrize(("gaussian", "steps"), [(True, 1), (False, 2)])
def test_contrastive_divergence_learns_stripes(gaussian, steps):
    def stripes(count):
        rows = (torch.rand(count, 1, 11, 1) < 0.3).float().expand(-1, -1, -1, 11)
        return 3 * (rows - 0.3) if gaussian else rows

    rbm = ConvRBM(1, 8, kernel=4, stride=1, gaussian=gaussian)
    optimizer, errors = torch.optim.Adam(rbm.parameters(), 0.03), []
    for _ in range(200):
        loss, health = contrastive_divergence(rbm, stripes(16), steps, 0.05, sparsity_weight=0.5)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        errors.append(float(health["reconstruction_error"]))
    assert sum(errors[-10:]) / 10 < 0.5 * errors[0]
    unseen = stripes(64)
    assert rbm.free_energy(unseen).mean() < rbm.free_energy(unseen.transpose(2, 3)).mean() - 5
