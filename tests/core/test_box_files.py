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

    def read(text, encoding="utf-8", **options):
        path.write_bytes(text.encode(encoding))
        return read_boxes(path, **options)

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
    assert read(text, frames=range(len(rows))).tolist() == [
        [x - 1, y - 1, w, h] for x, y, w, h in rows
    ]


@given(st.lists(st.tuples(*[st.floats(2, 1e4)] * 4), min_size=1, max_size=5).map(np.array))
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


@pytest.mark.parametrize(
    "text",
    [
        "x1,y1,x2,y2\n10,20,40,60",
        "x0 y0 x1 y1\n10 20 40 60",
        "top,left,height,width\n20,10,40,30",
        "XMin;XMax;YMin;YMax\r\n10;40;20;60",
        '"cx","cy","w","h"\n25,40,30,40',
        "Center X (px)\tCenter Y (px)\tWidth (px)\tHeight (px)\n25\t40\t30\t40",
        "bbox_left,bbox_top,bbox_right,bbox_bottom\n10,20,40,60",
        "# x1,y1,x2,y2\n1.0e+01,2.0e+01,4.0e+01,6.0e+01",
        "# Format: x1 y1 x2 y2\n10,20,40,60",
        "Run 2,,,\n,,,\nx1,y1,x2,y2\npx,px,px,px\n10,20,40,60",
        "sep=;\nx;y;w;h\n10,0;20,0;30,0;40,0",
        ",x,y,w,h\n0,10,20,30,40",
        "0,1,2,3\n10,20,30,40",
        ",0,1,2,3\n0,10,20,30,40",
        '"","V1","V2","V3","V4"\n"1",10,20,30,40',
        "frame,seconds,x,y,w,h,confidence\n0,0.0,10,20,30,40,",
        'file,label,xmin,ymin,xmax,ymax\nframe 1.jpg,"car, red",10,20,40,60',
        "Boxes of the deer\n10 20 30 40",
        "filename,width,height,class,xmin,ymin,xmax,ymax\n1.jpg,640,480,car,10,20,40,60",
        " ,X,Y,BX,BY,Width,Height\n1,25,40,10,20,30,40",
        "l t r b\n10 20 40 60",
        "t,x,y,w,h,r,g,b\n0.5,10,20,30,40,255,0,0",
        "startX,startY,endX,endY\n10,20,40,60",
        "min_row,min_col,max_row,max_col\n20,10,60,40",
        "pos_x,pos_y,width,height\n10,20,30,40",
        "# xyxy\n10,20,40,60",
        'bbox_xyxy\n"[10, 20, 40, 60]"',
        "# format: cxcywh\n25,40,30,40",
        "# cx cy w h (centre)\n25,40,30,40",
        "x,y,w,h,centre_error,overlap %\n10,20,30,40,1,99",
        "# Format: x, y, width, height (top-left origin)\n10,20,30,40",
        "# x, y is the top left corner, w, h the size\n10,20,30,40",
        "top left height width\n20 10 40 30",
        "# x y w h, made by KCF\n10 20 30 40",
        "Tracker,KCF,Video,Car\n10,20,30,40",
        '"x" "y" "w" "h"\n"1" 10 20 30 40',
        '"V1" "V2" "V3" "V4"\n"1" 10 20 30 40',
        "    x   y   w   h\n0  10  20  30  40",
    ],
)
def test_a_header_is_followed(read, text):
    assert read(text, origin=0).tolist() == [[10, 20, 30, 40]]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("links,oben,rechts,unten\n10,20,40,60", "line 1: the header 'links,oben"),
        ("links oben rechts unten\n10 20 40 60", "the header 'links oben"),
        ("# x y w h (centre)\n10,20,40,60", "does not say where"),
        ("# box: center x, center y, width, height, in pixels\n10,20,40,60", "does not say where"),
        ("# x y w h (bottom-left origin)\n10,20,40,60", "does not say where"),
        ("# tlbr\n10,20,40,60", "does not say where"),
        ("x%,y%,w%,h%\n10,20,40,60", "in pixels"),
        ("x,y,w,h\n10,20,40,60,0.9", "line 2"),
        ("file,x,y,w,h\n1.jpg,1,1,9,9\n10.jpg,1,1,9,9\n2.jpg,1,1,9,9", "frame 2 follows frame 10"),
        ("x,y,x,y\n10,20,40,60", "does not say where"),
        ("x y w depth\n10 20 40 60", "does not say where"),
        ("cx,cy,w,h,angle\n10,20,40,60,5", "upright box"),
        ("x1,y1,x2,y2,x3,y3,x4,y4\n1,1,9,1,9,9,1,9", "upright box"),
        ("frame,x,y,w,h\n2,1,1,9,9\n1,1,1,9,9", "line 3: frame 1 follows frame 2"),
        ("x;y;w;h\n1,200;20;30;40", "line 2"),
        ("10,20,30,40\n10,,30,40", "line 2"),
        ("0.1,0.2,0.3,0.4\n0.1,0.2,0.3,0.4", "fractions of the frame"),
        ("10,20,30,40\n0.1,0.2,0.3,0.4\n0.9,0.2,1.01,0.4", "fractions of the frame"),
    ],
)
def test_what_is_ambiguous_is_refused_by_name(read, text, phrase):
    with pytest.raises(SotlabError, match=rf"truth\.txt.*{phrase}"):
        read(text)


