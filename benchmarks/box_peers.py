"""The fast peers with a box head, behind sotlab's interface. They take BGR frames."""

import math

import cv2
import numpy as np
import onnx
import onnxruntime
from scipy.special import expit

import sotlab
from sotlab.core.boxes import box_around, centres
from sotlab.core.crops import context_side


class Peer(sotlab.Tracker):
    def __init__(self, *files):
        graphs = (onnx.load(file).graph for file in files)
        self.parameters = sum(math.prod(one.dims) for graph in graphs for one in graph.initializer)


class InOpenCV(Peer):
    def __init__(self, tracker, *files):
        super().__init__(*files)
        self.tracker = tracker

    def init(self, image, box):
        self.tracker.init(image, np.round(box).astype(int).tolist())
        self.box = np.array(box)

    def update(self, image):
        is_found, box = self.tracker.update(image)
        self.box = np.array(box, float) if is_found else self.box
        return sotlab.Estimate(self.box, self.tracker.getTrackingScore())


def nanotrack_v2(folder):
    files = [str(folder / f"nanotrack_{part}_sim.onnx") for part in ("backbone", "head")]
    settings = cv2.TrackerNano_Params()
    settings.backbone, settings.neckhead = files
    return InOpenCV(cv2.TrackerNano_create(settings), *files)


def vittrack(file):
    settings = cv2.TrackerVit_Params()
    settings.net = str(file)
    return InOpenCV(cv2.TrackerVit_create(settings), file)


class NanoTrackV3(Peer):
    """OpenCV cannot load this version. The constants are those of its authors' configv3.yaml."""

    WINDOW_WEIGHT, PENALTY, SIZE_RATE = 0.455, 0.138, 0.348
    GEOMETRY = sotlab.PairGeometry(127, 255)
    WINDOW = np.outer(np.hanning(15), np.hanning(15)).ravel()
    CELLS = 16 * (np.indices((15, 15))[::-1].reshape(2, -1) - 7)

    def __init__(self, folder):
        files = [folder / f"nanotrack_{part}.onnx" for part in ("backbone", "head")]
        super().__init__(*files)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = cv2.getNumThreads(), 3
        backbone = onnx.load(files[0])
        # The file states the search crop's size, and the exemplar has to pass through it too.
        backbone.graph.ClearField("value_info")
        for end in (*backbone.graph.input, *backbone.graph.output):
            for dimension in end.type.tensor_type.shape.dim[2:]:
                dimension.Clear()
        self.of_exemplar, self.of_search, self.head = (
            onnxruntime.InferenceSession(one, options)
            for one in (backbone.SerializeToString(), *files)
        )

    def init(self, image, box):
        self.box = np.array(box)
        self.template = self._features(self.of_exemplar, image, 127)

    def update(self, image):
        features, size = self._features(self.of_search, image, 255), self.box[2:]
        logits, reaches = self.head.run(None, {"input1": self.template, "input2": features})
        chances = expit(logits[0, 1] - logits[0, 0]).ravel()
        before, after = reaches.reshape(2, 2, -1)
        zoom = context_side(size, 0.5) / 127
        moves, sizes = zoom * (self.CELLS + (after - before) / 2), zoom * (before + after)
        growth = np.sqrt((sizes + sizes.mean(axis=0)).prod(axis=0)) / (127 * zoom)
        widening = sizes[0] / sizes[1] * size[1] / size[0]
        change = np.exp(np.abs(np.log([growth, widening])).sum(axis=0))
        merits = chances * np.exp(self.PENALTY * (1 - change))
        best = (merits + self.WINDOW_WEIGHT * (self.WINDOW - merits)).argmax()
        size = size + self.SIZE_RATE * merits[best] * (sizes[:, best] - size)
        frame = image.shape[1::-1]
        centre = (centres(self.box) + moves[:, best]).clip(0, frame)
        self.box = box_around(centre, size.clip(10, frame))
        return sotlab.Estimate(self.box, float(chances[best]))

    def _features(self, session, image, side):
        pixels = sotlab.crop(image, self.GEOMETRY.window(self.box, side), side)
        return session.run(None, {"input": cv2.dnn.blobFromImage(pixels)})[0]
