"""task=export: a checkpoint's backbone as ONNX, in float32 and in int8."""

import torch

from sotlab.core.errors import SotlabError, require
from sotlab.core.files import write_bytes
from sotlab.core.machine import CPU
from sotlab.core.progress import console
from sotlab.core.runtime import Runtime
from sotlab.datasets.integrity import fingerprint
from sotlab.methods.exported.backbone import OnnxBackbone
from sotlab.methods.siamfc.network import SiamFC
from sotlab.tasks.assembly import tracker_of, trained_network
from sotlab.tasks.checkpoints import STORED_GROUPS
from sotlab.tasks.export_format import export_both, search_crops
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.record import write_record
from sotlab.tasks.setup import choose_parts
from sotlab.tasks.videos import read_videos

FILES = {"32-true": "model.onnx", "int8": "model.int8.onnx"}


def export(job: Job) -> None:
    job = job.only("checkpoint", "data", *STORED_GROUPS)
    refuse_used_folder(job.folder)
    parts, checkpoint = choose_parts(job)
    if checkpoint is None:
        raise SotlabError("There is nothing to export. Add checkpoint=FILE.")
    require(checkpoint.graph is None, f"{checkpoint.path} is an export already. Name a .ckpt file.")
    network = trained_network(parts, checkpoint)
    if not isinstance(network, SiamFC):
        raise SotlabError(
            f"tracker={parts['tracker'].name} has no fixed Siamese network to export. Name a "
            "checkpoint of SiamFC or CFNet."
        )
    # A bad setting must not be stored.
    tracker_of(parts["tracker"], network.eval(), Runtime(), CPU)
    tracks = read_videos(job)[0].train
    contents = export_both(parts, network, tracks)
    write_record(
        job,
        parts.values(),
        {"fingerprints": {"checkpoint": checkpoint.sha256, "train": fingerprint(tracks)}},
    )
    crops = torch.from_numpy(next(search_crops(network, tracks, seed=1)))
    for precision, content in contents.items():
        write_bytes(path := job.folder / FILES[precision], content)
        error = _feature_error(OnnxBackbone(content, network.stride, precision), network, crops)
        console.print(f"{path}: {len(content) / 1e6:.1f} MB, features off by {error:.2%}.")


@torch.inference_mode()
def _feature_error(exported: OnnxBackbone, network: SiamFC, crops: torch.Tensor) -> float:
    expected = network.embed(crops)
    return float((exported(crops.permute(0, 3, 1, 2)) - expected).norm() / expected.norm())
