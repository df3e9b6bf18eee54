import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sotlab import SotlabError
from sotlab.core.datasets import Benchmark
from sotlab.datasets.otb_table import members
from sotlab.evaluation.exchange.matching import match_results


def match(folder, targets, files, tracker=None, unread=()):
    for file in files:
        (folder / file).touch()
    benchmark = Benchmark("b", "B", [SimpleNamespace(name=name) for name in targets], unread=unread)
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


@pytest.mark.parametrize("targets", [["car11", "car1_1"], ["car1", "car_1"], ["Car", "car"]])
@pytest.mark.parametrize("pattern", ["{}.txt", "{}_T.txt", "T_{}.txt"])
def test_targets_with_like_names_keep_their_own_results(tmp_path, targets, pattern):
    files = list(map(pattern.format, targets))
    assert match(tmp_path, targets, files) == files


@pytest.mark.parametrize(
    ("target", "other"),
    [("car11", "car1_1"), ("car1_1", "car11"), ("car1", "car1_s"), ("car1", "car_1")],
)
def test_a_target_never_gets_anothers_result(tmp_path, target, other):
    with pytest.raises(SotlabError, match=f"no result for {target},") as error:
        match(tmp_path, [target], [f"{other}.txt"], unread=(other,))
    assert "rename" not in str(error.value)


@pytest.mark.parametrize("file", ["Jogging(2).txt", "Joging-2.txt", "Jogging (2)_KCF.mat"])
@pytest.mark.parametrize("others", [[], ["Deer"]])
def test_a_near_miss_is_named(tmp_path, file, others):
    with pytest.raises(SotlabError, match=re.escape(f"If {file} is the result for Jogging-2")):
        match(tmp_path, [*others, "Jogging-2"], [file, "Deer.txt"])
