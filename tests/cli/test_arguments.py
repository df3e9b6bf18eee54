import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st

from sotlab.cli.quoting import quote_values


def parse(*arguments):
    return OverridesParser.create().parse_override(quote_values(list(arguments))[-1])


@given(st.text("a1.e/ =,:()[]{}*?\\'\"数é#", min_size=1).filter(lambda text: text[0] not in "'\""))
def test_any_path_arrives_as_typed(path):
    assert parse(f"data.root={path}").value() == path


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("checkpoint=null", None),
        ("checkpoint='a b'", "a b"),
        ("output_dir=runs/${seed}", "runs/${seed}"),
        ("benchmark.targets=[A,B]", ["A", "B"]),
        ("benchmark.targets=[1_1, 007,car1_1,1e3]", ["1_1", "007", "car1_1", "1e3"]),
        ("wandb.name=try (2)", "try (2)"),
        ("optimizer.lr=1e-3", 0.001),
        ("name=<b>=1+1", "<b>=1+1"),
        ("name=007", "007"),
        ("runs=one", ["one"]),
        ("runs=[a b, 'c' ,OTB [v1],epoch=3,]", ["a b", "c", "OTB [v1]", "epoch=3"]),
    ],
)
def test_hydras_own_syntax_keeps_its_meaning(argument, value):
    assert parse(argument).value() == value


@pytest.mark.parametrize(
    "key", ["paper.contenders.method.train", "+paper.contenders.new.evaluate", "+speed.others.new"]
)
@pytest.mark.parametrize(
    ("typed", "settings"),
    [
        ("[experiment=a]", ["experiment=a"]),
        ("[loss=b, +model.sizes=[1,2],]", ["loss=b", "+model.sizes=[1,2]"]),
        ("['a=1,2',\"b=3\",c='4,5']", ["a=1,2", "b=3", "c='4,5'"]),
        ("[data.root=a (1)]", ["data.root='a (1)'"]),
        ("[]", []),
        ("null", None),
    ],
)
def test_a_list_of_settings_arrives_as_a_list(key, typed, settings):
    assert parse(f"{key}={typed}").value() == settings


def test_commas_sweep_paths_in_a_multirun():
    choices = parse("-m", "checkpoint=epoch=1.ckpt,epoch=2.ckpt").value().list
    assert [choice.text for choice in choices] == ["epoch=1.ckpt", "epoch=2.ckpt"]


def test_a_comma_stays_in_the_name_of_a_run_that_exists(tmp_path):
    (tmp_path / "loss=a,seed=0").mkdir()
    runs = [f"{tmp_path}/loss=a,seed=0", "other"]
    assert parse(f"runs=[{','.join(runs)}]").value() == runs
