"""Opens the benchmark that a job names, without PyTorch."""

from typing import NamedTuple

from sotlab.core.datasets import Benchmark
from sotlab.core.findings import STRICT, Findings
from sotlab.core.settings import checked
from sotlab.evaluation.protocols import Protocol
from sotlab.tasks.job import Job
from sotlab.tasks.parts import Settings, configure


class ChosenBenchmark(NamedTuple):
    benchmark: Benchmark
    protocol: Protocol
    timing: Settings
    """For scoring it during training."""


def open_benchmark(job: Job, findings: Findings = STRICT) -> ChosenBenchmark:
    reader, settings = job.part("benchmark").split("protocol")
    reader, timing = reader.split("every_n_epochs")
    protocol = configure("benchmark", _checked_protocol, _in_lower_case(settings))
    benchmark = reader.build(cache_dir=job.config.cache_dir, findings=findings)
    return ChosenBenchmark(benchmark, protocol, timing)


@checked
def _checked_protocol(protocol: Protocol) -> Protocol:
    return protocol


def _in_lower_case(settings: Settings) -> Settings:
    return {key: str(value).lower() for key, value in settings.items()}
