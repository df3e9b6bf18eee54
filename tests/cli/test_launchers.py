from hydra import compose, initialize_config_module

from tests.support import NO_WANDB, TINY_RUN, load, read_json, read_table

SWEEP = ["-m", *TINY_RUN, NO_WANDB, "report.max_targets=0", "model._target_=tests.spies.Upset"]


def test_joblib_runs_jobs_side_by_side_and_past_a_failure(sotlab, tmp_path, monkeypatch):
    monkeypatch.setenv("UPSET", "seed=1/0:raise")
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "data.workers=1"]
    finished = sotlab(*SWEEP, *launcher, "seed=0,1,2")
    assert finished.code == 1
    assert "not finished: seed=1." in finished.out
    (sweep,) = tmp_path.glob("outputs/*/*")
    (arm,) = read_table(sweep, "ope-arms")
    assert len(arm["Seeds"].split()) == 2


def test_submitit_requeues_a_job_which_then_resumes(sotlab, tmp_path, monkeypatch):
    monkeypatch.setenv("UPSET", "seed=0/0:pre-empt seed=1/0:raise")
    finished = sotlab(*SWEEP, "hydra/launcher=submitit_local", "seed=0,1", "output_dir=sweep")
    assert finished.code == 1
    assert "Job seed=1:" in finished.err
    assert "ZeroDivisionError: The cause." in finished.err
    requeued = tmp_path / "sweep/seed=0"
    assert len(read_json(requeued / "run.json")["resumed"]) == 1
    assert load(requeued, "last")["global_step"] == 4

    again = sotlab(*SWEEP, "seed=0,1", "output_dir=sweep").succeeded()
    assert "Finished before" in again.out
    assert "Epochs done before: 1 of 2" in again.out
    assert "mean of 2 seeds" in again.out


def test_the_slurm_launcher_asks_for_the_trainers_machines():
    with initialize_config_module("sotlab.conf", version_base="1.3"):
        overrides = ["hydra/launcher=slurm", "trainer=multi_node"]
        launcher = compose("config", overrides, return_hydra_config=True).hydra.launcher
    assert launcher._target_.endswith("SlurmLauncher")
    assert (launcher.nodes, launcher.max_num_timeout) == (2, 20)
