from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sotlab import SotlabError
from sotlab.core.datasets import Benchmark
from sotlab.datasets.otb_table import members
from sotlab.evaluation.exchange.matching import match_results


def match(folder, targets, files, tracker=None):
    for file in files:
        (folder / file).touch()
    benchmark = Benchmark("b", "B", [SimpleNamespace(name=name) for name in targets])
    return [path.name for path in match_results(folder, benchmark, tracker).values()]


@given(
    separator=st.sampled_from(["-", ".", "_", ""]),
    case=st.sampled_from([str, str.lower, str.upper]),
    pattern=st.sampled_from(["{}.txt", "{}_KCF.mat", "{}_C-COT.mat", "ECO_HC_{}.txt", "{}-v2.csv"]),
    human=st.sampled_from(["Human4", "Human4-2"]),
)
def test_all_of_otb_is_found_under_any_spelling(tmp_path_factory, separator, case, pattern, human):
    names = members("otb100")
    spelt = (name.replace("Human4-2", human).replace("-", separator) for name in names)
    files = [case(pattern.format(name)) for name in spelt]
    assert match(tmp_path_factory.mktemp("results"), names, files) == files


def test_side_files_and_other_targets_are_passed_over(tmp_path):
    files = ["Car_A.txt", "Car_A_time.txt", "._Car_A.txt", "Car1_A.txt", "Car-2_A.txt", "Car.png"]
    assert match(tmp_path, ["Car"], files) == ["Car_A.txt"]


def test_of_several_trackers_one_must_be_named(tmp_path):
    files = ["a_TLD.mat", "a_Struck.mat", "b_TLD.mat", "b_Struck.mat"]
    with pytest.raises(SotlabError, match="several trackers: struck, tld"):
        match(tmp_path, "ab", files)
    assert match(tmp_path, "ab", files, "tld") == ["a_TLD.mat", "b_TLD.mat"]


def test_a_tracker_never_gets_a_rivals_boxes(tmp_path):
    with pytest.raises(SotlabError, match="no result for 1 of the 1"):
        match(tmp_path, "a", ["a_KCF.mat", "b_MDNet.mat"], "MDNet")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a.txt", "A.mat", "b.txt"], "all results for a"),
        (["a.txt"], r"no result for 1 of the 2 targets: b\..*benchmark.targets=\[a\]"),
        (["a.txt", "b_KCF.mat"], "several trackers"),
        (["c.txt"], "no result for any target"),
    ],
)
def test_no_target_is_guessed_or_dropped(tmp_path, files, message):
    with pytest.raises(SotlabError, match=message):
        match(tmp_path, "ab", files)
