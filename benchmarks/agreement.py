"""How often the tuned path, started from the plain path's state, finds the same place.

python benchmarks/agreement.py OTB_DIR CHECKPOINT
"""

import copy
import sys

import cv2
import numpy as np
from torch import nn

import sotlab
from sotlab.core.boxes import centre_errors
from sotlab.datasets.otb import read_otb
from sotlab.evaluation.scores import score_run
from sotlab.runtime import layers


def simulating_bfloat16(checkpoint):
    """Rounds what bfloat16 convolutions round, and sums in float32 as they do. For any CPU."""
    tracker = sotlab.load_tracker(checkpoint, runtime="plain", device="cpu")
    layers.fold_batch_norm(backbone := tracker.network.backbone)
    places = [at for at, layer in enumerate(backbone.layers) if isinstance(layer, nn.Conv2d)]
    layers.use_winograd(backbone.bfloat16().float())
    for at in places:
        backbone.layers[at].register_forward_hook(lambda _, __, output: output.bfloat16().float())
    return tracker


def main(otb, checkpoint):
    cv2.setNumThreads(0)
    plain = sotlab.load_tracker(checkpoint, runtime="plain")
    others = {"tuned": sotlab.load_tracker(checkpoint), "bfloat16": simulating_bfloat16(checkpoint)}
    distances, curves = {name: [] for name in others}, []
    for target in read_otb(otb).targets:
        first, boxes = (target.frame(0), target.boxes[0]), [target.boxes[0]]
        state = plain.start(*first)
        templates = {name: tracker.start(*first).template for name, tracker in others.items()}
        for image in map(target.frame, range(1, len(target))):
            before = copy.copy(state)
            boxes.append(plain.advance([state], [image])[0].box)
            for name, tracker in others.items():
                twin = copy.copy(before)
                twin.template = templates[name]
                found = tracker.advance([twin], [image])[0].box
                distances[name].append(centre_errors(found, boxes[-1]))
        curves.append(score_run(np.array(boxes), target.boxes).success)
    print(f"plain: AUC {np.mean(curves):.3f}")
    for name, found in distances.items():
        print(
            f"{name}: within a pixel on {np.mean(np.array(found) <= 1):.2%} of {len(found)} frames"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
