import os
import subprocess
import sys

import onnx
import pytest

import sotlab as package
from sotlab.core.box_files import read_boxes
from tests.conftest import call_main
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    REPOSITORY,
    TINY_BENCHMARK,
    TINY_DATA,
    TINY_RUN_WITHOUT_VAE,
    read_json,
    smooth_noise,
)

EVALUATE = ["task=evaluate", *TINY_BENCHMARK, NO_WANDB, NO_REPORT]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Of CFNet, which has weights outside its backbone."""
    folder = tmp_path_factory.mktemp("exported")
    assert (
        call_main(
            [*TINY_RUN_WITHOUT_VAE, NO_WANDB, "experiment=cfnet_cpu", f"output_dir={folder}/run"]
        )
        == 0
    )
    settings = [f"checkpoint={folder}/run/checkpoints/best.ckpt", "tracker.window_weight=0.2625"]
    assert call_main(["task=export", *settings, *TINY_DATA, f"output_dir={folder}"]) == 0
    return folder


@pytest.mark.parametrize(
    ("file", "precision", "pixels"),
    [("model.onnx", "32-true", 0.01), ("model.int8.onnx", "int8", 2)],
)
def test_an_export_tracks_as_its_checkpoint_did(
    sotlab, exported, tmp_path, file, precision, pixels
):
    sotlab(*EVALUATE, f"checkpoint={exported / file}", "output_dir=run").succeeded()
    ours, theirs = (read_boxes(one / "run/boxes/Scene01.txt") for one in (tmp_path, exported))
    assert ours[:3] == pytest.approx(theirs[:3], abs=pixels)
    assert read_json(tmp_path / "run/run.json")["precision"] == {"tracking": precision}


def test_it_takes_crops_of_any_size_and_so_the_fast_search(exported):
    boxes = []
    for file in ("model.onnx", "run/checkpoints/best.ckpt"):
        tracker = package.load_tracker(exported / file, scale_search="fast")
        tracker.init(smooth_noise(), (50, 40, 40, 30))
        boxes.append(tracker.update(smooth_noise()).box)
    assert boxes[0] == pytest.approx(boxes[1], abs=0.01)


def test_the_files_are_valid_name_no_path_and_int8_is_int8(exported):
    for file in exported.glob("*.onnx"):
        onnx.checker.check_model(file)
        assert not any(str(one).encode() in file.read_bytes() for one in (REPOSITORY, sys.prefix))
    weights = onnx.load(exported / "model.int8.onnx").graph.initializer
    assert {one.data_type for one in weights if len(one.dims) == 4} == {onnx.TensorProto.INT8}


def test_onnx_runtime_is_told_to_report_nothing_before_it_starts(exported, tmp_path):
    code = f"import sotlab; sotlab.load_tracker({str(exported / 'model.onnx')!r})"
    ours = {key: value for key, value in os.environ.items() if not key.startswith(("ORT_", "XDG_"))}
    subprocess.run([sys.executable, "-c", code], env={**ours, "HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("Microsoft"))  # Where its telemetry keeps an identifier.


def test_mistakes(sotlab, exported, tmp_path):
    export = f"checkpoint={exported}/model.onnx"
    (tmp_path / "half.onnx").write_bytes((exported / "model.onnx").read_bytes()[:900])
    sotlab(*EVALUATE, "checkpoint=half.onnx").refused("half.onnx is damaged")
    sotlab(*EVALUATE, export, "backbone=slim").refused("holds its backbone")
    sotlab(export).refused("can only track")
    sotlab("task=export", export).refused("an export already")
    sotlab("task=export").refused("Add checkpoint=FILE")


@pytest.mark.parametrize("place", ["initializer", "attribute"])
def test_an_export_cannot_name_other_files(sotlab, exported, tmp_path, place):
    model = onnx.load(exported / "model.onnx")
    if place == "attribute":
        weights = model.graph.initializer.pop()
        model.graph.node.insert(
            0, onnx.helper.make_node("Constant", [], [weights.name], value=weights)
        )
    tensor = (
        model.graph.node[0].attribute[0].t if place == "attribute" else model.graph.initializer[0]
    )
    (tmp_path / "private.bin").write_bytes(tensor.raw_data)
    onnx.external_data_helper.set_external_data(tensor, "private.bin")
    tensor.ClearField("raw_data")
    (tmp_path / "stranger.onnx").write_bytes(model.SerializeToString())
    sotlab(*EVALUATE, "checkpoint=stranger.onnx").refused("other files, which are never opened")


def test_an_export_with_nan_weights_is_refused(sotlab, exported, tmp_path):
    model = onnx.load(exported / "model.onnx")
    tensor = next(one for one in model.graph.initializer if len(one.dims) == 4)
    tensor.raw_data = b"\xff" * len(tensor.raw_data)
    onnx.save(model, tmp_path / "nan.onnx")
    sotlab(*EVALUATE, "checkpoint=nan.onnx").refused("nan.onnx holds NaN")
