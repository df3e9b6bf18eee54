"""Opens the benchmark that a job names, without PyTorch."""

from typing import NamedTuple

from sotlab.core.datasets import Benchmark
from sotlab.core.findings import STRICT, Findings
from sotlab.core.settings import checked
from sotlab.datasets.integrity import require_later_box
from sotlab.evaluation.protocols import Protocol
from sotlab.tasks.job import Job
from sotlab.tasks.parts import Settings, configure
from sotlab.tasks.videos import read_videos


class ChosenBenchmark(NamedTuple):
    benchmark: Benchmark
    protocol: Protocol
    timing: Settings
    """For scoring it during training."""


def data_for_benchmark(job: Job) -> tuple[str, ...]:
    """The group that a task without training must keep if its benchmark is made from it."""
    return ("data",) if job.choices["benchmark"] == "held_out" else ()


def open_benchmark(job: Job, findings: Findings = STRICT) -> ChosenBenchmark:
    reader, settings = job.part("benchmark").split("protocol")
    reader, timing = reader.split("every_n_epochs")
    protocol = configure("benchmark", _checked_protocol, _in_lower_case(settings))
    offered = {"videos": read_videos(job, findings)[0]} if data_for_benchmark(job) else {}
    benchmark = reader.build(cache_dir=job.config.cache_dir, findings=findings, **offered)
    for target in () if benchmark.withheld else benchmark.targets:
        require_later_box(target, findings)
    return ChosenBenchmark(benchmark, protocol, timing)


@checked
def _checked_protocol(protocol: Protocol) -> Protocol:
    return protocol


def _in_lower_case(settings: Settings) -> Settings:
    return {key: str(value).lower() for key, value in settings.items()}
