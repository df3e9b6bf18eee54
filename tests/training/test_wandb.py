"""The real W&B client, against a stand-in for the server."""

import io
import json
import shutil

import av
import pytest
import wandb
import yaml

from sotlab.training.callbacks.seeding import SeedEpochs
from sotlab.training.history import History
from sotlab.training.wandb_run import short_name
from tests.support import (
    NO_REPORT,
    TINY_BENCHMARK,
    TINY_DATA,
    TINY_RUN,
    read_json,
    read_log,
    write_otb,
)
from tests.wandb_files import of_kind, summary, values
from tests.wandb_server import keys_in, logged_keys, panels_of, sync

ONLINE = "wandb.mode=online"
RUN = [*TINY_RUN, "wandb.videos=1", "output_dir=run"]
KCF = [
    "task=evaluate",
    "tracker=kcf",
    *TINY_BENCHMARK,
    NO_REPORT,
    "wandb.videos=0",
    "report.max_targets=0",
]


def at_second_epoch(patch, action):
    def hook(self, trainer, *_):
        if trainer.current_epoch == 1:
            action()

    patch.setattr(SeedEpochs, "on_train_batch_end", hook)


def interrupt():
    raise KeyboardInterrupt


def series(run, key, axis):
    return [(row[axis], row[key]) for row in run.history if key in row]


def axes_of(run):
    """Map each key to the x-axis that the client has declared. The server counts them from 1."""
    declared = run.config["_wandb"]["m"]
    return {one["1"]: declared[one["5"] - 1]["1"] for one in declared if {"1", "5"} <= one.keys()}


def content(run, key):
    return json.loads(run.files[run.summary[key]["path"]])


def assert_whole(run, folder):
    scores = read_log(folder, "val/success_auc")
    assert series(run, "val/success_auc", "epoch") == list(scores.items())
    assert run.summary["score"] == read_json(folder / "metrics.json")["success_auc"]
    assert len(content(run, "result/targets")["data"]) == 2
    assert run.exit_code == 0


def test_an_online_sweep_is_ready_to_read(sotlab, wandb_server, tmp_path):
    folder = tmp_path / ("a=b <it's> " * 14)
    said = ["wandb.tags=first try,2024", "wandb.notes=Ratio 1, [with] a VAE?"]
    sweep = ["-m", *RUN, ONLINE, *said, "augment.ratio=0,1", "sweep.parallel=1"]
    printed = sotlab(*sweep, f"output_dir={folder}").succeeded().out

    plain, augmented = runs = list(wandb_server.runs.values())
    for ratio, run in enumerate(runs):
        assert_whole(run, folder / f"augment.ratio={ratio}")
        assert ("augment.ratio=0" in run.config["arm"]) == (ratio == 0)  # The demo has ratio 1.
        assert (run.fields["groupName"], run.fields["jobType"]) == (
            short_name(folder.name),
            "train",
        )
        assert run.fields["tags"] == ["first try", "2024"]
        assert run.fields["notes"] == "Ratio 1, [with] a VAE?"
        axes = axes_of(run)
        assert (axes["train/loss"], axes["val/success_auc"]) == ("trainer/global_step", "epoch")
        assert axes["generated/success_auc"] == "epoch"
    # The VAE's rows come first, and must not move the training's.
    assert len(augmented.history) > len(plain.history)
    steps = [[at for at, _ in series(run, "train/loss", "trainer/global_step")] for run in runs]
    assert steps == [[0, 1, 2, 3]] * 2
    (video,) = plain.summary["result/videos"]["videos"]
    with av.open(io.BytesIO(plain.files[video["path"]])) as clip:
        assert len(list(clip.decode())) == 6

    workspace, report = wandb_server.views.values()
    assert f"W&B workspace: {wandb_server.url}/lab/sotlab?nw=" in printed
    assert f"W&B report: {wandb_server.url}/lab/sotlab/reports/" in printed
    for view in (workspace, report):
        assert json.dumps(short_name(folder.name)) in view["spec"]
        named = set().union(*map(keys_in, panels_of(view)))
        assert named <= logged_keys(runs)
        assert {"score", "config:augment.ratio", "config:arm", "generated/success_auc"} <= named
        assert {"result/success_curve_table", "pictures/vae-samples", "result/fps"} <= named

    assert "W&B workspace" in sotlab(*sweep, f"output_dir={folder}").succeeded().out
    assert len(wandb_server.views) == 2


@pytest.mark.parametrize("status", [503, 404])
def test_an_outage_in_mid_run_costs_nothing(sotlab, wandb_server, monkeypatch, tmp_path, status):
    monkeypatch.setenv("WANDB_FINISH_TIMEOUT", "1")
    at_second_epoch(monkeypatch, lambda: setattr(wandb_server, "status", status))
    done = sotlab(*RUN, ONLINE).succeeded()
    assert "wandb sync" in done.out + done.err
    (run,) = wandb_server.runs.values()
    assert "score" not in run.summary
    wandb_server.status = 200
    monkeypatch.delenv("WANDB_FINISH_TIMEOUT")
    sync(tmp_path / "run", "--include-online", "wandb")
    assert_whole(run, tmp_path / "run")


