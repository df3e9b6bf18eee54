"""task=check: list every defect of a data set, and draw it."""

from sotlab.config.benchmarks import open_benchmark, open_others
from sotlab.config.datasets import is_chosen, open_videos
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
    findings, videos, benchmarks = Findings(keep_going=True), None, []
    with findings.noting():
        videos = open_videos(job, findings) if is_chosen(job, "data") else None
    with findings.noting():
        benchmarks += [open_benchmark(job, findings)] if is_chosen(job, "benchmark") else []
    with findings.noting():
        benchmarks += open_others(job, findings).values()
    tracks = videos.train + videos.val if videos else []
    targets = [target for benchmark, _ in benchmarks for target in benchmark.targets]
    if len(findings.defects) == 1 and not tracks + targets:
        raise SotlabError(findings.defects[0])  # The root is wrong, most likely.
    job.refuse_unread()

    if videos:
        inspect_videos(videos, findings)
    for benchmark, protocol in benchmarks:
        inspect_benchmark(benchmark, findings)
        for target in benchmark.targets:
            with findings.noting():
                runs_of(target.without_frames(), protocol, benchmark.rules)
        refuse_benchmark_videos(tracks, benchmark, findings)
    write_findings(job.folder / ResultFile.FINDINGS, findings)
    if pictured := [one for one in tracks + targets if one.has_frames]:
        write_contact_sheet(job.folder / ResultFile.CONTACT_SHEET, pictured)
    console.print(f"Output: {job.folder}")
    defects = counted(len(set(findings.defects)), "defect")
    require(
        not findings.defects, f"The check found {defects}, listed in {ResultFile.FINDINGS} there."
    )
    console.print("No defects.", style="bold")
