from typing import Any

import pytest
from hydra.utils import get_object
from pydantic import TypeAdapter

from sotlab.config.component import parameters_of
from sotlab.config.options import BUILT_IN, method_groups, read_built_in
from sotlab.config.source_types import parameters_in_source

TARGETS = {
    target
    for group in (*method_groups(), "runtime", "task")
    for file in BUILT_IN.glob(f"{group}/*.yaml")
    if (target := read_built_in(group, file.stem)[group].get("_target_", "")).startswith("sotlab.")
    if "sam2" not in target
}


@pytest.mark.parametrize("path", sorted(TARGETS))
def test_the_source_tells_what_the_import_does(path):
    target, read = get_object(path), parameters_in_source(path)
    real = parameters_of(target)
    assert read.keys() - {"self"} == real.keys()
    for name, kind in read.items():
        if kind is not Any:
            assert (
                TypeAdapter(kind).json_schema() == TypeAdapter(real[name].annotation).json_schema()
            )


def test_a_plug_in_is_left_to_its_import():
    assert parameters_in_source("tests.spies.Still") is None
    assert parameters_in_source("sotlab.no.such.Thing") is None
