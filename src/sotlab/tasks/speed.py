"""task=speed: time tracking and training, on the plain path and on the tuned one."""

import os
import tempfile
from dataclasses import asdict
from pathlib import Path

from sotlab.config.job import Job
from sotlab.config.launching import one_device
from sotlab.core.files import write_json
from sotlab.core.progress import console
from sotlab.core.run_files import ResultFile
from sotlab.core.settings import checked
from sotlab.runs.folder import refuse_used_folder
from sotlab.runs.record import write_record
from sotlab.runtime.machine import has_native_bfloat16
from sotlab.speed.cases import Cases, Plan
from sotlab.speed.measuring import measure, print_rows

FORMAT_VERSION = 1


@checked
def speed(job: Job, speed: Plan) -> None:
    refuse_used_folder(job.folder)
    hardware, cases = one_device(job), Cases(job, speed)
    job.refuse_unread()

    with tempfile.TemporaryDirectory(prefix="sotlab-") as scratch:
        rows = list(measure(list(cases.all(Path(scratch))), speed.rounds))
    facts = hardware.facts() | {
        "cores": os.cpu_count(),
        "native_bfloat16": has_native_bfloat16(hardware.device),
    }
    write_record(job.describe(facts, fingerprints={}))
    content = {"format_version": FORMAT_VERSION, **facts, "rows": list(map(asdict, rows))}
    write_json(job.folder / ResultFile.SPEED, content)
    print_rows(rows, facts)
    console.print(f"Output: {job.folder}")
