"""Plug-ins that watch or upset a run from within, in whichever process it is."""

import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import torch
from lightning.pytorch import Callback
from torch import nn

from sotlab.backbones.alexnet import Slim
from sotlab.methods.siamfc.module import SiamFCModule
from sotlab.methods.siamfc.network import SiamFC
from sotlab.methods.siamfc.tracker import SiamFCTracker

DROPOUT = "backbone._target_=tests.spies.SlimWithDropout"


def rank():
    return torch.distributed.get_rank() if torch.distributed.is_initialized() else 0


class SlimWithDropout(Slim):
    def forward(self, pixels):
        return nn.functional.dropout(super().forward(pixels), 0.2, self.training)


class FrozenAndWatched(SiamFCModule):
    """Leaves each step's pairs and gradients in its run's folder."""

    def on_train_start(self):
        self.steps = []
        for layer in self.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.eval()

    def on_train_batch_start(self, batch, index):
        self.steps.append({"searches": batch.searches})

    def on_before_optimizer_step(self, optimizer):
        self.steps[-1]["gradient"] = torch.cat([one.grad.flatten() for one in self.parameters()])

    def on_train_end(self):
        seen = {"steps": self.steps, "score": self.trainer.callback_metrics["val/success_auc"]}
        torch.save(seen, Path(self.trainer.default_root_dir, f"rank{rank()}.pt"))


class Upset(SiamFCModule):
    """In the second epoch of a folder's first attempt, does what UPSET names for its rank."""

    def on_train_batch_start(self, batch, index):
        mark = Path(self.trainer.default_root_dir, f".upset{rank()}")
        how = dict(word.split(":") for word in os.environ["UPSET"].split()).get(
            f"{mark.parent.name}/{rank()}"
        )
        if not how or self.current_epoch < 1 or mark.exists():
            return
        mark.write_text(str(os.getpid()))
        if how == "raise":
            raise ZeroDivisionError("The cause.")
        if how == "pre-empt":
            os.kill(os.getpid(), signal.SIGTERM)
            threading.Timer(2, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR2]).start()
            raise ConnectionResetError("Slurm has ended W&B's process.")
        if how == "hang":
            time.sleep(600)
        os.kill(os.getpid(), signal.Signals[how])


class CountedTracker(SiamFCTracker):
    """Notes in starts.txt which rank began a run."""

    def start(self, image, box):
        with open("starts.txt", "a") as file:
            file.write(f"{rank()}\n")
        return super().start(image, box)


class OpenTracker(SiamFCTracker):
    """Takes any settings."""

    def __init__(self, network, **settings):
        super().__init__(network)
        self.settings = settings


class Head(nn.Module):
    def __init__(self, temperature=1.0):
        super().__init__()
        self.temperature = temperature


class WithHead(SiamFC):
    """Forwards its other settings, and has a nested part."""

    def __init__(self, head, make_head, **settings):
        super().__init__(**settings)
        self.head, self.second = head, make_head(temperature=7)


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Conv2d(3, 4, 3)

    def forward(self, template, search):
        return self.layer(template), {"search": self.layer(search)}


class EmbeddingLoss(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(()))

    def forward(self, scores, positive, search_features, batch):
        assert len(search_features) == len(batch.search_boxes) == len(scores)
        return {
            "pull": -self.gain * scores[positive].mean(),
            "size": search_features.square().mean(),
        }


def function_loss(scores, positive):
    return -scores[positive].mean()


class WithHyperparameters(SiamFCModule):
    def __init__(self, **settings):
        super().__init__(**settings)
        self.save_hyperparameters({"augment": self.augment}, logger=False)


class NumpyState(Callback):
    def __init__(self, shape):
        self.value = np.ones(shape)[()]

    def state_dict(self):
        return {"value": self.value}