@pytest.mark.parametrize(
    "row", [",,,", ";;;", "\t\t\t", "NA,NA,NA,NA", '"","","",""', "nan nan nan nan"]
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_row_of_empty_cells_is_a_frame_without_a_box(read, row, place):
    lines = ["1,2,3,4"] * 2
    lines.insert(place, row)
    assert np.isnan(read("\n".join(lines))).all(axis=1).tolist() == [at == place for at in range(3)]


def test_pandas_keeps_the_index_of_a_frame_without_a_box(read):
    boxes = read(",x,y,w,h\n0,1.0,2.0,3.0,4.0\n1,,,,\n2,1.0,2.0,3.0,4.0\n", frames=range(3))
    assert np.isnan(boxes[:, 0]).tolist() == [False, True, False]


def test_a_spreadsheets_last_empty_rows_are_no_frames(read):
    boxes = read("1,2,3,4\n,,,\n1,2,3,4\n,,,\n,,,\n", frames=range(3))
    assert np.isnan(boxes[:, 0]).tolist() == [False, True, False]


@pytest.mark.parametrize("cell", ["{}", "img/{}.jpg"])
def test_a_frame_column_skips_only_what_the_video_skips(read, cell):
    def rows(*numbers):
        return "".join(f"{cell.format(number)},5,5,9,9\n" for number in numbers)

    assert len(read("frame,x,y,w,h\n" + rows(1, 3, 4), frames=[0, 2, 3])) == 3
    assert len(read("frame,x,y,w,h\n" + rows(0, 5, 10), frames=[1, 2, 3])) == 3
    assert len(read(",x,y,w,h\n" + rows(1, 3, 4), frames=[1, 2, 3])) == 3
    with pytest.raises(SotlabError, match="skips other frames than the video does"):
        read("frame,x,y,w,h\n" + rows(1, 3, 4), frames=[1, 2, 3])


def test_marks_for_a_lost_target_are_no_fractions(read):
    assert len(read("10,20,30,40\n" + "1,1,1,1\n" * 5)) == 6


@pytest.mark.parametrize(
    "text",
    [
        "x,y,w,h\n10,#DIV/0!,20,16\n12,11,20,16\n",
        "x;y;w;h\n10;inf;inf;16\n12;11;20;16\n",
        "frame,x,y,w,h\n1,10,?,20,16\n2,12,11,20,16\n",
    ],
)
def test_a_damaged_row_under_a_header_is_not_dropped_as_a_title(tmp_path, text):
    (path := tmp_path / "boxes.csv").write_text(text)
    with pytest.raises(SotlabError, match=r"line 2: .* is not a box"):
        read_boxes(path)
