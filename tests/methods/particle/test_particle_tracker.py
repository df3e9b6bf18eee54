import gc

import numpy as np
import pytest
import torch

import sotlab
from sotlab.core.boxes import overlaps, touches_frame
from sotlab.methods.particle.estimation import reshaped
from sotlab.methods.particle.network import FusionNetwork
from sotlab.methods.particle.tracker import ParticleTracker
from sotlab.runtime.runtime import Runtime
from sotlab.runtime.tuning import Tuning
from tests.support import smooth_noise

BOX = np.array([40.0, 40, 24, 24])
BLANK = np.zeros((120, 160, 3), np.uint8)


def make(**settings):
    small = {"particles": 150, "negatives": 100, "seed": 0}
    torch.manual_seed(0)
    return ParticleTracker(
        Tuning(Runtime(fold_batch_norm=True)).frozen(FusionNetwork()), **small | settings
    )


def scene(x, y=40):
    image = np.pad(smooth_noise(sigma=4), ((0, 0), (0, 200), (0, 0)))
    image[y : y + 24, x : x + 24] = smooth_noise(1, (24, 24)) // 2 + (120, 0, 0)
    return np.ascontiguousarray(image[:, :160])


def follow(tracker, frames, box=BOX):
    tracker.init(frames[0], box)
    return np.array([tracker.update(frame).box for frame in frames[1:]])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"models": "cdbn", "threshold": 0.1},
        {"candidates": "particles", "pretrained": False},
        {"candidates": "proposals", "negatives": 500},
        {"whole_network": True, "first_steps": 40},
    ],
    ids=str,
)
def test_it_follows_a_moving_target(settings):
    boxes = follow(make(**settings), [scene(40 + 3 * step) for step in range(11)])
    assert overlaps(boxes[-1], BOX + np.array([30, 0, 0, 0])) > 0.5


def test_the_seed_decides_the_boxes_even_side_by_side():
    frames, tracker = [scene(40 + step) for step in range(4)], make(first_steps=20, threshold=0)
    boxes = follow(tracker, frames)
    assert np.array_equal(follow(tracker, frames), boxes)
    assert not np.array_equal(follow(make(seed=1, first_steps=20, threshold=0), frames), boxes)
    states = [tracker.start(frames[0], BOX + shift) for shift in (5, 0)]
    beside = [tracker.advance(states, [frame, frame])[1].box for frame in frames[1:]]
    assert np.array_equal(beside, boxes)


@pytest.mark.parametrize("whole_network", [False, True])
def test_in_one_batch_each_run_learns_and_moves_as_it_would_alone(whole_network):
    tracker = make(first_steps=30, fallback_steps=2, whole_network=whole_network, particles=50)
    frames = [scene(42), scene(200), scene(44)]  # The second run has lost its target.
    alone, together = ([tracker.start(scene(40), BOX + at) for at in range(3)] for _ in range(2))
    for _ in range(2):
        expected = tracker.advance(alone, frames)
        for found, wanted in zip(tracker.advance_together(together, frames), expected, strict=True):
            assert found.box == pytest.approx(wanted.box, abs=0.01)
            assert found.confidence == pytest.approx(wanted.confidence, abs=0.01)
    assert len({state.search.stage for state in together}) > 1


def test_in_doubt_it_follows_but_does_not_learn():
    tracker = make(threshold=1.0, fallback_steps=1)
    state = tracker.start(scene(40), BOX)
    samples = state.samples
    boxes = [tracker.advance([state], [scene(40 + 4 * at)])[0].box for at in range(1, 6)]
    assert (state.search.stage, state.samples is samples) == ("lost", True)
    assert overlaps(boxes[-1], BOX + np.array([20, 0, 0, 0])) > 0.6


def test_selective_search_finds_a_lost_target_beyond_the_particles_reach():
    def overlap(**settings):
        tracker = make(motion=0.1, distance_penalty=0.7, fallback_steps=1, **settings)
        box = follow(
            tracker, [scene(20), *[scene(200)] * 5, *[scene(110)] * 4], BOX - (20, 0, 0, 0)
        )
        return overlaps(box[-1], BOX + np.array([70, 0, 0, 0]))

    assert overlap(far_penalty=1.0) > 0.5
    assert overlap() == overlap(far_penalty=1.0, candidates="particles") == 0


def test_the_first_frames_classifier_keeps_its_vote():
    plain, remembering = (make(memory=memory, threshold=0.0) for memory in (0.0, 2.0))
    state = plain.start(scene(40), BOX)
    head, patches = state.heads["cnn"], [state.samples.patches[::20]]
    (first,) = plain.classifiers["cnn"].logits([head], patches)
    for _ in range(3):
        plain.advance([state], [BLANK])
    (now,), (both,) = (
        one.classifiers["cnn"].logits([head], patches) for one in (plain, remembering)
    )
    assert np.abs(now - first).max() > 0.1
    assert both == pytest.approx(now + 2 * first, abs=1e-3)


