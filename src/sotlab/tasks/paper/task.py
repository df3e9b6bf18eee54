"""task=paper: train and run a paper's trackers, and write its tables and figures."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.progress import console
from sotlab.core.settings import checked
from sotlab.datasets.otb import read_otb_set
from sotlab.datasets.otb_table import members
from sotlab.evaluation.comparison import frames_at_hand
from sotlab.report.paper.material import TRAINED_ON, Material, Result
from sotlab.report.paper.page import WrittenPaper, write_paper
from sotlab.tasks.benchmarks import open_benchmark
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import sole_writer
from sotlab.tasks.paper.checking import check_steps
from sotlab.tasks.paper.description import Paper, read_paper
from sotlab.tasks.paper.finished import read_finished
from sotlab.tasks.paper.planning import Planner
from sotlab.tasks.paper.published import read_published
from sotlab.tasks.paper.running import run_steps
from sotlab.tasks.paper.scope import Scope
from sotlab.tasks.parts import Part
from sotlab.tasks.record import if_stopped
from sotlab.tasks.summary import print_table

_NO_FRAMES = (
    "No tracker was trained or run here, since benchmark.root has the ground truth of the paper's "
    "targets but none of their frames."
)


@checked
def paper(
    job: Job, contenders: list[str] | str | None, published: list[str], method_settings: list[str]
) -> None:
    require(job.sweep is None, "task=paper runs jobs of its own, and cannot be swept. Remove -m.")
    require(job.config.report.enabled, "report.enabled=false leaves task=paper nothing to write.")
    described = read_paper(job)
    exhibits = {
        key: Part.from_config(f"paper.exhibits.{key}", key, config).build()
        for key, config in job.config.paper.exhibits.items()
        if config is not None
    }
    chosen = described.choose(contenders)
    benchmark = _open_targets(job, described)
    filmed = [target.name for target in benchmark.targets if frames_at_hand(target)]
    planner = Planner(job, described, method_settings, chosen, filmed)
    steps = planner.steps() if filmed and chosen else []
    scope = Scope(
        job.choices["paper"],
        tuple(target.name for target in benchmark.targets),
        tuple(filmed),
        tuple(described.protocols),
        tuple(str(Path(place).expanduser().resolve()) for place in published),
    ).with_earlier(job.folder)
    outside = read_published(map(Path, scope.published), benchmark, scope.protocols)
    check_steps(steps, described)

    with if_stopped(job.how_to_go_on), sole_writer(job.folder):
        scope.with_earlier(job.folder).write(job.folder)  # Another command may have come between.
        failures = run_steps(steps)
        finished = read_finished(job, described)
        own = [result for results in finished.values() for result in results]
        faults = [*_not_run(described, chosen, finished, failures, benchmark), *outside.faults]
        trainings = _on_training(own)
        caveat = described.caveat if trainings else None
        notes = [_NO_FRAMES] if chosen and not filmed else [*filter(None, [caveat]), *trainings]
        notes += outside.notes
        trackers = [contender.name for contender in described.contenders.values()]
        wanted = members(described.targets)
        material = Material(trackers, wanted, benchmark, [*own, *outside.results], caveat)
        _present(write_paper(job.folder, described.title, exhibits, material, notes, faults), notes)
    if failures:
        causes = "\n".join(f"{name}: {cause}" for name, cause in failures.items())
        raise SotlabError(
            f"The page lacks runs that failed.\n{causes}\nRemove the cause. {job.how_to_go_on}"
        )


def _open_targets(job: Job, described: Paper) -> Benchmark:
    """Those of the paper's that are at hand."""
    require(
        job.part("benchmark").target.startswith(read_otb_set.__module__),
        "The paper's targets are OTB's. Add benchmark=otb benchmark.root=DIR.",
    )
    require(
        "protocol" not in job.explicit_settings("benchmark"),
        "The paper sets benchmark.protocol. To run fewer, use paper.protocols=[ope].",
    )
    found = {target.name for target in open_benchmark(job).benchmark.targets}
    wanted, root = members(described.targets), job.config.benchmark.root
    present: list[str | int] = [name for name in wanted if name in found]
    require(
        bool(present),
        f"benchmark.root={root} has none of the paper's targets, or benchmark.targets leaves them "
        f"out. Add some of {listing(wanted, 10)}.",
    )
    return read_otb_set(root, described.targets, present)


def _not_run(
    described: Paper,
    chosen: list[str],
    finished: Mapping[str, list[Result]],
    failed: Iterable[str],
    benchmark: Benchmark,
) -> list[str]:
    unfilmed = [target.name for target in benchmark.targets if not frames_at_hand(target)]
    causes = {
        "Not run, since contenders= leaves them out": [
            contender.name
            for key, contender in described.contenders.items()
            if key not in chosen and not finished[key]
        ],
        "Not tracked, since benchmark.root lacks their frames": unfilmed if chosen else [],
        "Failed before all their runs were done": list(failed),
    }
    return [f"{cause}: {', '.join(names)}." for cause, names in causes.items() if names]


def _on_training(results: list[Result]) -> list[str]:
    return [
        f"{tracker} was trained on {entry.facts[TRAINED_ON]}."
        for tracker, entry in results
        if entry.training
    ]


def _present(written: WrittenPaper, notes: list[str]) -> None:
    for sentence in (*written.gaps, *notes):
        console.print(sentence)
    for title, table in written.tables:
        console.print(f"\n{title}", style="bold")
        print_table(table)
    console.print(f"Report: {written.page}")
