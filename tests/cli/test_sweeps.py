import json
import struct

import pytest
import yaml
from wandb.proto.wandb_internal_pb2 import Record

from sotlab.training.logbook import Logbook
from tests.support import REPOSITORY, TINY_RUN, read_json

BLOCK, HEADER, WHOLE, LAST = 32768, 7, 1, 4


def wandb_records(folder):
    """An offline run's records. The file is a LevelDB log: blocks of chunks with headers."""
    (file,) = folder.glob("wandb/offline-run-*/*.wandb")
    content, position, message = file.read_bytes(), HEADER, b""
    while position + HEADER <= len(content):
        if (rest := -position % BLOCK) < HEADER:
            position += rest
        _, length, kind = struct.unpack_from("<IHB", content, position)
        position += HEADER + length
        message += content[position - length : position]
        if kind in (WHOLE, LAST):
            yield Record.FromString(message)
            message = b""


def of_kind(folder, kind):
    return [getattr(record, kind) for record in wandb_records(folder) if record.HasField(kind)]


def values(items):
    return {item.key or item.nested_key[0]: json.loads(item.value_json) for item in items}


def test_wandb_gets_scores_curves_and_pictures_with_each_epoch(trained):
    rows = [values(row.item) for row in of_kind(trained, "history")]
    scored = [row for row in rows if "generated/success_auc" in row]
    assert [row["epoch"] for row in scored] == [0, 1]
    for row in scored:
        assert {"pictures/pairs", "pictures/responses", "generated/success_curve_table"} <= set(row)
    assert {"train/loss", "train/rate"} <= {key for row in rows for key in row}
    summary = values(item for one in of_kind(trained, "summary") for item in one.update)
    assert summary["best/success_auc"] == read_json(trained / "metrics.json")["success_auc"]


def test_each_job_of_a_multirun_has_its_folder_and_its_wandb_run(sotlab, tmp_path):
    sotlab("-m", *TINY_RUN, "loss=logistic,triplet", "output_dir=sweep").succeeded()
    for job, loss in (("0", "logistic"), ("1", "triplet")):
        (run,) = of_kind(tmp_path / "sweep" / job, "run")
        assert (run.run_group, run.display_name) == ("sweep", f"sweep/{job}")
        assert values(run.config.update)["choices"]["loss"] == loss
        assert (tmp_path / "sweep" / job / "metrics.json").exists()


def test_a_failed_job_is_reported_and_the_others_run(sotlab, tmp_path):
    sotlab("-m", *TINY_RUN, "optimizer.lr=1e30,0.01", "output_dir=sweep").refused("diverged")
    codes = [of_kind(tmp_path / "sweep" / job, "exit")[0].exit_code for job in "01"]
    assert codes == [1, 0]


@pytest.mark.parametrize(
    ("environment", "setting", "mode"),
    [
        ({}, None, "offline"),
        ({"WANDB_API_KEY": "logged-in"}, None, "offline"),
        ({"WANDB_SWEEP_ID": "abc"}, None, "online"),
        ({"WANDB_MODE": "online"}, None, "online"),
        ({"WANDB_MODE": "online"}, "offline", "offline"),
    ],
)
def test_wandb_is_offline_unless_asked(monkeypatch, tmp_path, environment, setting, mode):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert Logbook(tmp_path, mode=setting).mode == mode


@pytest.mark.parametrize(
    "file", sorted((REPOSITORY / "sweeps").glob("*.yaml")), ids=lambda f: f.name
)
def test_a_sweep_file_composes_with_an_agents_arguments(sotlab, file):
    sweep = yaml.safe_load(file.read_text())
    fixed = [word.replace("${envvar:", "/").rstrip("}") for word in sweep["command"] if "=" in word]
    swept = [f"{key}={one['values'][-1]}" for key, one in sweep["parameters"].items()]
    assert sweep["command"][-1] == "${args_no_hyphens}"
    config = yaml.safe_load(sotlab(*fixed, *swept, "--cfg", "job").succeeded().out)
    assert config["data"]["root"] == "/DATA_ROOT"
