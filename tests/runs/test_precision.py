"""`auto` means bfloat16 on some machines and float32 on others."""

import shutil

import pytest

from sotlab.runtime import tuning
from sotlab.training.callbacks.seeding import SeedEpochs
from tests.support import NO_WANDB, TINY_RUN_WITHOUT_VAE, load, read_json, same_weights

RUN = ["method=siamfc", *TINY_RUN_WITHOUT_VAE, NO_WANDB]
SWEEP = ["-m", *RUN, "trainer.max_epochs=1", "sweep.measure=benchmark", "report.max_targets=0"]


@pytest.fixture
def move_to_bfloat16(monkeypatch):
    return lambda: monkeypatch.setattr(tuning, "has_native_bfloat16", lambda _: True)


def test_a_requeued_run_keeps_its_precision(sotlab, tmp_path, monkeypatch, move_to_bfloat16):
    def stop(self, trainer, *_):
        if trainer.current_epoch == 1:
            raise KeyboardInterrupt

    sotlab(*RUN, "output_dir=straight").succeeded()
    with monkeypatch.context() as patch:
        patch.setattr(SeedEpochs, "on_train_batch_end", stop)
        assert sotlab(*RUN, "output_dir=run").code == 130
    move_to_bfloat16()
    sotlab(*RUN, "output_dir=run").succeeded()
    assert same_weights(load(tmp_path / "straight", "last"), load(tmp_path / "run", "last"))

    sotlab(*RUN, "output_dir=run").refused("runtime.precision (32-true, now bf16-mixed)")
    assert "Finished before" in sotlab(*RUN, "runtime.precision=32-true", "output_dir=run").out


def test_a_result_is_reused_only_in_its_precision_and_on_its_kind_of_device(
    sotlab, tmp_path, move_to_bfloat16
):
    def is_reused(folder, earlier):
        sotlab(*SWEEP, f"sweep.reuse={earlier}", f"output_dir={folder}").succeeded()
        return "same_as" in read_json(tmp_path / folder / "run/run.json")

    sotlab(*SWEEP, "output_dir=first").succeeded()
    assert is_reused("same", "first")
    record = shutil.copytree(tmp_path / "first", tmp_path / "gpu") / "run/run.json"
    record.write_text(record.read_text().replace('"accelerator": "cpu"', '"accelerator": "cuda"'))
    assert not is_reused("cpu", "gpu")
    move_to_bfloat16()
    assert not is_reused("narrow", "first")
