import pytest
import torch
from torch import nn

from sotlab.training.muon import Muon, orthogonalise
from sotlab.training.schedules import Cosine, Geometric


def rates(schedule, steps):
    optimizer = torch.optim.SGD([nn.Parameter(torch.zeros(1))], lr=0.01)
    scheduler, seen = schedule(optimizer, steps), []
    for _ in range(steps):
        seen += scheduler.get_last_lr()
        optimizer.step()
        scheduler.step()
    return seen


def test_the_geometric_schedule_runs_from_1e_2_to_1e_5():
    assert rates(Geometric(1e-3), 4) == pytest.approx([1e-2, 1e-3, 1e-4, 1e-5])


def test_each_cycle_rises_and_falls_from_a_lower_peak():
    first = [0.005, 0.01, 0.01, 0.0075, 0.0025]
    assert rates(Cosine(0.4, cycles=2), 10) == pytest.approx(first + [rate / 2 for rate in first])


@pytest.mark.parametrize("schedule", [Cosine(0.15), Cosine(1), Geometric(1e-3)])
def test_a_run_of_one_step_has_the_full_rate(schedule):
    assert rates(schedule, 1) == [0.01]


def test_orthogonalising_evens_singular_values_and_keeps_singular_vectors():
    torch.manual_seed(0)
    u, _, v = torch.linalg.svd(torch.randn(8, 20), full_matrices=False)
    core = u.T @ orthogonalise(u @ torch.logspace(0, -1.5, 8).diag() @ v) @ v.T
    assert 0.6 < core.diag().min() <= core.diag().max() < 1.25
    torch.testing.assert_close(core, core.diag().diag(), atol=1e-4, rtol=0)


def test_vectors_take_adams_steps():
    ours, theirs = nn.Parameter(torch.ones(3)), nn.Parameter(torch.ones(3))
    optimizers = Muon([ours], lr=0.4, weight_decay=0.1), torch.optim.Adam([theirs], lr=0.1)
    for gradient in torch.randn(5, 3):
        ours.grad, theirs.grad = gradient, gradient
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs)


def test_muon_recovers_a_convolution():
    torch.manual_seed(0)
    truth, model, inputs = nn.Conv2d(2, 4, 3), nn.Conv2d(2, 4, 3), torch.randn(8, 2, 9, 9)
    optimizer = Muon(model.parameters(), lr=0.05)
    schedule = Cosine(0)(optimizer, 200)
    for _ in range(200):
        optimizer.zero_grad()
        (model(inputs) - truth(inputs).detach()).square().mean().backward()
        optimizer.step()
        schedule.step()
    torch.testing.assert_close(model.weight, truth.weight, atol=0.01, rtol=0)
