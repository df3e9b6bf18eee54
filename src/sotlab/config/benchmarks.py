"""Opens the benchmarks that a job names, each with its protocol, without PyTorch."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sotlab.config.component import Component, configure
from sotlab.config.datasets import open_videos
from sotlab.config.job import Job
from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError, require
from sotlab.core.findings import STRICT, Findings
from sotlab.core.settings import Settings, checked
from sotlab.datasets.integrity import require_later_box
from sotlab.evaluation.anchors import RunLength, Starts, bounds_within, with_anchors
from sotlab.evaluation.protocols import ChosenBenchmark, Protocol

_BOUNDS = ("starts", "max_run_frames")
_PROTOCOL_KEYS = ("protocol", *_BOUNDS)
# These already begin the keys that a run logs.
_TAKEN_NAMES = ("train", "val", "best", "last", "warmup", "vae", "pictures", "result", "answer")


def open_benchmark(job: Job, findings: Findings = STRICT) -> ChosenBenchmark:
    config = job.config["benchmark"]
    reader = Component("benchmark", config).without(*_PROTOCOL_KEYS, "every_n_epochs", "also")
    job.take("benchmark.protocol")
    return _open(job, job.use(reader), config, findings)


def open_others(job: Job, findings: Findings = STRICT) -> dict[str, ChosenBenchmark]:
    """Open `benchmark.also`. Each has the first benchmark's protocol, unless it sets its own."""
    inherited = {key: job.config["benchmark"][key] for key in _PROTOCOL_KEYS}
    is_vot = "eao_lengths" in job.config["benchmark"]
    if is_vot and "benchmark.protocol" not in job.given:  # A challenge's protocol is its own.
        inherited["protocol"] = "ope"
    others, nodes = {}, job.take("benchmark.also")
    for name, node in nodes.items() if isinstance(nodes, dict) else [("NAME", nodes)]:
        key = f"benchmark.also.{name}"
        require(
            isinstance(node, dict) and "_target_" in node,
            f"{key} names no benchmark. Add one, as in {key}=plain {key}.root=DIR.",
        )
        require(
            bool(re.fullmatch(r"\w{1,40}", str(name))) and name not in _TAKEN_NAMES,
            f"{key} needs another name: one word, and none of {', '.join(_TAKEN_NAMES)}.",
        )
        reader = Component(key, node).without(*_PROTOCOL_KEYS)
        others[str(name)] = chosen = _open(job, reader, inherited | node, findings)
        for bound in node.keys() & _BOUNDS if chosen.protocol != "multistart" else ():
            raise SotlabError(
                f"{key}.{bound} means nothing without protocol=multistart. Remove it."
            )
    return others


def further_evaluations(job: Job, first: ChosenBenchmark) -> dict[str, ChosenBenchmark]:
    """Name what is scored after the first benchmark: the others, and a sweep's measure on all."""
    further, name = open_others(job), first.benchmark.name
    labels = Counter(one.benchmark.label for one in (first, *further.values()))
    for key, (benchmark, protocol) in further.items():
        if labels[benchmark.label] > 1 and protocol == first.protocol:
            further[key] = ChosenBenchmark(replace(benchmark, label=key), protocol)
    named = {name: first, **further}
    measured = {
        f"{key}-multistart": one.benchmark
        for key, one in named.items()
        if one.protocol == "ope" and not one.benchmark.withheld
    }
    require(
        len({key.lower() for key in named}) > len(further),
        f"benchmark.also needs names that differ from each other and from {name}. Rename one.",
    )
    is_asked = job.in_sweep or job.given & {"sweep.measure", "sweep.frames"}
    if measured and is_asked and job.take("sweep.measure") == "multistart":
        targets = [target for benchmark in measured.values() for target in benchmark.targets]
        bounds = bounds_within(job.take("sweep.frames"), targets)
        for key, benchmark in measured.items():
            further[key] = ChosenBenchmark(with_anchors(benchmark, *bounds), "multistart")
    return further


def epochs_between_scores(job: Job) -> int:
    every = job.config["benchmark"]["every_n_epochs"]
    require(
        type(every) is int and every > 0, f"benchmark.every_n_epochs={every} must be 1 or more."
    )
    return int(every)


def checked_protocol(key: str, settings: Settings) -> Protocol:
    asked = {name: settings[name] for name in _PROTOCOL_KEYS}
    return configure(key, _check, asked | {"protocol": str(asked["protocol"]).lower()})


def _open(job: Job, reader: Component, settings: Settings, findings: Findings) -> ChosenBenchmark:
    protocol = checked_protocol(reader.key, settings)
    offered = {"cache_dir": job.config["cache_dir"], "findings": findings}
    if reader.takes("videos") and "videos" not in reader.config:
        offered["videos"] = open_videos(job, findings)
    with _naming(reader.key):
        benchmark: Benchmark = reader.build(**offered)
    for target in () if benchmark.withheld else benchmark.targets:
        require_later_box(target, findings)
    if protocol == "multistart" and not benchmark.withheld:
        job.take(*(f"benchmark.{key}" for key in _BOUNDS))
        benchmark = with_anchors(benchmark, *(settings[key] for key in _BOUNDS))
    return ChosenBenchmark(benchmark, protocol)


@contextmanager
def _naming(key: str) -> Iterator[None]:
    """A reader's messages name its settings as the first benchmark's."""
    try:
        yield
    except SotlabError as error:
        error.args = (re.sub(r"\bbenchmark(?=\.(root|targets|split|table)\b)", key, str(error)),)
        raise


@checked
def _check(protocol: Protocol, starts: Starts | None, max_run_frames: RunLength | None) -> Protocol:
    return protocol
