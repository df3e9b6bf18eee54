"""task=check: list every defect of a data set, and draw it."""

from sotlab.core.errors import SotlabError, counted, require
from sotlab.core.files import write_text
from sotlab.core.findings import Findings
from sotlab.core.progress import console
from sotlab.core.sequence import Sequence
from sotlab.datasets.inspection import inspect_benchmark, inspect_tracks
from sotlab.datasets.integrity import refuse_benchmark_videos
from sotlab.evaluation.protocols import runs_of
from sotlab.report.contact_sheet import write_contact_sheet
from sotlab.tasks.benchmarks import open_benchmark
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.videos import read_videos

_PRINTED = 50


def check(job: Job) -> None:
    job = job.only("data", "benchmark")
    require(
        job.chose_videos("data") or job.chose_videos("benchmark"),
        "Name what to check, as in data=vid data.root=DIR, or benchmark=otb benchmark.root=DIR.",
    )
    refuse_used_folder(job.folder)
    findings = Findings(keep_going=True)
    tracks: list[Sequence] = []
    targets: list[Sequence] = []
    if job.chose_videos("data"):
        with findings.noting():
            tracks = _check_data(job, findings)
    if job.chose_videos("benchmark"):
        with findings.noting():
            targets = _check_benchmark(job, tracks, findings)
    if len(findings.defects) == 1 and not tracks + targets:
        raise SotlabError(findings.defects[0])  # A wrong root, most likely: nothing to list.

    lines = []
    for kind, found in (("Notice", findings.notices), ("Defect", findings.defects)):
        messages = [f"{kind}: {message}" for message in dict.fromkeys(found)]
        lines += messages
        for message in messages[:_PRINTED]:
            console.print(message)
        if len(messages) > _PRINTED:
            console.print(f"… and {len(messages) - _PRINTED:,} more in findings.txt.")
    write_text(job.folder / "findings.txt", "".join(f"{line}\n" for line in lines))
    if pictured := [one for one in tracks + targets if one.has_frames]:
        write_contact_sheet(job.folder / "contact_sheet.png", pictured)
    console.print(f"Output: {job.folder}")
    defects = counted(len(set(findings.defects)), "defect")
    require(not findings.defects, f"The check found {defects}, listed in findings.txt there.")
    console.print("No defects.", style="bold")


def _check_data(job: Job, findings: Findings) -> list[Sequence]:
    videos, _ = read_videos(job, findings)
    tracks = videos.train + videos.val
    inspect_tracks(tracks, findings)
    console.print(
        f"Training data: {counted(len(videos.train), 'track')} to learn from and "
        f"{len(videos.val):,} held out, with {counted(sum(map(len, tracks)), 'frame')}."
    )
    return tracks


def _check_benchmark(job: Job, tracks: list[Sequence], findings: Findings) -> list[Sequence]:
    benchmark, protocol, _ = open_benchmark(job, findings)
    inspect_benchmark(benchmark, findings)
    for target in benchmark.targets:
        with findings.noting():
            runs_of(target.without_frames(), protocol, benchmark.rules)
    refuse_benchmark_videos(tracks, benchmark, findings)
    console.print(f"{benchmark.label}: {counted(sum(map(len, benchmark.targets)), 'frame')}.")
    return benchmark.targets
