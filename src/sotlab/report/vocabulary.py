"""The display names of scores, attributes and protocols."""

from typing import NamedTuple

from sotlab.core.datasets import Rules
from sotlab.evaluation.protocols import Protocol


class ScoreName(NamedTuple):
    title: str
    digits: int = 3
    higher_is_better: bool = True


SCORES = {
    "eao": ScoreName("EAO"),
    "accuracy": ScoreName("Accuracy"),
    "robustness": ScoreName("Robustness"),
    "failure_rate": ScoreName("Failures in 100 frames", higher_is_better=False),
    "failures": ScoreName("Failures a target", digits=2, higher_is_better=False),
    "f_score": ScoreName("F-score"),
    "tracking_precision": ScoreName("Tracking precision"),
    "tracking_recall": ScoreName("Tracking recall"),
    "ao": ScoreName("AO"),
    "sr_50": ScoreName("SR at 0.5"),
    "sr_75": ScoreName("SR at 0.75"),
    "success_auc": ScoreName("Success AUC"),
    "precision_20px": ScoreName("Precision at 20 px"),
    "success_rate_50": ScoreName("Success rate at 0.5"),
    "normalised_precision": ScoreName("Normalised precision"),
    "centre_error": ScoreName("Centre error in px", digits=1, higher_is_better=False),
}

_ATTRIBUTES = {
    "ARC": "Aspect ratio change",
    "AS": "Adversarial samples",
    "BC": "Background clutter",
    "CM": "Camera motion",
    "DEF": "Deformation",
    "FCM": "Fast camera motion",
    "FM": "Fast motion",
    "FOC": "Full occlusion",
    "IPR": "In-plane rotation",
    "IV": "Illumination variation",
    "LO": "Large occlusion",
    "LR": "Low resolution",
    "LT": "Long-term tracking",
    "MB": "Motion blur",
    "MS": "Modality switch",
    "OB": "Object blur",
    "OCC": "Occlusion",
    "OM": "Object motion",
    "OPR": "Out-of-plane rotation",
    "OV": "Out of view",
    "POC": "Partial occlusion",
    "ROT": "Rotation",
    "SO": "Small object",
    "SOB": "Similar objects",
    "SV": "Scale variation",
    "TC": "Thermal crossover",
    "VC": "Viewpoint change",
}

PROTOCOLS = {
    "ope": "One run a target, from its first frame and its true box.",
    "tre": "Twenty runs a target, from starts spread over its length. Their frames are pooled.",
    "sre": "Twelve runs a target, from shifted and scaled first boxes. Their frames are pooled.",
    "multistart": "Runs go forwards or backwards from anchors along each target. Their frames are "
    "pooled. Accuracy, robustness and EAO are VOT's.",
    "reset": "One run a target. Five frames after its overlap falls to 0, the tracker starts again "
    "from the true box. Success and precision profit from that, so read VOT's scores.",
}


def usual_scores(rules: Rules, protocol: Protocol) -> tuple[str, ...]:
    """Return the scores that papers give for a benchmark."""
    if protocol == "multistart":
        return "eao", "accuracy", "robustness"
    if protocol == "reset":
        return "eao", "accuracy", "failure_rate"
    if rules is Rules.VOT:
        return "f_score", "tracking_precision", "tracking_recall", "success_auc"
    if rules is Rules.GOT10K:
        return "ao", "sr_50", "sr_75"
    normalised = ("normalised_precision",) if rules is Rules.LASOT else ()
    return "success_auc", *normalised, "precision_20px"


def in_a_sentence(title: str) -> str:
    return title[0].lower() + title[1:] if title[1].islower() else title


def attribute_title(tag: str) -> str:
    return f"{_ATTRIBUTES[tag]} ({tag})" if tag in _ATTRIBUTES else tag
