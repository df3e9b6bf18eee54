"""task=davis: rewrite DAVIS 2016 in the VID layout."""

import shlex

from pydantic import PositiveInt

from sotlab.config.job import Job
from sotlab.core.progress import console
from sotlab.core.settings import checked
from sotlab.datasets.davis import DAVIS_2016_VIDEOS, convert_davis
from sotlab.datasets.folders import existing_folder


@checked
def davis(job: Job, source: str | int, frame_step: PositiveInt) -> None:
    job.refuse_unread()
    videos = convert_davis(existing_folder(str(source), "source"), job.folder, frame_step)
    console.print(
        f"Converted {videos} videos. Use data=vid {shlex.quote(f'data.root={job.folder}')}"
    )
    if videos != DAVIS_2016_VIDEOS:
        console.print(
            f"DAVIS 2016 has {DAVIS_2016_VIDEOS}, so results will differ from the documented ones."
        )