def test_the_papers_cdbn_learns_nothing_from_the_first_frame():
    heads = make(first_models="first", first_steps=2).start(scene(40), BOX).heads
    assert [bool(head.weights.any()) for head in heads.values()] == [True, False]


def test_kept_features_are_those_of_the_kept_samples():
    tracker = make(new_negatives=30, threshold=0.0, first_steps=5)
    state = tracker.start(scene(40), BOX)
    oldest = state.samples.patches[32:42]
    for step in range(3):
        tracker.advance([state], [scene(40 + step)])
    assert state.samples.counts == [32, 30, 100]
    assert torch.equal(state.samples.patches[-10:], oldest)
    torch.testing.assert_close(
        state.heads["cnn"].features, tracker.network.cnn(state.samples.patches)
    )


def test_a_shortlist_spares_most_patches_and_finds_the_same_box():
    def run(shortlist):
        tracker, counts = make(particles=2000, shortlist=shortlist, threshold=0.0), []
        tracker.init(scene(40), BOX)
        tracker.network.cnn.register_forward_hook(lambda _, given, __: counts.append(len(given[0])))
        return [tracker.update(scene(x)).box for x in (47, 54)][-1], sum(counts)

    (exact, all_patches), (shared, patches) = run(None), run(150)
    assert overlaps(shared, exact) > 0.85
    assert patches < all_patches / 2


def test_proposals_on_the_box_pull_its_sides():
    proposals = np.array([[40.0, 37, 24, 30], [100, 100, 24, 12]])
    box = reshaped(BOX, proposals, np.array([0.0, 9.0]), rate=0.5)
    height = 24 * (30 / 24) ** 0.5
    assert box == pytest.approx([40, 52 - height / 2, 24, height])
    assert reshaped(BOX, proposals[1:], np.zeros(1), rate=0.5) is BOX


def test_the_regions_features_do_not_mind_where_a_part_lies():
    patches = torch.full((2, 32, 32, 3), 100, dtype=torch.uint8)
    patches[0, 14:16, 13:15] = patches[1, 14:16, 17:19] = 200
    first, second = FusionNetwork(region_weight=1.0).cnn.eval()(patches)[:, :-48].split(1)
    assert not torch.allclose(first[:, :-32], second[:, :-32], atol=0.1)
    torch.testing.assert_close(first[:, -32:], second[:, -32:])


@pytest.mark.parametrize("threshold", [0.0, 0.9])
@pytest.mark.parametrize(
    ("frames", "box"),
    [
        ([scene(x) for x in range(120, 190, 8)], (120, 40, 24, 24)),
        ([scene(40)] * 4, (50, 50, 2, 2)),
        ([scene(40)] * 4, (159.5, 119.5, 4, 4)),
        ([scene(40)] * 3, (-900, -900, 5000, 3000)),
        ([scene(40)] * 3, (0, 50, 160, 0.5)),
        ([scene(40), *[BLANK] * 8], BOX),
        ([BLANK] * 4, BOX),
        ([scene(40), BLANK[:1, :1], BLANK[:9]], BOX),
    ],
    ids=["leaving", "tiny", "corner", "huge", "thin", "going blank", "blank", "shrinking frames"],
)
def test_awkward_videos_give_usable_boxes(frames, box, threshold):
    tracker = make(threshold=threshold, first_steps=20, fallback_steps=2)
    assert touches_frame(follow(tracker, frames, box), (160.1, 120.1)).all()


@pytest.mark.parametrize("threshold", [0, 1])
def test_nothing_piles_up_with_the_frames(threshold):
    def held():
        gc.collect()
        tensors = sum(one.numel() for one in gc.get_objects() if type(one) is torch.Tensor)
        return tensors, tracker._state.samples.recent, len(tracker._state.particles.boxes)

    tracker = make(particles=20, negatives=20, threshold=threshold, fallback_steps=1)
    follow(tracker, [scene(40)] * 8)
    before = held()
    for _ in range(20):
        tracker.update(scene(40))
    assert held() == before


def test_it_learns_under_inference_mode():
    tracker, frames = make(first_steps=5), [scene(40), scene(42)]
    with torch.inference_mode():
        boxes = follow(tracker, frames)
    assert np.array_equal(boxes, follow(tracker, frames))


def test_it_needs_its_own_kind_of_checkpoint(trained):
    with pytest.raises(sotlab.SotlabError, match="another method's"):
        sotlab.load_tracker(trained / "checkpoints/best.ckpt", tracker="particle")
