"""Measures each part of the particle tracker on the frames where it acts, and its confidence.

    python benchmarks/particle_parts.py CHECKPOINT 'benchmark=NAME [SETTINGS]' ...

A part's gain is the overlap of a frame's box, less that of the box which the same candidates would
have given without the part. It does not count what follows in later frames.
"""

import sys
from collections import defaultdict
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

import sotlab
from sotlab.config.benchmarks import open_benchmark
from sotlab.config.job import Job
from sotlab.core.boxes import has_area, overlaps
from sotlab.evaluation.failures import LOST_OVERLAP
from sotlab.evaluation.statistics import PerTarget
from sotlab.methods.particle.estimation import mean_of_best

FAR = "The search for a lost target"
LEVELS = (0, 0.5, 0.7, 0.8, 0.9, 0.95, 1)


def with_and_without(tracker, state, image) -> tuple[sotlab.Estimate, dict[str, tuple]]:
    """Advance one frame, and return each part's two boxes if it acted."""
    seen, first = {}, next(iter(tracker.classifiers.values()))
    decide, searches_far = type(tracker)._decide, tracker._searches_far(state)

    def watched(states, boxes, patches):
        (logits,) = first.logits([state.heads["cnn"]], [patches])
        seen.update(boxes=boxes[0], cnn=logits - tracker._penalties(state, boxes[0]))
        (seen["decision"],) = decisions = decide(tracker, states, boxes, patches)
        return decisions

    tracker._decide = watched
    (estimate,) = tracker.advance([state], [image])
    boxes, decision, acts = seen["boxes"], seen["decision"], {}
    found = mean_of_best(boxes, decision.scores, tracker.averaged)
    if decision.stage != "cnn":
        acts["The CDBN's vote"] = found, mean_of_best(boxes, seen["cnn"], tracker.averaged)
    if not np.array_equal(found, estimate.box):
        acts["The proposals' shape"] = estimate.box, found
    if searches_far:
        own = slice(len(boxes) - len(state.search.proposals))
        alone = mean_of_best(boxes[own], decision.scores[own], tracker.averaged)
        acts[FAR] = found, alone
    return estimate, acts


def main(checkpoint: str, *benchmarks: str) -> None:
    tracker, rows = sotlab.load_tracker(checkpoint, seed=0), []
    offers = []
    gains = defaultdict(lambda: defaultdict(list))
    for settings in benchmarks:
        for target in open_benchmark(Job.of_command(settings.split())).benchmark.targets:
            state = tracker.start(target.frame(0), target.boxes[0])
            for at, truth in enumerate(target.boxes[1:], start=1):
                estimate, acts = with_and_without(tracker, state, target.frame(at))
                if has_area(truth):
                    rows.append((estimate.confidence, overlaps(estimate.box, truth)))
                    for part, (used, unused) in acts.items():
                        gain = overlaps(used, truth) - overlaps(unused, truth)
                        gains[part][target.name].append(gain)
                    if FAR in acts and overlaps(acts[FAR][1], truth) < LOST_OVERLAP:
                        offers.append(overlaps(state.search.proposals, truth).max(initial=0) > 0.5)
    for part, by_target in gains.items():
        pairs = [(np.mean(own), len(own)) for own in by_target.values()]
        gain = PerTarget(*np.transpose(pairs))
        interval = np.round(gain.interval() or (np.nan, np.nan), 4)
        frames = f"{gain.weights.sum():.0f} of {len(rows)} frames in {len(pairs)} targets"
        print(f"{part}: {gain.mean():+.4f} {interval}, on {frames}")
    print(
        f"In {len(offers)} searches the particles were off, and in {sum(offers)} a proposal was on."
    )

    confidences, overlap = np.transpose(rows)
    is_held = overlap >= LOST_OVERLAP
    for low, high in pairwise(LEVELS):
        within = (low < confidences) & (confidences <= high)
        print(
            f"Confidence {low} to {high}: {within.sum()} frames, {is_held[within].mean():.2f} held"
        )
    slope, offset = tracker.calibration
    logits, signs = (logit(confidences.clip(1e-9, 1 - 1e-9)) - offset) / slope, 2 * is_held - 1
    fit = minimize(
        lambda p: np.logaddexp(0, -signs * (p[0] * logits + p[1])).mean(), (slope, offset)
    )
    print(f"tracker.calibration={fit.x.round(2).tolist()} fits these frames best.")


if __name__ == "__main__":
    main(*sys.argv[1:])
