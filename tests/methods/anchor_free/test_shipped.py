"""tracker=anchor_free with the weights in the package: tracking, training further, exporting."""

import hashlib
import pickle

import numpy as np
import onnxruntime
import pytest
import torch
from safetensors.torch import load_file

from sotlab import load_tracker
from sotlab.core.boxes import box_around, overlaps
from sotlab.methods.anchor_free.shipped import SHA256, SHIPPED_WEIGHTS
from tests.conftest import call_main
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    REPOSITORY,
    TINY_BENCHMARK,
    TINY_DATA,
    TINY_VAE,
    cut_in_half,
    load,
    read_json,
    read_log,
)
from tests.videos import scene

EVALUATE = ["task=evaluate", NO_WANDB, NO_REPORT]
TRUTH = [box_around((100 + 4 * at, 100), (32 + at, 32 + at // 3)) for at in range(30)]


def follow(tracker):
    images = [scene(box[:2] + box[2:] / 2, box[2:]) for box in TRUTH]
    tracker.init(images[0], TRUTH[0])
    return np.array([tracker.update(image).box for image in images[1:]])


@pytest.fixture(scope="module")
def tracker():
    return load_tracker(tracker="anchor_free")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    assert (
        call_main(["task=export", "tracker=anchor_free", *TINY_DATA, f"output_dir={folder}"]) == 0
    )
    return folder


def test_the_file_is_small_has_its_stated_digest_and_names_no_path():
    content = SHIPPED_WEIGHTS.read_bytes()
    assert hashlib.sha256(content).hexdigest() == SHA256
    assert len(content) <= 4_000_000
    assert b"/" not in content[8 : 8 + int.from_bytes(content[:8], "little")]


def test_it_follows_a_change_of_size_and_shape(tracker):
    assert overlaps(follow(tracker), np.array(TRUTH[1:]))[-5:].min() > 0.75


def test_its_confidence_tells_whether_the_target_is_there(tracker):
    tracker.init(scene((100, 100)), TRUTH[0])
    assert tracker.update(scene((104, 100))).confidence > 0.7
    assert tracker.update(scene()).confidence < 0.3


@pytest.mark.parametrize(
    ("file", "options"),
    [("model.onnx", {}), ("model.safetensors", {}), ("model.safetensors", {"runtime": "plain"})],
)
def test_an_export_and_the_plain_path_give_the_same_boxes(tracker, exported, file, options):
    found = follow(load_tracker(exported / file, **options))
    assert found == pytest.approx(follow(tracker), abs=0.3)


def test_it_loads_under_autocast_and_survives_pickling(tracker):
    with torch.autocast("cpu"):
        other = load_tracker(method="anchor_free")
    np.testing.assert_array_equal(follow(pickle.loads(pickle.dumps(other))), follow(tracker))


def test_the_onnx_file_goes_from_crops_to_boxes_without_sotlab(exported):
    image = scene((100, 100), (40, 40))
    inputs = {
        "exemplar": image[None, 60:141, 60:141],
        "exemplar_box": np.array([[20, 20, 40, 40]], np.float32),
        "search": image[None, 46:175, 16:145],
    }
    session = onnxruntime.InferenceSession(exported / "model.onnx")
    scores, boxes = session.run(["scores", "boxes"], inputs)
    assert boxes.reshape(-1, 4)[scores.argmax()] == pytest.approx((64, 34, 40, 40), abs=3)
    assert str(REPOSITORY).encode() not in (exported / "model.onnx").read_bytes()


def test_it_trains_further_with_the_papers_two_ideas(sotlab, tmp_path):
    ideas = ["loss=triplet", "augment.ratio=1", "augment.cutout_share=0", *TINY_VAE]
    budget = ["data.pairs_per_epoch=8", "data.batch_size=4", *TINY_DATA, *TINY_BENCHMARK]
    start = ["method=anchor_free", f"checkpoint={SHIPPED_WEIGHTS}", "optimizer.lr=1e-4"]
    sotlab(*start, *ideas, *budget, NO_REPORT, NO_WANDB, "output_dir=run").succeeded()
    assert read_log(tmp_path / "run", "train/generated_share") == {0: 0.5}
    before, after = (
        weights["network.head.exit.weight"]
        for weights in (load_file(SHIPPED_WEIGHTS), load(tmp_path / "run", "last")["state_dict"])
    )
    assert 0 < (after - before).norm() / before.norm() < 0.01
    assert list((tmp_path / "run/logs/pictures").glob("pairs*"))


def test_mistakes(sotlab, tmp_path, exported, trained):
    (tmp_path / "half.safetensors").write_bytes(SHIPPED_WEIGHTS.read_bytes())
    cut_in_half(tmp_path / "half.safetensors")
    sotlab(*EVALUATE, "checkpoint=half.safetensors").refused("half.safetensors is damaged")
    sotlab(*EVALUATE, f"checkpoint={exported}/model.onnx", "network=anchor_free").refused(
        "holds its network"
    )
    sotlab(*EVALUATE, "tracker=anchor_free", f"checkpoint={trained}/checkpoints/best.ckpt").refused(
        "does not fit the network"
    )
    sotlab(*EVALUATE, f"checkpoint={exported}/model.onnx", "network.search_size=161").refused(
        "81 and 129 pixels only"
    )
    for other in ("method=one_stream", "experiment=anchor_free_full"):
        sotlab(*EVALUATE, other).refused("needs trained weights")
    sotlab(*EVALUATE, "tracker=anchor_free", "runtime.winograd=false").refused("means nothing")
    sotlab("method=anchor_free", f"checkpoint={SHIPPED_WEIGHTS}", "model.search_size=112").refused(
        "97 or 113"
    )
    sotlab("task=check", "data=davis_and_stills", "data.root=.").refused("data.sources.davis.root=")
    assert load_file(exported / "model.safetensors").keys() == load_file(SHIPPED_WEIGHTS).keys()


def test_it_keeps_its_score_on_real_videos(sotlab, tmp_path, real_data):
    otb = ["benchmark=otb", f"benchmark.root={real_data / 'otb'}"]
    sotlab(*EVALUATE, "tracker=anchor_free", *otb, "output_dir=run").succeeded()
    assert read_json(tmp_path / "run/metrics.json")["success_auc"] >= 0.59
    assert read_json(tmp_path / "run/run.json")["fingerprints"]["checkpoint"]
