"""Small inputs that several test files share."""

import csv
import json
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from scipy.io import savemat

from sotlab.core.sequence import Sequence
from sotlab.data.training_data import TrainingData

REPOSITORY = Path(__file__).parents[1]

NO_REPORT = "report.enabled=false"
TINY_VAE = ["vae.steps=2", "vae.width=2", "vae.hidden=8", "vae.batch_size=2"]
TINY_TRAINING = [
    *TINY_VAE,
    NO_REPORT,
    "backbone.width=8",
    "backbone.channels=8",
    "data.pairs_per_epoch=16",
    "trainer.max_epochs=2",
    "trainer.accelerator=cpu",
    "trainer.log_every_n_steps=1",
]
TINY_DATA = ["data.videos=3", "data.frames=4", "data.val_videos=1", "data.val_frames=3"]
TINY_BENCHMARK = ["benchmark.videos=2", "benchmark.frames=6"]
TINY_RUN = [*TINY_TRAINING, *TINY_DATA, *TINY_BENCHMARK]
TINY_RUN_WITHOUT_VAE = [one for one in TINY_RUN if one not in TINY_VAE]
NO_WANDB = "wandb.mode=disabled"


class Finished(NamedTuple):
    code: int
    out: str
    err: str

    def succeeded(self):
        assert self.code == 0, self.err
        return self

    def refused(self, *phrases):
        """One message with these phrases, a failing exit status, and no traceback."""
        assert self.code == 1
        assert "Traceback" not in self.err, self.err
        assert self.err.count("Error: ") == 1, self.err
        for phrase in phrases:
            assert str(phrase) in self.err, self.err


def read_json(path):
    return json.loads(path.read_text())


def read_log(folder, column):
    """{epoch: value} for a column of a run's CSV log."""
    with (folder / "logs/metrics.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row[column]]
    return {int(row["epoch"]): float(row[column]) for row in rows}


def load(folder, name):
    return torch.load(folder / f"checkpoints/{name}.ckpt", weights_only=True)


def same_weights(first, second):
    return all(
        torch.equal(first["state_dict"][key], one) for key, one in second["state_dict"].items()
    )


def smooth_noise(seed=0, size=(120, 160), sigma=2.0):
    noise = np.random.default_rng(seed).normal(size=(*size, 3))
    noise = cv2.GaussianBlur(noise, (0, 0), sigma)
    return np.clip(128 + 45 * noise / noise.std(), 0, 255).astype(np.uint8)


def write_image(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    suffix = ".png" if path.suffix == ".png" else ".jpg"
    path.write_bytes(cv2.imencode(suffix, image[..., ::-1])[1].tobytes())


def cut_in_half(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2])


def write_otb(root, name, numbers=range(1, 5), rows=None, file="groundtruth_rect.txt"):
    """Row i's x is 10 + i % 7, 1-based."""
    for number in numbers:
        write_image(root / name / f"img/{number:04d}.jpg", smooth_noise(number, (48, 64)))
    count = len(numbers) if rows is None else rows
    (root / name / file).write_text("".join(f"{10 + i % 7},11,20,16\n" for i in range(count)))


def write_vid(root, video, frames):
    """`frames` maps a frame number to {trackid: (xmin, ymin, xmax, ymax)}."""
    for number, objects in frames.items():
        image = smooth_noise([number, *video.encode()], (48, 64))
        write_image(root / f"Data/VID/{video}/{number:06d}.JPEG", image)
        elements = "".join(
            f"<object><trackid>{track}</trackid><bndbox><xmax>{right}</xmax><xmin>{left}</xmin>"
            f"<ymax>{bottom}</ymax><ymin>{top}</ymin></bndbox></object>"
            for track, (left, top, right, bottom) in objects.items()
        )
        annotation = root / f"Annotations/VID/{video}/{number:06d}.xml"
        annotation.parent.mkdir(parents=True, exist_ok=True)
        annotation.write_text(f"<annotation>{elements}</annotation>")


def write_small_vid(root, videos=("train/a", "train/b", "val/c"), frames=4):
    for video in videos:
        write_vid(root, video, {number: {0: (10, 10, 29, 25)} for number in range(frames)})


def write_sequence(folder, images, boxes):
    files = [f"{number}.png" for number in range(len(images))]
    for file, image in zip(files, images, strict=True):
        write_image(folder / file, image)
    numbers = np.arange(len(files))
    return Sequence(folder.name, folder, np.array(files), numbers, np.array(boxes, dtype=float))


def training_data(tracks, seed=0, **more):
    settings = {"max_frame_gap": 100, "reduced_decoding": False, "crop_cache": False}
    return TrainingData(tracks, seed, settings.get, "", **more)


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, np.atleast_1d(row))) + "\n" for row in rows))


def write_mat(path, *runs, **fields):
    """As the OTB toolkit saves a target's runs."""
    cell = np.empty((1, len(runs)), dtype=object)
    cell[0] = [{"res": np.array(run), "type": "rect", **fields} for run in runs]
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"results": cell})


def write_frames(folder, count, size=(48, 64)):
    """No two folders of different names get the same pictures."""
    for number in range(1, count + 1):
        seed = [number, *"".join(folder.parts[-2:]).encode()]
        write_image(folder / f"{number:08d}.jpg", smooth_noise(seed, size))


def write_got10k(root, video, boxes=((10, 11, 20, 16),) * 4, cover=None):
    """`video` starts with its split. In test, only the first box is given."""
    folder = root / video
    write_frames(folder, len(boxes))
    write_rows(folder / "groundtruth.txt", boxes[:1] if video.startswith("test") else boxes)
    if not video.startswith("test"):
        write_rows(folder / "cover.label", cover or [8] * len(boxes))
        (folder / "meta_info.ini").write_text("[METAINFO]\nurl: x%20y\nresolution: (64, 48)")


def write_lasot(root, video, occluded=(0, 0, 0, 0), out_of_view=(0, 0, 0, 0)):
    folder = root / video
    write_frames(folder / "img", len(occluded))
    write_rows(folder / "groundtruth.txt", [(10, 11, 20, 16)] * len(occluded))
    write_rows(folder / "full_occlusion.txt", [occluded])
    write_rows(folder / "out_of_view.txt", [out_of_view])


def write_plain(root, video, boxes=((10, 11, 20, 16),) * 4, file="groundtruth.txt"):
    write_frames(root / video, len(boxes))
    write_rows(root / video / file, boxes)


def read_table(folder, name):
    with (folder / f"report/tables/{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Page(HTMLParser):
    """A report as a browser would take it apart."""

    def __init__(self, folder):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed((folder / "report.html").read_text(encoding="utf-8"))
        self.text = " ".join(self.texts)
        self.pictures = [one["title"] for tag, one in self.elements if tag == "img"]

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data.strip())


def shift_matrix(sample):
    """Row u is the (channels, rows, columns) sample, moved so that cell u comes first."""
    cells = np.ndindex(sample.shape[1:])
    return np.array([np.roll(sample, (-y, -x), axis=(1, 2)).ravel() for y, x in cells], float)


def read_benchmark(option, root, *more):
    """A benchmark as the command line opens it."""
    from sotlab.config.benchmarks import open_benchmark
    from sotlab.config.job import Job

    job = Job.of_command([f"benchmark={option}", f"benchmark.root='{root}'", *more])
    return open_benchmark(job).benchmark
