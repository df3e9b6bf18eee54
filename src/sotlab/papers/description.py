"""A paper as its config file describes it."""

from dataclasses import field

from pydantic import ConfigDict
from pydantic.dataclasses import dataclass

from sotlab.config.benchmarks import open_benchmark
from sotlab.config.component import Component, configure
from sotlab.config.job import Job
from sotlab.config.overrides import within
from sotlab.core.datasets import Benchmark
from sotlab.core.errors import listing, require, suggest
from sotlab.core.settings import Settings
from sotlab.datasets.otb import read_otb_set
from sotlab.datasets.otb_table import SetName, members
from sotlab.evaluation.protocols import Protocol
from sotlab.report.paper.exhibit import Exhibit


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Contender:
    name: str
    train: list[str] = field(default_factory=list)
    """The overrides of its training, if it has one."""
    checkpoint: str | None = None
    """Weights that take the place of that training."""
    weights_of: str | None = None
    """The contender whose checkpoint it runs."""
    evaluate: list[str] = field(default_factory=list)
    """The overrides of its evaluations."""
    keeps: list[str] = field(default_factory=list)
    """The groups and settings that make it what it is, which the command's own do not reach."""


@dataclass(frozen=True)
class Paper:
    title: str
    targets: SetName
    protocols: list[Protocol]
    caveat: str | None
    """What a reader must know about the contenders' recipes."""
    contenders: dict[str, Contender]
    exhibits: dict[str, Settings | None]
    """The tables and figures, by key. None leaves one out."""
    variant: str | None = None
    """The caveat in a word or two, for the names of the rows that were trained."""

    def __post_init__(self) -> None:
        require(
            bool(self.protocols),
            "paper.protocols=[] leaves nothing to run or score. Name one, as in "
            "paper.protocols=[ope].",
        )
        names = [contender.name for contender in self.contenders.values()]
        require(len({*names}) == len(names), "Two of paper.contenders share a name. Rename one.")

    def choose(self, keys: list[str] | str | None) -> list[str]:
        """Return these contenders in the paper's order, after those whose weights they need."""
        asked = list(self.contenders) if keys is None else [keys] if isinstance(keys, str) else keys
        for key in asked:
            self._require_known(key, "contenders")
        owners = {self.owner(key) for key in asked if self.contenders[key].weights_of}
        chosen = [key for key in self.contenders if key in {*asked, *owners}]
        return sorted(chosen, key=lambda key: key not in owners)

    def owner(self, key: str) -> str:
        """Return the contender whose weights this one runs, which as a rule is itself."""
        owner = self.contenders[key].weights_of or key
        self._require_known(owner, f"paper.contenders.{key}.weights_of")
        return owner

    def is_trained(self, key: str) -> bool:
        owner = self.contenders[self.owner(key)]
        return bool(owner.train) and not owner.checkpoint

    def recipe(self, key: str) -> list[str]:
        """List the overrides that make a contender, with those that train its weights."""
        return [*self.contenders[self.owner(key)].train, *self.contenders[key].evaluate]

    def _require_known(self, key: str, setting: str) -> None:
        hint = suggest(key, self.contenders)
        require(key in self.contenders, f"{setting}: the paper has no contender {key}. {hint}")


def read_paper(job: Job) -> Paper:
    require(
        "paper" in job.choices,
        "task=paper needs a paper. Add paper=zhang2020 or paper=zhong2016, or for a CPU "
        "paper=zhang2020_cpu or paper=zhong2016_cpu.",
    )
    settings = dict(job.take("paper"))
    for key, values in settings["contenders"].items():
        require(
            isinstance(values, dict),
            f"paper.contenders.{key} must hold settings. To leave it out, use contenders=[...].",
        )
    contenders = {
        key: configure(f"paper.contenders.{key}", Contender, values)
        for key, values in settings.pop("contenders").items()
    }
    return configure("paper", Paper, settings, contenders=contenders)


def read_unchanged_paper(job: Job) -> Paper:
    """Read the paper as its file has it, without the command's paper.contenders settings."""
    if within(job.overrides, "paper.contenders"):
        job = job.step(["task=paper", f"paper={job.choices['paper']}"])
    return read_paper(job)


def build_exhibits(paper: Paper) -> dict[str, Exhibit]:
    nodes = {key: node for key, node in paper.exhibits.items() if node is not None}
    return {key: Component(f"paper.exhibits.{key}", node).build() for key, node in nodes.items()}


def open_targets(job: Job, paper: Paper) -> Benchmark:
    """Open those of the paper's targets that are at hand."""
    require(
        job.config["benchmark"]["_target_"].startswith(read_otb_set.__module__),
        "The paper's targets are OTB's. Add benchmark=otb benchmark.root=DIR.",
    )
    require(
        "benchmark.protocol" not in job.given,
        "The paper sets benchmark.protocol. To run fewer, use paper.protocols=[ope].",
    )
    found = {target.name for target in open_benchmark(job).benchmark.targets}
    wanted, root = members(paper.targets), job.config["benchmark"]["root"]
    present: list[str | int] = [name for name in wanted if name in found]
    require(
        bool(present),
        f"benchmark.root={root} has none of the paper's targets, or benchmark.targets leaves them "
        f"out. Add some of {listing(wanted, 10)}.",
    )
    return read_otb_set(root, paper.targets, present)
