import shutil

import numpy as np
import pytest

from sotlab.core.datasets import Rules
from sotlab.core.errors import SotlabError
from sotlab.core.frames import read_frame
from sotlab.datasets.otb import read_otb
from sotlab.evaluation.protocols import runs_of
from sotlab.evaluation.scores import FrameMeasures
from sotlab.report.plots import Panel, plot_panels
from sotlab.report.style import pens_for
from sotlab.runs.folder import sole_writer
from tests.conftest import call_main
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    TINY_DATA,
    TINY_TRAINING,
    Page,
    read_json,
    read_table,
    write_mat,
    write_otb,
    write_rows,
)

LENGTHS = {"Deer": 71, "Matrix": 100, "Skiing": 81}
TINY = [one for one in (*TINY_TRAINING, *TINY_DATA) if one != NO_REPORT]
TRIAL = ["data=generated", NO_WANDB, "runtime=plain", "data.val_starts=1"]
NO_FIGURES = [f"paper.exhibits.figure_{number}=null" for number in range(4, 10)]
FAR_OFF = (40, 30, 5, 5)


def on(root, paper="zhang2020_cpu"):
    return ["task=paper", f"paper={paper}", "benchmark=otb", f"benchmark.root={root}"]


def truth(name):
    return [(10 + at % 7, 11, 20, 16) for at in range(LENGTHS[name])]


def rows_of(folder, table):
    return {next(iter(row.values())): row for row in read_table(folder, table)}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def otb(tmp_path_factory):
    """Skiing has its frames, and the others only their ground truth."""
    root = tmp_path_factory.mktemp("otb")
    write_otb(root, "Skiing", range(1, LENGTHS["Skiing"] + 1))
    for name in ("Deer", "Matrix"):
        write_rows(root / name / "groundtruth_rect.txt", truth(name))
    return root


@pytest.fixture(scope="module")
def command(otb, tmp_path_factory):
    """One that has finished. Its last word is its output_dir."""
    settings = [*TRIAL, *TINY, "contenders=[method,siamfc,kcf]", "augment.ratio=2", "seed=3"]
    settings += ["benchmark.every_n_epochs=2", "tracker.scales=1", "tracker.upsampling=2"]
    words = [*on(otb), *settings, f"output_dir={tmp_path_factory.mktemp('paper')}"]
    assert call_main(words) == 0
    return words


@pytest.fixture
def finished(command, tmp_path):
    return tmp_path / command[-1].removeprefix("output_dir=")


def test_one_command_trains_tracks_and_writes_the_papers_exhibits(finished):
    rows = rows_of(finished, "table-2")
    measured = read_json(finished / "runs/kcf/ope/metrics.json")["success_rate_50"]
    assert float(rows["KCF"]["Skiing"]) == pytest.approx(100 * measured)
    assert rows["KCF (quoted)"]["Skiing"] == "7.41"
    assert Page(finished).pictures == [f"figure-{number}" for number in (4, 6, 7, 8, 9)]
    for file in ("figures/figure-7.pdf", "figures/figure-7.png", "tables/table-2.tex"):
        assert (finished / "report" / file).is_file()


def test_the_page_names_what_is_missing_and_what_rows_were_trained_on(finished):
    text = Page(finished).text
    assert "leaves out 8: ClifBar, Diving, FleetFace, Girl2, Ironman, Jump, Skating2-2" in text
    assert "lacks their frames: Matrix" in text
    assert "leaves them out: SRDCF, CFNet" in text
    assert "Figure 5 lacks the frames of ClifBar" in text
    sources = rows_of(finished, "sources")
    assert sources["VAE + triplet (changed, toy data)"]["Trained on"].startswith("data=generated")
    assert sources["KCF"]["Trained on"] == "nothing"
    assert "VAE + triplet" not in rows_of(finished, "table-2")


def test_captions_carry_the_caveat_and_the_cut_of_an_axis(finished):
    for suffix in ("md", "tex"):
        table = (finished / f"report/tables/table-2.{suffix}").read_text()
        assert "not the published ones" in table
        assert "from 16 videos, and SiamFC and CFNet from all" in table
    assert "The axis is cut at 30 px for Skiing" in Page(finished).text


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (["contenders=kcf", "tracker.rate=0.02"], "KCF"),
        (["contenders=kcf", "paper.contenders.kcf.evaluate=[tracker=srdcf]"], "KCF (changed)"),
        (["contenders=method", "data.workers=1"], "VAE + triplet (CPU recipe, toy data)"),
    ],
)
def test_a_row_that_departs_from_the_paper_says_so(sotlab, otb, monkeypatch, settings, name):
    def name_the_jobs(steps):
        raise SotlabError(f"Planned: {[step.job.config['name'] for step in steps]}")

    monkeypatch.setattr("sotlab.tasks.paper.run_steps", name_the_jobs)
    sotlab(*on(otb), "data=generated", *settings).refused(f"Planned: {[name]}")


