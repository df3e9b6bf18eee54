import os

import pytest

from sotlab import SotlabError
from sotlab.datasets import index, vid
from sotlab.datasets.integrity import fingerprint
from tests.support import write_small_vid


@pytest.fixture
def read(tmp_path):
    write_small_vid(tmp_path / "vid")
    return lambda: vid.read_vid(tmp_path / "vid", str(tmp_path / "cache"))


def test_the_second_reading_opens_no_annotation(read, monkeypatch, capsys):
    monkeypatch.setattr(index, "_MANY_VIDEOS", 1)
    first = read()
    assert "Indexing " in capsys.readouterr().err
    monkeypatch.setattr(vid, "_read_objects", None)
    second = read()
    assert fingerprint(second.train) == fingerprint(first.train) != fingerprint(second.val)
    assert fingerprint(second.val) == fingerprint(first.val)


def test_an_edit_is_seen_even_with_the_old_size_and_date(read, tmp_path):
    assert read().train[0].boxes[1, 0] == 10
    path = tmp_path / "vid/Annotations/VID/train/a/000001.xml"
    before = path.stat()
    path.write_text(path.read_text().replace("<xmin>10", "<xmin>12"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert read().train[0].boxes[1, 0] == 12


def test_a_frame_that_has_gone_is_missed(read, tmp_path):
    read()
    (tmp_path / "vid/Data/VID/train/a/000001.JPEG").unlink()
    with pytest.raises(SotlabError, match="has no frame"):
        read()


def test_a_damaged_index_is_made_again(read, tmp_path):
    expected = fingerprint(read().train)
    files = list(tmp_path.glob("cache/index/*.npz"))
    for file in files:
        file.write_bytes(file.read_bytes()[:100])
    assert (len(files), fingerprint(read().train)) == (2, expected)


def test_a_cache_that_cannot_be_written_is_done_without(read, tmp_path):
    (tmp_path / "cache").touch()
    assert len(read().train) == 2
