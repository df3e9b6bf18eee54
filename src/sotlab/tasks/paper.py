"""task=paper: train and run a paper's trackers, and write its tables and figures."""

from pathlib import Path

from sotlab.config.job import Job
from sotlab.config.overrides import within
from sotlab.core.errors import SotlabError, if_stopped, require
from sotlab.core.settings import checked
from sotlab.evaluation.comparison import frames_at_hand
from sotlab.papers.description import build_exhibits, open_targets, read_paper
from sotlab.papers.jobs import FOR_ALL, FOR_TRAINING, Planner, run_steps
from sotlab.papers.page import write_page
from sotlab.papers.published import read_published
from sotlab.papers.scope import Scope
from sotlab.runs.folder import sole_writer


@checked
def paper(
    job: Job, contenders: list[str] | str | None, published: list[str], method_settings: list[str]
) -> None:
    require(job.sweep is None, "task=paper runs jobs of its own, and cannot be swept. Remove -m.")
    require(job.take("report.enabled"), "report.enabled=false leaves task=paper nothing to write.")
    described = read_paper(job)
    exhibits, chosen = build_exhibits(described), described.choose(contenders)
    benchmark = open_targets(job, described)
    filmed = [target.name for target in benchmark.targets if frames_at_hand(target)]
    steps = (
        Planner(job, described, method_settings, chosen, filmed).steps()
        if filmed and chosen
        else []
    )
    if not (filmed and any(map(described.is_trained, chosen))):
        # The same command serves all contenders, whichever of them it runs this time.
        job.usage.read |= set(within(job.given, *FOR_ALL, *FOR_TRAINING))
    job.refuse_unread()

    scope = Scope(
        job.choices["paper"],
        tuple(target.name for target in benchmark.targets),
        tuple(filmed),
        tuple(described.protocols),
        tuple(str(Path(place).expanduser().resolve()) for place in published),
    ).with_earlier(job.folder)
    outside = read_published(map(Path, scope.published), benchmark, scope.protocols)
    with if_stopped(job.how_to_resume), sole_writer(job.folder):
        scope.with_earlier(job.folder).write(job.folder)  # Another command may have come between.
        failures = run_steps(steps)
        write_page(job, described, exhibits, benchmark, chosen, outside, failures)
    if failures:
        causes = "\n".join(f"{name}: {cause}" for name, cause in failures.items())
        raise SotlabError(
            f"The page lacks runs that failed.\n{causes}\nRemove the cause. {job.how_to_resume}"
        )