def test_settings_reach_the_jobs_that_they_fit_and_leave_a_baseline_itself(finished):
    method, siamfc, kcf = (
        read_json(finished / f"runs/{key}/ope/run.json")["identity"]
        for key in ("method", "siamfc", "kcf")
    )
    assert (method["augment.ratio"], method["vae.steps"], method["loss"]) == (2, 2, "triplet")
    assert (siamfc["augment.ratio"], siamfc["loss"]) == (0, "logistic")
    assert method["backbone.width"] == siamfc["backbone.width"] == 8
    assert method["seed"] == siamfc["seed"] == kcf["seed"] == 3


def test_a_repeated_command_reuses_its_runs_and_a_changed_one_is_refused(
    sotlab, command, finished, tmp_path
):
    command = [*command[:-1], "output_dir=out"]
    finished = shutil.copytree(finished, tmp_path / "out")
    before = files_in(finished / "runs")
    again = [one for one in command if not one.startswith("contenders=")]
    assert "Finished before" in sotlab(*again, "contenders=method", *NO_FIGURES).succeeded().out
    changed = [*command[:4], *TRIAL, "contenders=kcf", "seed=4", command[-1]]
    sotlab(*changed).refused("seed (3, now 4)", "another output_dir")
    other_paper = [one.replace("zhang2020_cpu", "zhang2020") for one in command[:4]]
    sotlab(*other_paper, "contenders=[]", command[-1]).refused("paper.json exists already")
    assert files_in(finished / "runs") == before


def test_a_narrower_command_loses_nothing_from_the_page(sotlab, otb, finished, tmp_path):
    shutil.copytree(finished, out := tmp_path / "out")
    write_rows(tmp_path / "Other/Skiing.txt", truth("Skiing"))
    command = [*on(otb), "contenders=[]", "output_dir=out"]
    sotlab(*command, *NO_FIGURES, "published=Other").succeeded()
    assert not Page(out).pictures
    sotlab(*command, *NO_FIGURES[1:]).succeeded()
    assert {*rows_of(out, "table-2")} == {*rows_of(finished, "table-2"), "Other (published)"}
    assert read_table(out, "sources")[0].items() >= read_table(finished, "sources")[0].items()
    assert Page(out).pictures == ["figure-4"]
    assert "leaves them out: SRDCF, CFNet." in Page(out).text
    sotlab(*command, "benchmark.targets=[Skiing]").refused("would lose Matrix")
    shutil.rmtree(tmp_path / "Other")
    sotlab(*command).refused("Other, which is gone", "paper.json")


def test_given_weights_replace_a_training_and_a_failure_spares_the_others(
    sotlab, otb, finished, tmp_path
):
    best = f"{finished}/runs/siamfc/ope/checkpoints/best.ckpt"
    command = [*on(otb), *NO_FIGURES, NO_WANDB, "runtime=plain", "output_dir=out"]
    alien = ["contenders=cfnet", f"paper.contenders.cfnet.checkpoint={best}"]
    sotlab(*command, *alien).refused("CFNet: ", "holds tracker=siamfc")
    given = [f"paper.contenders.{key}.checkpoint={best}" for key in ("method", "siamfc")]
    with sole_writer(tmp_path / "out/runs/method/ope"):
        done = sotlab(*command, *given, "contenders=[siamfc,method]")
    done.refused("Another run is writing", "Remove the cause")
    assert "Failed before all their runs were done: VAE + triplet (given weights)." in done.out
    source = rows_of(tmp_path / "out", "sources")["SiamFC (given weights)"]
    assert source["Trained on"] == "unknown: ope/checkpoints/best.ckpt was given"


