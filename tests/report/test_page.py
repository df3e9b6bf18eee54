import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex

from sotlab.core.datasets import Benchmark, Rules
from sotlab.core.sequence import Sequence
from sotlab.evaluation.comparison import Arm, Entry, TrainingLog, compare
from sotlab.evaluation.pooling import pools_of
from sotlab.evaluation.protocols import runs_of
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.trajectory import Trajectory
from sotlab.report import figure_files
from sotlab.report.arms import SweepSummary
from sotlab.report.contents import Contents
from sotlab.report.effects import Effects
from sotlab.report.page import write_report
from sotlab.report.style import pens_for
from tests.support import Page, read_table

FRAMES = 40
BOX, FAR_OFF = (10.0, 10, 20, 20), (90.0, 90, 20, 20)
BRACKETS, WHY_NONE = "In brackets: 95%", "fewer than 5 targets have no interval"


def benchmark(names, tags=None):
    files, numbers, boxes = np.array([], str), np.arange(FRAMES) + 1, np.array([BOX] * FRAMES)
    targets = [
        Sequence(name, Path(name), files, numbers, boxes, (tags or {}).get(name, ()))
        for name in names
    ]
    return Benchmark("toy", "Toy", targets, Rules.OTB)


def evaluation(videos, lost=None, protocol="ope", repetitions=1):
    """`lost` maps a target and a run's number to the positions at which the box is far off."""
    trajectories = []
    for target in videos.targets:
        runs = runs_of(target, protocol, videos.rules)
        if repetitions > 1:
            runs = [replace(runs[0], number=at, of=repetitions) for at in range(repetitions)]
        for run in runs:
            boxes, confidences = run.sequence.boxes.copy(), np.ones(len(run.sequence))
            away = (lost or {}).get((target.name, run.number), slice(0))
            boxes[away], confidences[away] = FAR_OFF, 0
            stages = ["cnn"] * len(boxes)
            trajectories.append(Trajectory(run, boxes, confidences=confidences, stages=stages))
    return Evaluation(videos, trajectories, protocol)


def arm(seeds, trained=False, **settings):
    pooled = [one for seed in seeds.values() for one in seed.trajectories]
    series = {"Training loss": {0: 1.0}, "Held out": {0: 0.5}, "Toy": {0: 0.4}}
    return Entry(
        " ".join(f"{key}={value}" for key, value in settings.items()),
        replace(next(iter(seeds.values())), trajectories=pooled),
        training=TrainingLog(series, 0) if trained else None,
        arm=Arm(settings, seeds, trained),
    )


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Write a page without its figures, which are slow to save, and return them by name."""
    figures = {}

    def keep(_, figure, name):
        figures[name] = copy.deepcopy(figure)  # The next plot of its kind reuses it.
        return ""

    def write(*entries, max_targets=0):
        comparisons = compare(list(entries))
        effects = [Effects(SweepSummary(one, 0.01)) for one in pools_of(comparisons, together=True)]
        write_report(tmp_path, Contents(comparisons, [], effects), max_targets)
        return figures

    monkeypatch.setattr(figure_files, "save_figure", keep)
    return write


def rows(folder, table):
    return [tuple(row.values()) for row in read_table(folder, table)]


def caption_of(folder, table):
    """Return a caption, after checking that HTML, Markdown and LaTeX all have it."""
    markdown, latex = (
        (folder / f"report/tables/{table}.{suffix}").read_text().partition("\n")[0]
        for suffix in ("md", "tex")
    )
    assert latex == f"% {markdown}"
    assert markdown in Page(folder).texts
    return markdown


class TestFailuresCoverEverySeedAndRun:
    @pytest.fixture
    def sweep(self, report, tmp_path):
        """The first seed loses A briefly. The others lose B for good, so B is the hardest."""
        videos = benchmark("AB")
        seeds = {
            3: evaluation(videos, {("A", 0): slice(5, 15)}),
            7: evaluation(videos, {("B", 0): slice(10, None)}),
            8: evaluation(videos, {("B", 0): np.r_[2:14, 22:FRAMES]}),
        }
        report(arm(seeds, rate="1"), arm({3: evaluation(videos)}, rate="2"), max_targets=1)
        return tmp_path

    def test_the_counts(self, sweep):
        assert rows(sweep, "ope-failure-counts") == [
            ("rate=2", "2", "2", "0", "0"),
            ("rate=1", "6", "3", "2", "4"),
        ]

    def test_each_failure_names_its_seed(self, sweep):
        assert [row["Seed"] for row in read_table(sweep, "ope-failures")] == [*"3788"]
        assert rows(sweep, "ope-failures")[1:3] == [
            ("B", "rate=1", "7", "11", "never", "30"),
            ("B", "rate=1", "8", "3", "15", "12"),
        ]

    def test_they_agree_with_the_confidence_table(self, sweep):
        (confidence,) = read_table(sweep, "ope-confidence")
        lost = sum(int(row["Frames lost"]) for row in read_table(sweep, "ope-failures"))
        assert lost == int(confidence["Lost frames"]) == 70

    def test_the_hardest_target_and_its_numbers(self, sweep):
        page = Page(sweep)
        assert "ope-b-frames" in page.pictures
        assert "ope-a-frames" not in page.pictures
        assert "mean overlap 0.75, lost in 2 of 4 runs" in page.texts
        assert "first run only" in page.text

    def test_each_table_says_that_it_pools(self, sweep):
        tables = ("scores", "targets-success-auc", "confidence", "stages")
        for table in (*tables, "failures", "failure-counts"):
            assert "Toy, OPE, over all seeds." in caption_of(sweep, f"ope-{table}")

    @pytest.mark.parametrize(
        ("protocol", "repetitions", "runs", "frame"),
        [("ope", 3, 3, 6), ("sre", 1, 12, 6), ("tre", 1, 20, 8)],
    )
    def test_each_failure_names_its_run(self, report, tmp_path, protocol, repetitions, runs, frame):
        """TRE's third run starts at frame 3. Beside OPE, it still gets its tables."""
        videos = benchmark("A")
        late = evaluation(videos, {("A", 2): slice(5, None)}, protocol, repetitions)
        report(Entry("late", late), Entry("good", evaluation(videos)), max_targets=1)
        counts = ("late", str(runs), str(runs - 1), "1", "1")
        assert counts in rows(tmp_path, f"{protocol}-failure-counts")
        (failure,) = read_table(tmp_path, f"{protocol}-failures")
        assert (failure["Run"], failure["Lost at frame"]) == ("3", str(frame))
        assert "over all runs." in caption_of(tmp_path, f"{protocol}-failures")
        assert ("first run only" in Page(tmp_path).text) == (protocol == "ope")


