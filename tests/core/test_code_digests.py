import sys
from importlib import import_module, invalidate_caches

import pytest

from sotlab.core.code_digests import code_digest, trace_code


@pytest.fixture
def digest_of(tmp_path, monkeypatch):
    """Write these modules, and digest `entry` as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def digest(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        invalidate_caches()
        before = set(sys.modules)
        import_module("entry")
        found = code_digest("entry")
        for name in set(sys.modules) - before:
            del sys.modules[name]
        return found

    return digest


@pytest.mark.parametrize(
    ("entry", "helper"),
    [
        ("import aid", "aid.py"),
        ("from kit.inner.aid import STEP", "kit/inner/aid.py"),
        ("from kit import aid", "kit/aid.py"),
        ("import kit.relay", "kit/aid.py"),
        ("import kit.relay", "kit/__init__.py"),
        ("def late():\n    from kit.aid import STEP", "kit/aid.py"),
    ],
)
def test_a_change_to_anything_imported_is_noticed_and_a_comment_is_not(digest_of, entry, helper):
    files = {"entry.py": entry, "kit/relay.py": "from . import aid", "kit/aid.py": ""}
    first = digest_of({**files, helper: "STEP = 1"})
    assert digest_of({helper: '"""Words."""\n\n# More words.\nSTEP = (1)\n'}) == first
    assert digest_of({"unrelated.py": "STEP = 2"}) == first
    assert digest_of({helper: "STEP = 2"}) != first


def test_the_default_tracker_depends_on_hog_and_numpy_but_not_on_reports():
    sources, versions = trace_code("sotlab.methods.ensemble.tracker")
    assert "sotlab.methods.correlation.hog" in sources
    assert not any(name.startswith("sotlab.report") for name in sources)
    assert versions["numpy"] == import_module("numpy").__version__
