"""task=track: follow an object through the user's own video."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from sotlab.config.checkpoints import with_checkpoint
from sotlab.config.job import Job
from sotlab.config.launching import one_device
from sotlab.config.trackers import TrackerFactory
from sotlab.core.errors import require
from sotlab.core.progress import progress
from sotlab.core.seeds import seed_by
from sotlab.core.settings import checked
from sotlab.core.tracker import Estimate, checked_first_box
from sotlab.media.opening import first_frame, open_footage
from sotlab.runs.folder import refuse_used_folder
from sotlab.runs.record import write_record
from sotlab.runs.tracking import tracking_results


@checked
def track(
    job: Job,
    video: str | int,
    box: object,
    frame_rate: Annotated[float, Field(ge=0.01, le=10_000)] | None,
    annotate: bool,
) -> None:
    refuse_used_folder(job.folder)
    with open_footage(Path(str(video)).expanduser(), frame_rate) as footage:
        first = first_frame(footage, video)
        start = checked_first_box(box, first.image)  # type: ignore[arg-type]
        require(
            start[2:].max() > 1,
            f"box={start.tolist()} is no larger than a pixel. Give it in pixels, not as shares of "
            "the frame.",
        )
        job, hardware = with_checkpoint(job), one_device(job)
        tracker, precision, device = TrackerFactory(job, hardware.device).load()
        job.refuse_unread()

        seed_by(job.config["seed"])
        tracker.init(first.image, start.copy())
        facts = {"precision": {"tracking": precision}, "fingerprints": job.checkpoint_fingerprint}
        write_record(job.describe(hardware.facts(device), **facts))
        with tracking_results(job.folder, footage, first, annotate) as add:
            add(first, Estimate(start, 1.0))
            for frame in progress("Tracking", footage.frames, total=footage.length, initial=1):
                frame = frame.sized_as(first)  # All boxes are then in the same pixels.
                add(frame, tracker.update(frame.image))
