"""task=check: list every defect of a data set, and draw it."""

from sotlab.config.datasets import is_chosen, open_benchmark, open_videos
from sotlab.config.job import Job
from sotlab.core.errors import SotlabError, counted, require
from sotlab.core.findings import Findings
from sotlab.core.progress import console
from sotlab.core.run_files import ResultFile
from sotlab.datasets.inspection import inspect_benchmark, inspect_videos
from sotlab.datasets.integrity import refuse_benchmark_videos
from sotlab.evaluation.protocols import runs_of
from sotlab.report.contact_sheet import write_contact_sheet
from sotlab.report.findings import write_findings
from sotlab.runs.folder import refuse_used_folder


def check(job: Job) -> None:
    require(
        is_chosen(job, "data") or is_chosen(job, "benchmark"),
        "Name what to check, as in data=vid data.root=DIR, or benchmark=otb benchmark.root=DIR.",
    )
    refuse_used_folder(job.folder)
    findings, videos, chosen = Findings(keep_going=True), None, None
    with findings.noting():
        videos = open_videos(job, findings) if is_chosen(job, "data") else None
    with findings.noting():
        chosen = open_benchmark(job, findings) if is_chosen(job, "benchmark") else None
    tracks = videos.train + videos.val if videos else []
    targets = chosen.benchmark.targets if chosen else []
    if len(findings.defects) == 1 and not tracks + targets:
        raise SotlabError(findings.defects[0])  # The root is wrong, most likely.
    job.refuse_unread()

    if videos:
        inspect_videos(videos, findings)
    if chosen:
        inspect_benchmark(chosen.benchmark, findings)
        for target in targets:
            with findings.noting():
                runs_of(target.without_frames(), chosen.protocol, chosen.benchmark.rules)
        refuse_benchmark_videos(tracks, chosen.benchmark, findings)
    write_findings(job.folder / ResultFile.FINDINGS, findings)
    if pictured := [one for one in tracks + targets if one.has_frames]:
        write_contact_sheet(job.folder / ResultFile.CONTACT_SHEET, pictured)
    console.print(f"Output: {job.folder}")
    defects = counted(len(set(findings.defects)), "defect")
    require(
        not findings.defects, f"The check found {defects}, listed in {ResultFile.FINDINGS} there."
    )
    console.print("No defects.", style="bold")
