"""Still images as training data, alone and in mixtures."""

import json
from collections import Counter

import cv2
import numpy as np
import PIL.Image
import PIL.ImageFilter
import pytest

from sotlab import SotlabError
from sotlab.config.datasets import open_videos
from sotlab.config.job import Job
from sotlab.data.held_out import draw_videos
from sotlab.datasets.coco import read_coco
from sotlab.datasets.masks import read_masks
from sotlab.datasets.stills import PannedStill
from tests.support import (
    NO_WANDB,
    TINY_BENCHMARK,
    TINY_TRAINING,
    TINY_VAE,
    read_log,
    smooth_noise,
    training_data,
    write_image,
    write_sequence,
    write_small_vid,
)

BOX, OTHER = [10, 12, 20, 16], [40, 4, 8, 30]


def write_stills(root, count=4):
    images = [
        {"id": 7 * at, "file_name": f"{at}.jpg", "width": 64, "height": 48} for at in range(count)
    ]
    objects = [{"image_id": 7 * at, "bbox": BOX} for at in range(count)]
    objects += [{"image_id": 0, "bbox": OTHER, "iscrowd": 1}, {"image_id": 0, "bbox": [1, 1, 0, 9]}]
    for at in range(count):
        write_image(root / f"images/{at}.jpg", smooth_noise(at, (48, 64)))
    (root / "coco.json").write_text(json.dumps({"images": images, "annotations": objects}))


def boxes_by_file(videos):
    tracks = videos.train + videos.val
    return sorted((str(track.files[0]), track.boxes[0].tolist()) for track in tracks)


def test_coco_gives_each_object_but_crowds_and_specks(tmp_path):
    write_stills(tmp_path)
    (tmp_path / "images/3.jpg").unlink()
    videos = read_coco(tmp_path / "images", tmp_path / "coco.json")
    assert boxes_by_file(videos) == [(f"{at}.jpg", BOX) for at in range(3)]
    assert len(videos.val) == 1


@pytest.mark.parametrize(
    ("segmentation", "corners"),
    [
        ([[10, 12, 30, 12, 20, 20], [12, 22, 28, 22, 20, 28]], [3, 3]),
        ({"counts": "0a1", "size": [48, 64]}, []),
        ([[0.1, 0.2, 0.5, 0.2, 0.3, 0.6]], []),
        ([[10, 12, 30, 28]], []),
        ([[10, 12, 30, 12, 20]], []),
        ([[10, 12, 30, 12, 20, None]], []),
        ([], []),
        (None, []),
    ],
)
def test_coco_keeps_polygons_that_fit_their_box_also_in_the_index(tmp_path, segmentation, corners):
    write_stills(tmp_path)
    content = json.loads((tmp_path / "coco.json").read_text())
    content["annotations"][1]["segmentation"] = segmentation
    (tmp_path / "coco.json").write_text(json.dumps(content))
    for _ in range(2):
        videos = read_coco(tmp_path / "images", tmp_path / "coco.json", cache_dir=str(tmp_path))
        outlines = {track.name: track.outline for track in videos.train + videos.val}
        assert list(map(len, outlines.pop("1.jpg#0"))) == corners
        assert not any(outlines.values())


def test_coco_reads_numbers_that_were_saved_as_text(tmp_path):
    write_stills(tmp_path)
    content = json.loads((tmp_path / "coco.json").read_text(), parse_int=str)
    content["annotations"] = [{"iscrowd": "0"} | one for one in content["annotations"]]
    (tmp_path / "coco.json").write_text(json.dumps(content))
    videos = read_coco(tmp_path / "images", tmp_path / "coco.json")
    assert boxes_by_file(videos) == [(f"{at}.jpg", BOX) for at in range(4)]


def test_a_masks_outline_fills_to_the_mask_with_its_hole(tmp_path):
    write_stills(tmp_path, count=2)
    mask = np.zeros((48, 64), np.uint8)
    cv2.circle(mask, (40, 22), 14, 255, thickness=9)
    (tmp_path / "masks").mkdir()
    for at in range(2):
        PIL.Image.fromarray(mask).save(tmp_path / f"masks/{at}.png")
    outline = read_masks(tmp_path / "images", tmp_path / "masks").train[0].outline
    filled = cv2.fillPoly(np.zeros_like(mask), [one.astype(np.int32) for one in outline], 255)
    assert (filled != mask).sum() < 0.02 * np.count_nonzero(mask)


def test_a_mixtures_root_starts_its_relative_paths_only(tmp_path):
    write_stills(tmp_path)
    source = ["root=images", f"annotations={tmp_path}/coco.json"]
    mixture = ["data=mixture", f"data.root={tmp_path}", "+data@data.sources.a=coco"]
    videos = open_videos(Job.of_command([*mixture, *(f"data.sources.a.{one}" for one in source)]))
    assert {track.folder for track in videos.train} == {tmp_path / "images"}


@pytest.mark.parametrize("name", ["../secret.jpg", "{}/secret.jpg"])
def test_coco_opens_no_path_outside_the_root(tmp_path, name):
    write_stills(tmp_path)
    write_image(tmp_path / "secret.jpg", smooth_noise())
    file = tmp_path / "coco.json"
    file.write_text(file.read_text().replace("3.jpg", name.format(tmp_path)))
    assert len(boxes_by_file(read_coco(tmp_path / "images", file))) == 3


