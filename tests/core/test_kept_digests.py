import ast
import os

import pytest

from sotlab.core.code_digests import code_digest


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "kept_helper.py").write_text("RATE = 1\n")
    (path := tmp_path / "kept_plug_in.py").write_text("import kept_helper\nSIZE = 1\n")
    return path


def test_a_second_digest_parses_nothing(module, monkeypatch):
    first = code_digest(module.stem)
    with monkeypatch.context() as patch:
        patch.setattr(ast, "parse", None)
        assert code_digest(module.stem) == first


@pytest.mark.parametrize("name", ["kept_plug_in.py", "kept_helper.py"])
def test_an_edit_counts_though_it_keeps_the_size_and_the_time(module, name):
    first, before = code_digest(module.stem), (path := module.with_name(name)).stat()
    path.write_text(path.read_text().replace("= 1", "= 2"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert code_digest(module.stem) != first


def test_an_entry_that_was_cut_off_is_made_again(module):
    first = code_digest(module.stem)
    (entry,) = module.parent.glob("__pycache__/kept_plug_in.*.digest")
    entry.write_text(entry.read_text().partition("kept_helper")[0] + "kept_h")
    assert code_digest(module.stem) == first
