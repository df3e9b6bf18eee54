"""An evaluation in its folder: it resumes, is logged, and is scored."""

from sotlab.core.progress import console
from sotlab.evaluation.protocols import ChosenBenchmark
from sotlab.evaluation.sharing import Track
from sotlab.report.terminal import print_evaluation
from sotlab.runs.boxes import BoxFolder
from sotlab.runs.log import RunLog
from sotlab.runs.result_log import log_result
from sotlab.runs.results import store_scores
from sotlab.runs.resume import claim_folder


def evaluate_in_folder(log: RunLog, chosen: ChosenBenchmark, track: Track) -> None:
    """Lock the folder, track the runs that it lacks, and score all of them."""
    run, ranks, benchmark = log.run, log.ranks, chosen.benchmark
    boxes = BoxFolder(run.folder, chosen, ranks)
    waiting = ranks.run_on_rank_zero(lambda: _claim(log, boxes))
    is_due = ranks.is_first and (waiting or not boxes.is_scored)
    if is_due:
        log.logger.rewind(steps=0, epochs=[])
    fresh = boxes.track(waiting, track)
    if not ranks.is_first:
        return
    evaluation = boxes.evaluation(fresh)
    if is_due:
        if not benchmark.withheld:
            log.logger.curves(benchmark.name, evaluation.curves())
        log_result(run, log.logger, evaluation)
        store_scores(run, evaluation, run.choices["tracker"])
    print_evaluation(evaluation, run.folder)


def _claim(log: RunLog, boxes: BoxFolder) -> list[int]:
    boxes.verify(quickly=True)
    resumes, waiting = log.enter_context(claim_folder(log.run)), boxes.waiting()
    if resumes:
        console.print(f"Runs done before: {len(boxes.runs) - len(waiting)} of {len(boxes.runs)}.")
    return waiting