def test_published_runs_keep_their_names_and_speeds(sotlab, otb, finished, tmp_path):
    for run, copy in (("kcf", "a"), ("kcf", "b"), ("siamfc", "c")):
        shutil.copytree(finished / f"runs/{run}/ope", tmp_path / copy / "ope")
    write_mat(tmp_path / "Shifted/Skiing.mat", *[truth("Skiing")] * 12)
    settings = ["contenders=[]", "published=[a/ope,b/ope,c/ope,Shifted]", "output_dir=out"]
    done = sotlab(*on(otb), *NO_FIGURES, *settings).succeeded()
    assert "paper.protocols lacks their protocol: Shifted (SRE)." in done.out
    rows, fps = rows_of(tmp_path / "out", "table-2"), read_json(tmp_path / "a/ope/metrics.json")
    assert float(rows["KCF in a/ope (published)"]["fps"]) == pytest.approx(fps["fps"])
    assert {"KCF in b/ope (published)", "SiamFC (changed, toy data) (published)"} <= {*rows}


def test_triangles_on_one_frame_do_not_hide_each_other():
    lost = FrameMeasures(*[np.repeat([1.0, 0.0], 20)] * 3)
    panel = Panel("Skiing", np.arange(40), dict.fromkeys("abc", lost), "overlap")
    lines = plot_panels([panel], pens_for("abc")).axes[0].lines
    places = {tuple(line.get_xydata()[0]) for line in lines if line.get_marker() == "v"}
    assert [frame for frame, _ in places] == [20] * 3


def test_the_second_paper_holds_the_cnn_alone_against_the_fusion(sotlab, otb, tmp_path):
    quick = ["tracker.particles=10", "tracker.negatives=10", "tracker.candidates=particles"]
    quick += ["tracker.first_steps=1", "tracker.steps=1", "tracker.threshold=0"]
    short = ["data.pairs_per_epoch=16", *TINY_DATA, "trainer.accelerator=cpu"]
    short += ["trainer.log_every_n_steps=1"]
    scope = ["contenders=cnn", "paper.protocols=[ope]", "paper.exhibits.figure_7.targets=[Skiing]"]
    sotlab(*on(otb, "zhong2016_cpu"), *TRIAL, *quick, *short, *scope, "output_dir=out").succeeded()
    alone = read_json(tmp_path / "out/runs/cnn/ope/run.json")
    assert (alone["identity"]["tracker.models"], alone["identity"]["tracker.steps"]) == ("cnn", 1)
    assert alone["fingerprints"]["checkpoint"]
    assert {"figure-4-ope-success", "figure-6", "figure-7"} <= {*Page(tmp_path / "out").pictures}
    source = rows_of(tmp_path / "out", "sources")["CNN alone (changed, toy data)"]
    assert source["Trained on"] == "data=generated"
    strip = read_frame(tmp_path / "out/report/figures/figure-6.png")
    assert strip[:, -strip.shape[1] // 4 :].mean() < 230  # One target fills the width.


def test_results_go_to_their_protocol_and_are_compared_on_equal_targets(sotlab, otb, tmp_path):
    targets = {target.name: target for target in read_otb(otb).targets}
    for name in ("Deer", "Skiing"):  # Several trackers in one folder, as in OTB's archives.
        write_mat(tmp_path / f"all/archive/{name}_Good.mat", *[truth(name)] * 12)
    write_mat(tmp_path / "all/archive/Deer_Half.mat", *[[FAR_OFF] * LENGTHS["Deer"]] * 12)
    starts = [-len(run.sequence) for run in runs_of(targets["Deer"], "tre", Rules.OTB)]
    write_mat(tmp_path / "all/Good-TRE/Deer.mat", *[truth("Deer")[at:] for at in starts])
    settings = ["contenders=[]", "published=all", "output_dir=out"]
    done = sotlab(*on(otb, "zhong2016"), *settings).succeeded()
    assert "Half (published) lacks 2 targets under SRE: Matrix, Skiing." in done.out
    wide, narrow = (rows_of(tmp_path / "out", name) for name in ("table-1", "table-1-part-2"))
    assert wide["FM (quoted)"]["Second"] == "Struck 0.451"
    assert (wide["IPR"]["Targets"], wide["IPR"]["First"]) == ("2", "Good (published) 0.952")
    assert not wide["IPR"]["Second"]
    assert (narrow["IPR"]["Targets"], narrow["IPR"]["Second"][:4]) == ("1", "Half")
    plots = {"figure-4-ope-success", "figure-5-tre-precision", "figure-5-sre-success-part-2"}
    assert plots <= {*Page(tmp_path / "out").pictures}


def test_gaps_in_published_results_never_flatter_a_mean(sotlab, otb, tmp_path):
    shutil.copytree(otb, tmp_path / "truth", ignore=shutil.ignore_patterns("img"))
    write_rows(tmp_path / "whole [1]/Skiing.txt", truth("Skiing"))
    write_rows(tmp_path / "whole [1]/Matrix.txt", [FAR_OFF] * 100)
    write_rows(tmp_path / "more/<b>cut/Skiing.txt", truth("Skiing"))
    write_rows(tmp_path / "more/<b>cut/Matrix.txt", truth("Matrix")[:50])
    (tmp_path / "more/empty").mkdir()
    command = [*on("truth"), "output_dir=out"]
    sotlab(*command, "published=[whole [1],more]").succeeded()
    rows, page = rows_of(tmp_path / "out", "table-2"), Page(tmp_path / "out")
    assert float(rows["whole [1] (published)"]["Mean of 2"]) == pytest.approx(50.5)
    cut = rows["<b>cut (published)"]
    assert (cut["Skiing"], cut["Matrix"], cut["Mean of 2"]) == ("100.0", "", "")
    for phrase in ("<b>cut/Matrix.txt has 50 rows", "more/empty holds no", "none of their frames"):
        assert phrase in page.text
    assert str(tmp_path) not in page.text
    assert not (tmp_path / "out/runs").exists()
    (tmp_path / "out/paper.json").write_text('{"format_version": 1, "paper": "zhang2020_cpu"}')
    sotlab(*command).succeeded()
    assert not list(tmp_path.glob("out/report/figures/*"))


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ([], "data=vid data.root=DIR"),
        (["data=vid"], "data.root is not set"),
        (["contenders=cfnet", "data=vid", "data.root=nowhere"], "nowhere"),
        (["contenders=kcf", "tracker.rate=7"], "KCF: tracker.rate"),
        (["contenders=siamfc", "paper.contenders.siamfc.checkpoint=a (1).ckpt"], "is not a file"),
        (["paper.protocols=[]"], "leaves nothing to run"),
        (["paper.contenders.kcf=null"], "use contenders="),
        (["contenders=[kfc]"], "Did you mean kcf?"),
        (["contenders=[method]", "vae.step=2"], "vae.step=2 is a setting of none"),
        (["contenders=[kcf]", "tracker=srdcf"], "would make the contenders alike"),
        (["benchmark.protocol=sre"], "paper.protocols"),
        (["benchmark.targets=[Deer]"], "none of the paper's targets"),
        (["contenders=[]", "published=nowhere"], "nowhere is not a folder"),
        (["+paper.contenders.kcf.evalute=[]"], "Did you mean paper.contenders.kcf.evaluate?"),
        (["paper.exhibits.figure_8.measure=speed"], "paper.exhibits.figure_8.measure"),
    ],
)
def test_a_mistake_is_refused_before_any_work(sotlab, otb, tmp_path, settings, phrase):
    sotlab(*on(otb), *settings, "output_dir=out").refused(phrase)
    assert not (tmp_path / "out").exists()


