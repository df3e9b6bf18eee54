"""Trackers with other toolkits' interfaces. Each box tells what its tracker was given."""

import torch


class ForGot10k:
    name, is_deterministic = "Example", True

    def init(self, image, box):
        self.box = box

    def update(self, image):
        return [*self.box[:2], image.size[0], image.getpixel((0, 0))[0]]


class ForPytracking:
    def __init__(self, params):
        self.params, self.seen = params, []

    def initialize(self, image, info):
        self.seen.append(info["init_bbox"])

    def track(self, image, info=None):
        x, y, _, _ = info["previous_output"]["target_bbox"]
        box = torch.tensor([x + self.params.step, y, len(self.seen), image[0, 0, 0]])
        return {"target_bbox": box, "object_presence_score": torch.tensor(0.25)}


class Alike:
    def init(self, image, box):
        self.box = box

    def update(self, image):
        return self.box, 0.5


class WantsPictures(Alike):
    def init(self, image, box):
        image.convert("L")


class GivesCorners(Alike):
    def update(self, image):
        return [0] * 8


class TakesMore(Alike):
    def update(self, image, number):
        return self.box


class Unlike:
    def step(self, image): ...