class TestCaptionsPromiseOnlyWhatIsShown:
    @pytest.mark.parametrize(
        ("tags", "some_have", "some_lack"),
        [
            ({"A": ("OCC",)}, False, True),
            (dict.fromkeys("ABCDE", ("SV",)), True, False),
            (dict.fromkeys("ABCDE", ("SV",)) | {"A": ("SV", "OCC")}, True, True),
        ],
    )
    def test_by_attribute(self, report, tmp_path, tags, some_have, some_lack):
        report(Entry("one", evaluation(benchmark("ABCDE", tags))))
        table = "ope-attributes-success-auc"
        lows = [row.get("one, low") for row in read_table(tmp_path, table)]
        assert (any(lows), not all(lows)) == (some_have, some_lack)
        caption = caption_of(tmp_path, table)
        assert ("95%" in caption, WHY_NONE in caption) == (some_have, some_lack)

    @pytest.mark.parametrize(("names", "shown"), [("ABCD", False), ("ABCDE", True)])
    def test_overall(self, report, tmp_path, names, shown):
        report(Entry("one", evaluation(benchmark(names))))
        caption = caption_of(tmp_path, "ope-scores")
        assert (BRACKETS in caption, WHY_NONE in caption) == (shown, not shown)
        assert "over all" not in caption

    @pytest.mark.parametrize(
        ("seeds", "some_have", "some_lack"),
        [
            ((3,), False, False),
            ((3, 2), False, True),
            ((3, 3), True, False),
            ((3, 3, 2), True, True),
        ],
    )
    def test_arms(self, report, tmp_path, seeds, some_have, some_lack):
        result = evaluation(benchmark("ABCDE"))
        report(
            *(
                arm(dict.fromkeys(range(count), result), trained=True, loss=name)
                for name, count in zip("abc", seeds, strict=False)
            )
        )
        assert ("Difference, low" in read_table(tmp_path, "ope-arms")[0]) == some_have
        caption = caption_of(tmp_path, "ope-arms")
        assert ("95%" in caption, "has no interval" in caption) == (some_have, some_lack)
        assert ("Differences" in caption) == (len(seeds) > 1)


def test_an_arm_has_one_colour_in_every_plot(report):
    videos = benchmark("A")
    grid = [(rate, size) for rate in "12" for size in "34"]
    arms = [
        arm({0: evaluation(videos, {("A", 0): slice(10 + 5 * at, None)})}, True, rate=r, size=s)
        for at, (r, s) in enumerate(grid)
    ]
    figures = report(*arms, max_targets=1)
    legend = figures["ope-success"].axes[0].lines
    colours = {line.get_label().partition("] ")[2]: line.get_color() for line in legend}
    scores = {colours[one.name]: one.evaluation.scores()["success_auc"] for one in arms}
    assert len(scores) == len(arms)

    def coloured(name):
        lines = [line for axes in figures[name].axes for line in axes.lines]
        return [line for line in lines if line.get_color() in scores]

    for name in ("ope-arms-rate", "ope-arms-size"):
        heights = {(one.get_color(), y) for one in coloured(name) for y in one.get_ydata()}
        assert heights == set(scores.items())
    baseline, *others = scores
    gaps = {line.get_color(): line.get_xdata()[0] for line in coloured("ope-arms-differences")}
    assert gaps == pytest.approx({one: scores[one] - scores[baseline] for one in others})
    for (rate, size), colour in zip(grid, scores, strict=True):
        lines = coloured(f"training-rate-{rate}-size-{size}")
        assert [line.get_color() for line in lines] == [colour] * 3
    (stage,) = figures["ope-a-decisions-rate-1-size-3"].axes[1].collections
    assert to_hex(stage.get_color()[0]) not in scores


def test_no_two_arms_of_a_large_sweep_share_a_colour():
    assert len({pen.colour for pen in pens_for(map(str, range(200))).values()}) == 200
