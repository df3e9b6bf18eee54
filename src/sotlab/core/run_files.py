"""Every name in an output folder. docs/outputs.md describes the files."""

from enum import StrEnum


class RecordFile(StrEnum):
    """The records, which a run, a sweep or a paper writes before anything else."""

    RUN = "run.json"
    SWEEP = "sweep.json"
    PAPER = "paper.json"
    EVALUATION = "evaluation.json"


class ResultFile(StrEnum):
    """The results, which are never overwritten."""

    METRICS = "metrics.json"
    BOXES = "boxes"
    CHECKPOINTS = "checkpoints"
    BENCHMARK = "benchmark.npz"
    EVALUATIONS = "evaluations"
    GOT10K = "got10k"
    SUBMISSION = "submission.zip"
    PAGE = "report.html"
    REPORT = "report"
    VAES = "vaes"
    TRACK_BOXES = "boxes.txt"
    TRACK_TABLE = "track.csv"
    TRACK_VIDEO = "tracked.mp4"
    FLOAT_EXPORT = "model.onnx"
    INT8_EXPORT = "model.int8.onnx"
    WEIGHTS_EXPORT = "model.safetensors"
    SPEED = "speed.json"
    FINDINGS = "findings.txt"
    CONTACT_SHEET = "contact_sheet.png"


class WorkFile(StrEnum):
    """The files that a run writes on its way. They are cleared if it never reached a result."""

    MULTIRUN = "multirun.yaml"
    CONFIG = "config.yaml"
    HISTORY = "epochs.json"
    VAE_SCORES = "vae.json"
    DETAILS = "details"
    METRICS_LOG = "logs/metrics.csv"
    CURVES_LOG = "logs/curves.csv"
    VAE_LOG = "logs/vae.csv"
    PICTURES = "logs/pictures"


LAST = f"{ResultFile.CHECKPOINTS}/last.ckpt"
BEST = f"{ResultFile.CHECKPOINTS}/best.ckpt"
FIGURES = f"{ResultFile.REPORT}/figures"
TABLES = f"{ResultFile.REPORT}/tables"
GENERATED_SAMPLES = f"{WorkFile.PICTURES}/vae-samples.png"
LOGS, WANDB, PAPER_RUNS = "logs", "wandb", "runs"
DASHBOARD_LINKS, WANDB_SUMMARY = f"{WANDB}/dashboard.txt", f"{WANDB}/summary.json"
ANSWER_ID = f"{WANDB}/answer-id.txt"
SEARCH_RESULT = "optimization_results.yaml"
LOCK, SWEEP_LOCKS = ".lock", ".locks"

OUTPUT_MARKS = (*RecordFile, ResultFile.FINDINGS, ResultFile.PAGE)
"""The files that mark an output folder. Every such folder has one of them."""


def track_boxes_name(target: str) -> str:
    """Name the boxes of one of task=track's targets. The only one has no name."""
    return ResultFile.TRACK_BOXES.replace(".", f"-{target}.") if target else ResultFile.TRACK_BOXES