def test_a_resumed_run_continues_its_history(sotlab, wandb_server, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        at_second_epoch(patch, interrupt)
        assert sotlab(*RUN, ONLINE).code == 130
    (run,) = wandb_server.runs.values()
    assert run.exit_code == 1
    sotlab(*RUN, ONLINE, "wandb.artifacts=true").succeeded()
    assert_whole(run, tmp_path / "run")
    (model,) = wandb_server.artifacts.values()
    assert set(model["files"]) == {"checkpoints/best.ckpt", "checkpoints/last.ckpt"}


def test_a_moved_offline_folder_syncs_whole(sotlab, wandb_server, monkeypatch, tmp_path):
    command = [*RUN, "wandb.artifacts=true", "report.enabled=true", "report.max_targets=0"]
    with monkeypatch.context() as patch:
        at_second_epoch(patch, interrupt)
        assert sotlab(*command).code == 130
    sotlab(*command).succeeded()
    assert not wandb_server.runs
    wandb.teardown()
    shutil.rmtree(tmp_path / "home")
    moved = (tmp_path / "run").rename(tmp_path / "moved")

    sync(moved, "wandb")
    (run,) = wandb_server.runs.values()
    assert_whole(run, moved)
    assert len(content(run, "vae/videos")["data"]) == 1  # The first attempt logged it.
    files = {
        name: one for kind in wandb_server.artifacts.values() for name, one in kind["files"].items()
    }
    for name in ("checkpoints/best.ckpt", "report.html"):
        assert files[name] == (moved / name).read_bytes()


def test_a_server_that_is_down_leaves_the_run_offline(sotlab, wandb_server, monkeypatch, tmp_path):
    monkeypatch.setenv("WANDB_INIT_TIMEOUT", "2")
    wandb_server.status = 503
    assert "logs offline" in sotlab(*KCF, ONLINE, "output_dir=run").succeeded().out
    wandb_server.status = 200
    sync(tmp_path / "run", "--include-online", "wandb")
    (run,) = wandb_server.runs.values()
    assert run.summary["score"] == read_json(tmp_path / "run/metrics.json")["success_auc"]
    assert run.fields["jobType"] == "evaluate"


def test_a_wrong_key_is_refused_at_the_start(sotlab, wandb_server):
    wandb_server.status = 401
    sotlab(*KCF, ONLINE).refused("W&B did not start", "wandb.mode=offline")


def test_an_agents_value_leaves_the_section_of_its_name(
    sotlab, wandb_server, monkeypatch, tmp_path
):
    parameters = tmp_path / "parameters.yaml"
    parameters.write_text(yaml.safe_dump({"wandb_version": 1, "tracker": {"value": "kcf"}}))
    for name, value in {"SWEEP_ID": "s1", "RUN_ID": "r1", "SWEEP_PARAM_PATH": parameters}.items():
        monkeypatch.setenv(f"WANDB_{name}", str(value))
    held_out = [one for one in KCF if one not in TINY_BENCHMARK]
    sotlab(*held_out, "benchmark=held_out", *TINY_DATA, "output_dir=run").succeeded()
    config, settings = wandb_server.runs["r1"].config, (tmp_path / "run/config.yaml").read_text()
    assert config["tracker"] == "kcf"
    assert all(config[f"tracker.{k}"] == v for k, v in yaml.safe_load(settings)["tracker"].items())

    assert "W&B workspace" in sotlab("task=dashboard", "sweep_id=s1").succeeded().out
    named = set().union(*map(keys_in, panels_of(wandb_server.views["view0"])))
    assert named <= logged_keys(wandb_server.runs.values())
    sotlab("task=dashboard", "wandb.group=other").refused("no runs", "group other")


def test_the_summary_is_the_best_epochs_and_not_the_last_ones(sotlab, wandb_server, monkeypatch):
    monkeypatch.setattr(History, "best", lambda self, _: 0)
    sotlab(*RUN, ONLINE, "optimizer.lr=0.1").succeeded()
    (run,) = wandb_server.runs.values()
    (_, first), (_, last) = series(run, "generated/success_auc", "epoch")
    assert run.summary["score"] == run.summary["generated/success_auc"] == pytest.approx(first)
    assert abs(first - last) > 1e-3


def test_runs_share_an_arm_if_only_their_seed_differs(sotlab, tmp_path):
    def arm(*settings, job=""):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        sotlab(*settings, f"output_dir={folder}").succeeded()
        return values(of_kind(folder / job, "run")[0].config.update)["arm"]

    first = arm(*KCF, "seed=0")
    assert arm("seed=1", *reversed(KCF), "wandb.notes=again") == first
    assert arm("-m", *KCF, "tracker.window=2.5,2.0", job="tracker.window=2.5") == first
    assert arm(*KCF, "tracker.window=2.0").startswith("tracker=kcf tracker.window=2.0 #")
    assert arm(*KCF, "benchmark.frames=5") != first


def test_outside_results_are_logged_on_request(sotlab, tmp_path):
    write_otb(tmp_path / "otb", "Deer", numbers=range(1, 72))
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/Deer.txt").write_text("10,11,20,16\n" * 30 + "90,90,5,5\n" * 41)
    benchmark = ["benchmark=otb", "benchmark.root=otb", NO_REPORT]
    sotlab(
        "task=score", "results=theirs", *benchmark, "wandb.mode=offline", "output_dir=run"
    ).succeeded()
    folder = tmp_path / "run"
    assert summary(folder)["score"] == read_json(folder / "metrics.json")["success_auc"]
    tables = folder / "wandb/latest-run/files/media/table/result"
    (failures,), (attributes,) = (tables.glob(f"{one}_*") for one in ("failures", "attributes"))
    assert read_json(failures)["data"] == [["theirs", 0, "Deer", 1, 31, 41, False]]
    assert "Motion blur (MB)" in [row[2] for row in read_json(attributes)["data"]]


def test_long_names_stay_apart():
    first, second = (short_name("é" * 100 + end) for end in "ab")
    assert first != second
    assert len(first.encode()) <= 128
