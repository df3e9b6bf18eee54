"""task=export: write a checkpoint as ONNX, and as bare weights."""

from sotlab.config.checkpoints import stored_parts, with_checkpoint
from sotlab.config.datasets import open_videos
from sotlab.config.job import Job
from sotlab.config.trackers import TrackerFactory
from sotlab.core.errors import SotlabError, require
from sotlab.core.files import write_bytes
from sotlab.core.progress import console
from sotlab.datasets.integrity import fingerprint
from sotlab.runs.export import can_export, exports
from sotlab.runs.folder import refuse_used_folder
from sotlab.runs.record import write_record
from sotlab.runtime.machine import CPU


def export(job: Job) -> None:
    refuse_used_folder(job.folder)
    job = with_checkpoint(job)
    if job.checkpoint is None:
        raise SotlabError(
            "There is nothing to export. Add checkpoint=FILE, and no untrained tracker."
        )
    require(
        not job.checkpoint.graph, f"{job.checkpoint.path} is an export already. Name a .ckpt file."
    )
    trackers = TrackerFactory(job, CPU)
    network = trackers.trained_network()
    require(
        can_export(network),
        f"network={job.choices['network']} has no fixed Siamese backbone to export, and no box "
        "head. Name a checkpoint of a method such as SiamFC, CFNet or anchor_free.",
    )
    trackers(network)  # A bad setting must not be stored.
    tracks = open_videos(job).train
    job.usage.mark_idle("runtime", "task=export")
    job.refuse_unread()

    files = exports(stored_parts(job), network, tracks)
    write_record(
        job.describe(fingerprints={"train": fingerprint(tracks), **job.checkpoint_fingerprint})
    )
    for file, content, summary in files:
        write_bytes(path := job.folder / file, content)
        console.print(f"{path}: {len(content) / 1e6:.1f} MB, {summary}.")
