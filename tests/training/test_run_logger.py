import pytest

from sotlab.training.run_logger import RunLogger
from tests.support import read_json
from tests.wandb_files import history, summary


def test_wandb_gets_scores_curves_and_pictures_with_each_epoch(trained):
    rows = history(trained)
    scored = [row for row in rows if "generated/success_auc" in row]
    assert [row["epoch"] for row in scored] == [0, 1]
    for row in scored:
        assert {"pictures/pairs", "pictures/responses", "generated/success_curve_table"} <= set(row)
    assert {"train/loss", "train/rate"} <= {key for row in rows for key in row}
    assert (
        summary(trained)["best/success_auc"] == read_json(trained / "metrics.json")["success_auc"]
    )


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
    assert RunLogger(tmp_path, mode=setting).mode == mode
