import pytest

from sotlab.config.component import parameters_of
from sotlab.training.module import loss_terms

SOURCE = """
import torch

class Part:
    def __init__(self, weights: OnlyForTypeCheckers | None = None): ...

def loss(scores: OnlyForTypeCheckers, batch: OnlyForTypeCheckers):
    return torch.tensor(scores + batch)
"""


@pytest.fixture
def plug_in():
    exec(SOURCE, names := {})
    return names


def test_a_plug_in_may_be_annotated_with_types_that_it_never_imports(plug_in):
    assert list(parameters_of(plug_in["Part"])) == ["weights"]
    assert loss_terms(plug_in["loss"], 1, batch=2, other=4) == {"loss": 3}
