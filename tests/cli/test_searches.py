import pytest
import yaml

from tests.support import NO_REPORT, NO_WANDB, TINY_DATA, TINY_RUN_WITHOUT_VAE, read_json

SEARCH = ["-m", "hydra/sweeper=optuna", NO_WANDB, "report.max_targets=0", "output_dir=search"]
BRIEF = [*SEARCH, NO_REPORT]


def best_of(folder):
    return yaml.safe_load((folder / "optimization_results.yaml").read_text())


def test_a_search_maximises_the_held_out_score_and_resumes(sotlab, tmp_path):
    space = ["optimizer.lr=tag(log,interval(0.001,0.3))", "loss=logistic,triplet"]
    sampling = ["hydra.sweeper.n_trials=4", "hydra.sweeper.sampler.n_startup_trials=2"]
    command = [*BRIEF, "method=siamfc", *TINY_RUN_WITHOUT_VAE, "trainer.max_epochs=1", *space]
    printed = sotlab(*command, *sampling).succeeded().out
    trials = [read_json(file) for file in tmp_path.glob("search/*/metrics.json")]
    scores = [one["epochs"]["best"]["val_success_auc"] for one in trials]
    best = best_of(tmp_path / "search")
    assert (len(scores), set(best["best_params"])) == (4, {"optimizer.lr", "loss"})
    assert best["best_value"] == max(scores) > min(scores)
    assert f"Best held-out success AUC, {max(scores):.3f}: " in printed
    assert sotlab(*command, *sampling).succeeded().out.count("Finished before") == 4


def test_a_trackers_settings_are_searched_on_the_held_out_videos(sotlab, tmp_path):
    space = ["task=evaluate", "tracker=kcf", "tracker.window=interval(1.5,3.0)"]
    space.append("hydra.sweeper.storage=sqlite:///study.db")
    sotlab(*BRIEF, *space, "benchmark=held_out", *TINY_DATA, "hydra.sweeper.n_trials=2").succeeded()
    scores = [read_json(file)["success_auc"] for file in tmp_path.glob("search/*/metrics.json")]
    assert best_of(tmp_path / "search")["best_value"] == max(scores)


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        (["task=evaluate", "tracker=kcf", "tracker.rate=interval(0.0,0.1)"], "benchmark=held_out"),
        (["method=siamfc", *TINY_RUN_WITHOUT_VAE, "vae.lr=interval(0.001,0.1)"], "means nothing"),
        (["method=siamfc", *TINY_RUN_WITHOUT_VAE, "seed=0,1"], "luckiest seed"),
    ],
)
def test_a_search_that_cannot_be_trusted_is_refused(sotlab, tmp_path, settings, phrase):
    sotlab(*SEARCH, *settings).refused(phrase)
    assert not (tmp_path / "search").exists()
