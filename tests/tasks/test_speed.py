import pytest

from tests.support import TINY_BENCHMARK, TINY_DATA, read_json


def test_it_times_both_paths_and_names_the_hardware(sotlab, trained, tmp_path):
    little = [f"speed.{key}=1" for key in ("rounds", "targets", "frames", "steps")]
    others = (
        "siamfc_cpu",
        "cfnet_original",
        "cfnet_cpu",
        "particle_cpu",
        "default",
        "anchor_free",
        "one_stream",
        "resnet18",
        "srdcf",
    )
    done = sotlab(
        *("task=speed", f"checkpoint={trained}/checkpoints/best.ckpt", "output_dir=run"),
        *(*little, *TINY_DATA, *TINY_BENCHMARK, *(f"speed.others.{one}=null" for one in others)),
    ).succeeded()
    result = read_json(tmp_path / "run/speed.json")
    rows = {row["name"]: row for row in result["rows"]}
    assert {"tracking", "evaluation", "training with loader", "loader alone", "kcf"} < set(rows)
    assert rows["tracking, int8, fast"]["plain_ms"] == rows["tracking"]["plain_ms"]
    assert rows["evaluation, fast"]["plain_ms"] == rows["evaluation"]["plain_ms"]
    for name, row in rows.items():
        assert row["ratio"] == pytest.approx(row["plain_ms"] / row["tuned_ms"])
        assert name in done.out
    assert result["device"] in done.out
