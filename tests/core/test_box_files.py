import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sotlab import SotlabError
from sotlab.core.box_files import format_boxes, read_boxes

rows = st.lists(st.tuples(*[st.integers(1, 2000)] * 4), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("boxes") / "truth.txt"

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_boxes(path)

    return read


@given(rows, st.data())
def test_any_usual_way_of_saving_gives_the_same_boxes(read, rows, data):
    def any_of(*choices):
        return data.draw(st.sampled_from(choices))

    text = any_of("", "\ufeff") + any_of("", "x,y,w,h\n", "Boxes of video 2\n\nX\tY\tW\tH\n")
    for row in rows:
        text += "".join(f"{value}{any_of(',', chr(9), ' ', ', ', ';')}" for value in row[:3])
        text += f"{row[3]}{any_of('', '.0', ' ', ',')}" + any_of(
            "\n", "\r\n", "\r", "\n\n", "\n,,,\n"
        )
    assert read(text).tolist() == [[x - 1, y - 1, w, h] for x, y, w, h in rows]


@given(st.lists(st.tuples(*[st.floats(0, 1e4)] * 4), min_size=1, max_size=5).map(np.array))
def test_written_boxes_read_back(read, boxes):
    assert read(format_boxes(boxes)) == pytest.approx(boxes, abs=1e-11)


@pytest.mark.parametrize(
    "row", ["1,2,3", "1,2,3,4,5", "1,2,x,4", "1,2,inf,4", "1,5;2,5;3,5;4,5", "oops"]
)
def test_a_bad_row_is_named_by_file_and_line(read, row):
    with pytest.raises(SotlabError, match=r"truth\.txt, line 3"):
        read(f"1,2,3,4\n\n{row}\n")


def test_a_damaged_first_row_is_not_taken_for_a_title(read):
    with pytest.raises(SotlabError, match="line 1"):
        read("1,2,3,4x\n1,2,3,4\n")


def test_utf16_is_refused_by_cause(read):
    with pytest.raises(SotlabError, match="Save it as UTF-8"):
        read("1,2,3,4\n", "utf-16")