@pytest.mark.parametrize("text", ["", "[]", '{"images": []}', '{"images": [], "annotations": [1]}'])
def test_another_file_is_refused_by_name(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(SotlabError, match=r"a\.json is not in COCO's format"):
        read_coco(tmp_path, tmp_path / "a.json")


@pytest.mark.parametrize(
    ("levels", "mode", "suffix", "boxes"),
    [
        ((255, 0), "L", "png", [BOX]),
        ((255, 0), "1", "PNG", [BOX]),
        ((255, 0), "RGB", "jpg", [BOX]),
        ((1, 0), "L", "png", [BOX]),
        ((1, 2), "L", "png", [BOX, OTHER]),
        ((1, 2), "P", "png", [BOX, OTHER]),
    ],
)
def test_masks_as_tools_save_them_give_their_boxes(tmp_path, levels, mode, suffix, boxes):
    write_stills(tmp_path, 2)
    mask = np.zeros((48, 64), np.uint8)
    for level, (x, y, w, h) in zip(levels, (BOX, OTHER), strict=True):
        mask[y : y + h, x : x + w] = level
    (tmp_path / "masks").mkdir()
    for at in range(2):
        PIL.Image.fromarray(mask).convert(mode).save(tmp_path / f"masks/{at}.{suffix}")
    found = boxes_by_file(read_masks(tmp_path / "images", tmp_path / "masks"))
    assert found == [(f"{at}.jpg", box) for at in range(2) for box in boxes]


def painted(first, second=0, background=0, border=None, dtype=np.uint8):
    mask = np.full((48, 64, *np.shape(first)), background, dtype)
    for value, (x, y, w, h) in ((first, BOX), (second, OTHER)):
        if border:
            mask[y - 3 : y + h + 3, x - 3 : x + w + 3] = border
        mask[y : y + h, x : x + w] = value
    return PIL.Image.fromarray(mask)


SOFT = painted(255).filter(PIL.ImageFilter.GaussianBlur(2))


@pytest.mark.parametrize(
    ("mask", "suffix", "boxes"),
    [
        (painted(255).quantize(2), "png", [BOX]),
        (SOFT, "png", [BOX]),
        (SOFT, "gif", [BOX]),
        (SOFT.quantize(16), "png", [BOX]),
        (painted(1, 2, border=255), "png", [BOX, OTHER]),
        (painted(1000, 2001, dtype=np.uint16), "png", [BOX, OTHER]),
        (painted((200, 0, 0), (0, 200, 0)), "png", [BOX, OTHER]),
        (painted(1, 3, background=2), "png", None),
        (painted(0, 255, background=255), "png", None),
    ],
)
def test_colours_number_objects_and_shades_soften_them(tmp_path, mask, suffix, boxes):
    write_stills(tmp_path, 2)
    (tmp_path / "masks").mkdir()
    for at in range(2):
        mask.save(tmp_path / f"masks/{at}.{suffix}")
    if boxes is None:
        with pytest.raises(SotlabError, match="0 images with a labelled object"):
            read_masks(tmp_path / "images", tmp_path / "masks")
    else:
        found = boxes_by_file(read_masks(tmp_path / "images", tmp_path / "masks"))
        assert found == [(f"{at}.jpg", box) for at in range(2) for box in boxes]


def test_coco_refuses_images_of_another_size(tmp_path):
    write_stills(tmp_path)
    write_image(tmp_path / "images/2.jpg", smooth_noise(size=(24, 32)))
    with pytest.raises(SotlabError, match=r"2\.jpg is 32x24, .* boxes for 64x48"):
        read_coco(tmp_path / "images", tmp_path / "coco.json")


def test_a_panned_stills_boxes_follow_its_target(tmp_path):
    image = np.zeros((200, 200, 3), np.uint8)
    image[80:110, 70:120] = 255
    clip = PannedStill.of(write_sequence(tmp_path, [image], [(70, 80, 50, 30)]))[::-1]
    assert np.ptp(clip.boxes, axis=0).min() > 5
    for at, box in enumerate(clip.boxes):
        rows, columns = np.nonzero(clip.frame(at)[..., 0] > 127)
        assert [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1] == pytest.approx(
            box, abs=1
        )


def mixture(root):
    write_small_vid(root / "vid")
    write_stills(root, 20)
    return [
        *("data=mixture", "+data@data.sources.videos=vid", "+data@data.sources.stills=coco"),
        *(f"data.sources.videos.root={root}/vid", "+data.sources.videos.weight=3"),
        *(
            f"data.sources.stills.root={root}/images",
            f"data.sources.stills.annotations={root}/coco.json",
        ),
    ]


def test_a_sources_share_follows_its_weight_and_not_its_size(tmp_path):
    videos, rng = open_videos(Job.of_command(mixture(tmp_path))), np.random.default_rng(0)
    data = training_data(videos.train, weights=videos.weights)
    drawn = [data.random_track(rng) for _ in range(4000)]
    assert Counter(track.source for track in drawn)["videos"] == pytest.approx(3000, abs=100)
    assert set(drawn) == set(videos.train)
    assert Counter(one.source for one in draw_videos(videos.train, 1, seed=0)) == {
        "videos": 1,
        "stills": 1,
    }


@pytest.mark.parametrize("mixed", [True, False])
def test_training_takes_them(sotlab, tmp_path, mixed):
    sources = mixture(tmp_path)
    data = (
        sources
        if mixed
        else ["data=coco", "augment.ratio=0", "data.root=images", "data.annotations=coco.json"]
    )
    budget = [one for one in TINY_TRAINING if mixed or one not in TINY_VAE]
    sotlab(*budget, *TINY_BENCHMARK, NO_WANDB, *data, "output_dir=run").succeeded()
    assert list(read_log(tmp_path / "run", "val/success_auc")) == [0, 1]
