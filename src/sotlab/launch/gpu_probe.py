"""Finds out whether this PyTorch can use the machine's GPUs, and else which build could."""

import os
import re
import shutil
import warnings
from functools import cache

import torch

from sotlab.core.progress import console

_REMEDY = (
    "PyTorch's {0} build, with torchvision's: `make install TORCH_BUILD={0}` in sotlab's checkout, "
    "with PyTorch's index for {0} in PIP_EXTRA_INDEX_URL. See docs/clusters.md."
)
_OLDER_BUILD, _USUAL_BUILD = map(_REMEDY.format, ("cu126", "cu132"))


def has_gpu() -> bool:
    """Tell whether there is an NVIDIA GPU, usable or not. Counting them needs no CUDA context."""
    return torch.cuda.device_count() > 0 or _lacks_cuda()


@cache
def gpu_problem(index: int) -> str | None:
    """Say why a GPU cannot be used. It makes no context, which would take memory on the GPU."""
    if _lacks_cuda():
        return f"PyTorch {torch.__version__} has no CUDA. Install {_USUAL_BUILD}"
    build = f"PyTorch {torch.__version__}, built for CUDA {torch.version.cuda},"
    try:
        with warnings.catch_warnings(action="ignore"):  # The message below says it once.
            torch.cuda.init()
            capability, built_for = (
                torch.cuda.get_device_capability(index),
                torch.cuda.get_arch_list(),
            )
    except (RuntimeError, AssertionError) as error:
        cause = re.split(r"(?<=\.)\s", str(error))[0]
        return f"{build} cannot start on this GPU: {cause} {_after_failed_start(cause)}"
    if torch.version.hip or any(_runs_on(capability, one) for one in built_for):
        return None
    problem = f"{build} has no code for this GPU, which is sm_{capability[0]}{capability[1]}."
    if capability < (7, 5):
        return f"{problem} Install {_OLDER_BUILD}"
    return f"{problem} It needs driver 580, and {_USUAL_BUILD}"


def _after_failed_start(cause: str) -> str:
    if "too old" not in cause:
        return "Check that nvidia-smi works, and that the GPU is free."
    if str(torch.version.cuda).startswith("12."):
        return "Update the driver to 525 or later."
    return f"Update the driver to 580. Or, for a card up to Hopper, install {_OLDER_BUILD}"


def default_device() -> torch.device:
    """Return the first GPU if it works, and else the CPU. Apple's MPS has never been tested."""
    if not has_gpu():
        return torch.device("cpu")
    if problem := gpu_problem(0):
        _say_once(f"Running on the CPU. {problem}")
    return torch.device("cpu" if problem else "cuda")


@cache
def _say_once(message: str) -> None:
    console.print(message, style="bold")


def _lacks_cuda() -> bool:
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    has_driver = shutil.which("nvidia-smi") and os.path.exists("/dev/nvidiactl")
    return bool(has_driver) and not (is_hidden or torch.backends.cuda.is_built())


def _runs_on(capability: tuple[int, int], architecture: str) -> bool:
    """Machine code runs on later cards of its generation, and PTX on all later cards."""
    kind, number = re.split(r"_|[a-z]$", architecture)[:2]
    built = divmod(int(number), 10)
    return capability >= built and (kind == "compute" or capability[0] == built[0])
