import sys

import numpy as np
import pytest
import torch

import sotlab
from sotlab.core.seeds import seed_by
from sotlab.methods.adapters.opencv import OpenCVTracker, mil
from sotlab.methods.adapters.sam2 import Sam2Tracker
from tests.support import NO_REPORT, read_json, smooth_noise, write_plain
from tests.videos import FIRST_BOX, drifting

RED = np.full((30, 40, 3), (200, 0, 9), np.uint8)
PARAMS = "params: {_target_: types.SimpleNamespace, step: 2}"


@pytest.fixture
def load(tmp_path):
    def build(target, more=""):
        (file := tmp_path / "conf/tracker/theirs.yaml").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"_target_: {target}\n{more}\n")
        return sotlab.load_tracker(tracker=file)

    return build


@pytest.mark.parametrize(
    ("name", "more", "expected"),
    [
        ("ForGot10k", "", [1, 2, 40, 200, np.nan]),
        ("ForPytracking", PARAMS, [5, 2, 1, 200, 0.25]),
        ("Alike", "", [1, 2, 3, 4, 0.5]),
    ],
)
def test_each_interface_gets_its_kind_of_image_and_starts_afresh(load, name, more, expected):
    tracker = load(f"tests.foreign.{name}", more)
    for _ in range(2):
        tracker.init(RED, (1, 2, 3, 4))
        box, confidence = [tracker.update(RED) for _ in range(2)][-1]
        np.testing.assert_array_equal([*box, confidence], expected)


@pytest.mark.parametrize("name", ["Unlike", "WantsPictures", "GivesCorners", "TakesMore"])
def test_a_tracker_that_fits_none_is_shown_the_interfaces(load, name):
    def use():
        tracker = load(f"tests.foreign.{name}")
        tracker.init(RED, (1, 2, 3, 4))
        tracker.update(RED)

    with pytest.raises(sotlab.SotlabError, match=rf"(?s){name}.*init\(image, box\).*target_bbox"):
        use()


def test_a_tracker_without_confidences_is_evaluated_and_has_no_long_term_scores(
    load, sotlab, tmp_path
):
    load("tests.foreign.ForGot10k")
    write_plain(tmp_path / "videos", "a")
    where = ["benchmark=plain", "benchmark.root=videos", NO_REPORT, "output_dir=run"]
    sotlab("--config-dir", "conf", "task=evaluate", "tracker=theirs", *where).succeeded()
    metrics = read_json(tmp_path / "run/metrics.json")
    assert (metrics["tracker"], metrics["long_term"], metrics["confidence"]) == (
        "theirs",
        None,
        None,
    )


@pytest.mark.parametrize("target", ["sotlab.methods.adapters.opencv.mil", "cv2.TrackerMIL_create"])
def test_opencvs_mil_follows_and_takes_any_box(load, target):
    tracker, (first, *later) = load(target), drifting(6)
    for box in ((30.2, 20.7, 0.3, 0.3), (-50, -50, 500, 500), (-5, 10, 12, 900), FIRST_BOX):
        tracker.init(first, box)
        found = tracker.update(later[0])
    for image in later[1:]:
        found = tracker.update(image)
    assert found.box == pytest.approx(np.add(FIRST_BOX, [5, 0, 0, 0]), abs=2)


def test_mil_follows_the_seed():
    tracker, images = mil(), [smooth_noise(seed) for seed in range(4)]

    def boxes(seed):
        seed_by(seed)
        tracker.init(images[0], (60, 40, 30, 30))
        return [tracker.update(image).box.tolist() for image in images[1:]]

    assert boxes(0) == boxes(0) != boxes(1)


def test_opencv_gets_bgr_and_a_miss_keeps_the_last_box():
    class Spy:
        def init(self, image, box):
            self.answers = iter([(True, (*image[0, 0], 7)), (False, (0, 0, 0, 0))])

        def update(self, image):
            return next(self.answers)

        def getTrackingScore(self):  # noqa: N802
            return 0.75

    tracker = OpenCVTracker(Spy)
    tracker.init(RED, (5, 5, 9, 9))
    found = [[*box, confidence] for box, confidence in map(tracker.update, [RED, RED])]
    assert found == [[9, 0, 200, 7, 0.75], [9, 0, 200, 7, 0]]


@pytest.mark.parametrize(("name", "place"), [("nano", ""), ("vit", "a_head.onnx")])
def test_missing_or_unfit_networks_are_named(tmp_path, name, place):
    for cause in ("tracker.weights=", "OpenCV cannot run"):
        with pytest.raises(sotlab.SotlabError, match=cause):
            sotlab.load_tracker(tracker=name, weights=str(tmp_path / place))
        for part in ("backbone", "head"):
            (tmp_path / f"a_{part}.onnx").write_text("not a network")


def test_sam2_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(sotlab.SotlabError, match=r"extra \[sam2\]"):
        Sam2Tracker()


def test_sam2_gives_its_masks_box_and_forgets_only_what_it_would_not_use(tmp_path, monkeypatch):
    hub = pytest.importorskip("transformers")
    side, sizes = 64, [[16, 16], [8, 8], [4, 4]]
    stages = {
        "blocks_per_stage": [1, 1, 1, 1],
        "global_attention_blocks": [],
        "image_size": [side] * 2,
    }
    settings = hub.Sam2VideoConfig(
        image_size=side,
        vision_config={
            "backbone_config": hub.Sam2HieraDetConfig(**stages),
            "backbone_feature_sizes": sizes,
        },
        prompt_encoder_config={"image_size": side},
        memory_attention_rope_feat_sizes=sizes[-1],
        memory_attention_num_layers=1,
        num_maskmem=2,
        max_object_pointers_in_encoder=3,
    )
    network = hub.Sam2VideoModel(settings)
    torch.nn.init.constant_(network.mask_decoder.pred_obj_score_head.proj_out.bias, 1)
    network.save_pretrained(tmp_path)
    size = {"height": side, "width": side}
    parts = hub.Sam2ImageProcessor(size=size), hub.Sam2VideoVideoProcessor(size=size)
    hub.Sam2VideoProcessor(*parts).save_pretrained(tmp_path)
    tracker = sotlab.load_tracker(tracker="sam2", weights=str(tmp_path))

    def follow():
        first, *later = drifting(7)
        state = tracker.start(first, np.array(FIRST_BOX, float))
        found = [tracker.advance([state], [image])[0] for image in later]
        outputs = state.session.output_dict_per_obj[0]["non_cond_frame_outputs"]
        return found, outputs[6]["pred_masks"], len(outputs) + len(state.session.processed_frames)

    found, mask, kept = follow()
    monkeypatch.setattr(tracker, "_forget", lambda state: None)
    _, whole_mask, all_kept = follow()
    assert (kept, all_kept, torch.equal(mask, whole_mask)) == (3, 13, True)
    shown = torch.nn.functional.interpolate(mask, next(drifting(1)).shape[:2], mode="bilinear") > 0
    ys, xs = np.nonzero(shown[0, 0].numpy())
    assert found[-1].box.tolist() == [xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]
    assert found[-1].confidence == pytest.approx(1 / (1 + np.exp(-1)), abs=0.05)
