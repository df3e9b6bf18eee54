import pytest

from tests.support import NO_REPORT, TINY_BENCHMARK, read_json, write_otb, write_rows


@pytest.fixture
def score(sotlab, real_data, tmp_path):
    reference = real_data / "otb-reference"

    def run(tracker, *more):
        results, root = reference / "published" / tracker, reference / "groundtruth"
        where = [f"results={results}", f"benchmark.root={root}", "output_dir=run"]
        return sotlab("task=score", *where, NO_REPORT, *more)

    return run


@pytest.mark.parametrize("tracker", ["KCF", "SRDCF", "CCOT"])
def test_curves_equal_the_matlab_toolkits(score, real_data, tmp_path, tracker):
    score(tracker, "benchmark=otb100").succeeded()
    metrics = read_json(tmp_path / "run/metrics.json")
    expected = read_json(real_data / f"otb-reference/expected/{tracker}.json")
    assert (metrics["benchmark"], metrics["tracker"], len(expected)) == ("OTB-100", tracker, 100)
    for name, curves in expected.items():
        for kind in ("success_curve", "precision_curve"):
            assert metrics["targets"][name][kind] == pytest.approx(curves[kind], abs=1e-7), name


@pytest.mark.parametrize(
    ("tracker", "benchmark", "expected"),
    [
        ("SiamTri", "otb100", (0.590, 0.781)),
        ("MDNet", "otb100", (0.678, 0.909)),
        ("SiamFC", "otb15", (0.540, 0.742)),
    ],
)
def test_published_scores(score, tmp_path, tracker, benchmark, expected):
    score(tracker, f"benchmark={benchmark}").succeeded()
    metrics = read_json(tmp_path / "run/metrics.json")
    assert (round(metrics["success_auc"], 3), round(metrics["precision_20px"], 3)) == expected
    low, high = metrics["intervals"]["success_auc"]
    assert low < metrics["success_auc"] < high
    assert len(metrics["attributes"]) == 11


@pytest.mark.parametrize("protocol", ["TRE", "SRE"])
def test_published_runs_of_tre_and_sre(score, real_data, tmp_path, protocol):
    name = f"CCOT-{protocol}"
    expected = read_json(real_data / "otb-reference/expected/CCOT-TRE-SRE.json")[name]
    targets = f"benchmark.targets=[{','.join(expected)}]"
    score(name, "benchmark=otb", targets, f"benchmark.protocol={protocol}").succeeded()
    metrics = read_json(tmp_path / "run/metrics.json")
    assert (metrics["benchmark"], metrics["protocol"]) == ("OTB (5 of 100)", protocol.lower())
    for target, scores in expected.items():
        ours = {key: metrics["targets"][target][key] for key in scores}
        assert ours == pytest.approx(scores, abs=1e-6)


def test_a_result_that_is_far_too_short_is_refused_by_name(score, tmp_path):
    score("Struck", "benchmark=otb15").refused("ClifBar.txt has 329 rows", "472 frames")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("inner", ["", "/boxes"])
def test_our_own_run_scores_the_same_again(sotlab, trained, tmp_path, inner):
    results = f"results={trained}{inner}"
    sotlab("task=score", results, *TINY_BENCHMARK, NO_REPORT, "output_dir=run").succeeded()
    ours, theirs = (read_json(folder / "metrics.json") for folder in (tmp_path / "run", trained))
    assert (ours["targets"], ours["name"]) == (theirs["targets"], "siamfc")


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ([], "results is not set"),
        (["results=nowhere"], "nowhere does not exist"),
        (["results=mine", "checkpoint=a.ckpt"], "means nothing to this task"),
        (["results=mine", "benchmark.protocol=vot"], "'sre', 'multistart' or 'reset'"),
        (["results=mine", "benchmark=OTB-50"], "otb2013 (51 targets) or benchmark=tb50"),
        (["results=mine", "benchmark=otb2015"], "benchmark=otb100"),
        (["results=mine", "benchmark=otb100"], "lacks 100 of the 100"),
        (["results=mine", "task=evaluate"], "Add task=score"),
        (["results=mine", "output_dir=mine", "report=false"], "report.enabled=False"),
    ],
)
def test_a_mistake_ends_in_one_message(sotlab, tmp_path, settings, phrase):
    write_otb(tmp_path / "otb", "A")
    write_rows(tmp_path / "mine/A.txt", [[10, 11, 20, 16]] * 4)
    sotlab("task=score", "benchmark=otb", "benchmark.root=otb", *settings).refused(phrase)
