import numpy as np
import pytest
import torch
from scipy import integrate, stats
from torch import nn

from sotlab.methods.hard_positives.module import VAEModule, active_units, reconstruction_loss
from sotlab.methods.hard_positives.network import VAE, Posterior
from sotlab.methods.hard_positives.sampling import draw_codes, latent_plane, with_mean_colours

PATCHES = torch.randint(256, (4, 64, 64, 3), generator=torch.Generator().manual_seed(0)).byte()


def test_the_architecture_is_the_papers():
    vae = VAE(latent_dim=2, width=4, hidden=512)

    def layers(kind, part):
        return [layer for layer in part.modules() if type(layer) is kind]

    assert len(layers(nn.Conv2d, vae.encoder)) == len(layers(nn.BatchNorm2d, vae.encoder)) == 4
    assert len(layers(nn.ConvTranspose2d, vae.decoder)) == 4
    assert [layer.out_features for layer in layers(nn.Linear, vae.encoder)] == [512, 2 + 2]
    assert vae.decode(vae.encode(PATCHES).mean).shape == PATCHES.shape


def test_the_first_weights_are_gaussian():
    vae = VAE(2, 4, 64)
    vae.draw_weights(0.01)
    weights = vae.encoder[-3].weight.detach().flatten()
    assert stats.kstest(weights, stats.norm(0, 0.01).cdf).statistic < 0.02
    assert (vae.encoder[0][1].weight == 1).all()


@torch.no_grad()
def test_a_spatial_code_keeps_each_part_of_a_patch_in_its_place():
    vae, changed = VAE(3, 4, 8, spatial=True).eval(), PATCHES.clone()
    changed[:, :8, :8] = 0
    first, second = (vae.encode(one).mean for one in (PATCHES, changed))
    differs = (first != second).view(4, 3, 8, 8).any(dim=1).all(dim=0)
    assert differs.nonzero().tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert vae.decode(first).shape == PATCHES.shape


def test_equation_7_equals_the_integral_that_it_solves():
    def divergence(mean, std):
        q = stats.norm(mean, std)
        return integrate.quad(lambda z: q.pdf(z) * (q.logpdf(z) - stats.norm.logpdf(z)), -20, 20)[0]

    posterior = Posterior(torch.tensor([[1.5, -0.3]]), torch.tensor([[0.5, 2.0]]).square().log())
    assert posterior.kl().item() == pytest.approx(divergence(1.5, 0.5) + divergence(-0.3, 2))


def test_a_sample_has_the_posteriors_moments_and_passes_gradients():
    mean = torch.full((20_000, 1), 3.0, requires_grad=True)
    codes = Posterior(mean, torch.full_like(mean, 0.25).log()).sample()
    codes.sum().backward()
    assert (codes.mean().item(), codes.std().item()) == pytest.approx((3, 0.5), abs=0.02)
    assert (mean.grad == 1).all()


@torch.no_grad()
def test_the_loss_is_bernoulli_cross_entropy_of_the_tanh_output():
    vae, codes = VAE(2, 4, 8).eval(), torch.randn(4, 2)
    chance = ((vae.decoder(codes).tanh() + 1) / 2).permute(0, 2, 3, 1).double().numpy()
    pixels = PATCHES.numpy() / 255
    expected = -(pixels * np.log(chance) + (1 - pixels) * np.log(1 - chance)).sum(axis=(1, 2, 3))
    assert reconstruction_loss(vae.logits(codes), PATCHES) == pytest.approx(expected, rel=1e-5)


def test_a_step_adds_the_two_terms_of_equation_8(monkeypatch):
    module, logged = VAEModule(VAE(2, 4, 8), lr=1e-3, anneal=False, jitter=0), {}
    monkeypatch.setattr(module, "log_dict", logged.update)
    assert module.training_step(PATCHES) == logged["reconstruction"] + logged["kl"]
    assert logged["kl"] == module.network.encode(PATCHES).kl().mean()


def test_an_exploding_variance_is_held():
    vae = VAE(2, 4, 8)
    nn.init.constant_(vae.encoder[-1].bias, 500)
    assert vae.encode(PATCHES).std.isfinite().all()


def test_a_unit_that_never_moves_is_not_active():
    assert active_units(torch.tensor([[0.0, 5, 0.01], [1, 5, -0.01]])) == 1


class TestCodes:
    @pytest.fixture
    def vae(self, monkeypatch):
        vae = VAE(2, 4, 8).eval()
        posterior = Posterior(torch.tensor([[0.0, 0], [10, 0]]), torch.full((2, 2), 0.01).log())
        monkeypatch.setattr(vae, "encode", lambda patches: posterior)
        return vae

    def test_temperature_scales_the_noise(self, vae):
        codes = draw_codes(vae, PATCHES[:2], 5000, temperature=3, walk=0)
        assert codes[1].mean(dim=0).tolist() == pytest.approx([10, 0], abs=0.02)
        assert codes[1].std(dim=0).tolist() == pytest.approx([0.3, 0.3], abs=0.02)

    def test_a_walk_heads_for_another_frame(self, vae):
        along = draw_codes(vae, PATCHES[:2], 5000, temperature=0, walk=0.4)[..., 0]
        ends = torch.stack(along.aminmax(dim=1)).T.flatten().tolist()
        assert ends == pytest.approx([0, 4, 6, 10], abs=0.02)


def test_a_latent_line_has_a_plane_too():
    assert latent_plane(VAE(1, 4, 8).eval(), PATCHES).shape == (7, 7, 64, 64, 3)


@torch.no_grad()
def test_a_spatial_plane_changes_the_whole_patch():
    plane = latent_plane(
        VAE(3, 4, 8, spatial=True).eval(), PATCHES // torch.arange(1, 5).view(4, 1, 1, 1)
    )
    assert (plane[3, 0] != plane[3, -1]).any(dim=-1).float().mean() > 0.9


def test_samples_can_take_their_frames_colour():
    samples = torch.full((1, 2, 64, 64, 3), 100, dtype=torch.uint8)
    patches = torch.tensor([200, 50, 0], dtype=torch.uint8).expand(1, 64, 64, 3)
    assert with_mean_colours(samples, patches)[0, 1, 5, 5].tolist() == [200, 50, 0]
