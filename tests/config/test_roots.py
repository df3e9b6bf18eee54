import pytest

from sotlab import SotlabError
from sotlab.config.job import Job


@pytest.fixture
def roots(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "sotlab").mkdir()
    return tmp_path / "sotlab/roots.yaml"


def config(*overrides):
    return Job.of_command(overrides).config


def test_a_file_names_the_folders_of_every_place_that_takes_one(roots):
    roots.write_text("OTB:\t/sets/my otb\n\nlasot: 2019\nvid: /sets/${vid}\n")
    also, source = "+benchmark@benchmark.also.more=lasot", "+data@data.sources.videos=vid"
    found = config("benchmark=otb2013", also, "data=mixture", source)
    assert found["benchmark"]["root"] == "/sets/my otb"
    assert found["benchmark"]["also"]["more"]["root"] == str(roots.parent / "2019")
    assert found["data"]["sources"]["videos"]["root"] == "/sets/${vid}"


def test_the_command_wins_over_the_environment_and_that_over_the_file(roots, monkeypatch):
    roots.write_text("vid: /file\n")
    monkeypatch.setenv("SOTLAB_ROOT_VID", "/environment")
    assert config("data=vid")["data"]["root"] == "/environment"
    assert config("data=vid", "data.root=/typed")["data"]["root"] == "/typed"


def test_a_trackers_weights_are_named_the_same_way(roots):
    roots.write_text("nano: /weights\n")
    assert config("tracker=nano")["tracker"]["weights"] == "/weights"


def test_a_missing_root_says_where_to_name_it(sotlab, roots):
    sotlab("task=check", "benchmark=dtb70").refused("benchmark.root is not set", roots)


@pytest.mark.parametrize("text", ["vid=/sets/vid", "vid: [a, b]", "vid: a: b"])
def test_a_bad_file_is_named_and_harms_no_command_that_does_not_need_it(roots, text):
    roots.write_text(text)
    assert config("data=vid", "data.root=/typed")["data"]["root"] == "/typed"
    with pytest.raises(SotlabError, match=r"roots\.yaml is not a list of folders"):
        config("data=vid")