def test_the_task_and_the_paper_need_each_other(sotlab):
    sotlab("task=paper").refused("paper=zhang2020")
    sotlab("paper=zhang2020").refused("task=paper")
    sotlab("task=paper", "paper=zhang2020").refused("benchmark=otb")


def test_published_boxes_give_the_rows_of_table_2(sotlab, real_data, tmp_path):
    reference = real_data / "otb-reference"
    command = [*on(reference / "groundtruth", "zhang2020"), f"published={reference}/published"]
    done = sotlab(*command, "output_dir=out").succeeded()
    assert "KCF (published) 30.08 18.60 66.90 7.00 15.06 7.38 13.00" in " ".join(done.out.split())
    rows = rows_of(tmp_path / "out", "table-2")
    unlike = {
        (tracker, target): round(float(cell), 2)
        for tracker in ("SiamFC", "SRDCF", "KCF")
        for target, cell in list(rows[f"{tracker} (published)"].items())[1:11]
        if abs(float(cell) - float(rows[f"{tracker} (quoted)"][target])) > 0.02
    }
    assert unlike == {
        ("SiamFC", "Matrix"): 34,
        ("SRDCF", "Matrix"): 37,
        ("KCF", "Matrix"): 13,
        ("SRDCF", "Girl2"): 7.4,
        ("KCF", "Girl2"): 7,
    }
