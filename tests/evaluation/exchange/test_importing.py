import numpy as np
import pytest
from scipy.io import savemat

from sotlab import SotlabError
from sotlab.datasets.got10k import read_got10k_benchmark
from sotlab.datasets.otb import read_otb
from sotlab.evaluation.exchange.exporting import export
from sotlab.evaluation.exchange.importing import import_results
from sotlab.evaluation.protocols import plan
from tests.support import write_got10k, write_mat, write_rows

BOX, FAR = [30, 31, 20, 16], [130, 31, 20, 16]


@pytest.fixture
def results(tmp_path):
    (tmp_path / "results").mkdir()
    return tmp_path / "results"


@pytest.fixture
def benchmark(tmp_path):
    def write(truth, video="A", file="groundtruth_rect.txt"):
        write_rows(tmp_path / "otb" / video / file, truth)
        return read_otb(tmp_path / "otb")

    return write


def rate(results, benchmark, protocol="ope"):
    return import_results([results], benchmark, protocol).scores()["success_rate_50"]


def test_small_unsigned_integers_in_a_mat_file_do_not_wrap(results, benchmark):
    write_mat(results / "a_X.mat", np.array([BOX, [250, 31, 20, 16]], np.uint8), fps=25.0)
    evaluation = import_results([results], benchmark([BOX, BOX]), "ope")
    assert (evaluation.scores()["centre_error"], evaluation.fps) == (110, 25)


def test_only_rows_that_cannot_matter_may_be_missing(results, benchmark):
    write_rows(results / "A.txt", [BOX] * 3)
    assert rate(results, benchmark([BOX] * 3 + [[0] * 4])) == 0.75
    for frames in (2, 4):
        with pytest.raises(SotlabError, match=rf"A\.txt has 3 rows, .* has {frames} frames"):
            rate(results, benchmark([BOX] * frames))


@pytest.mark.parametrize("lead", [0, 5])
def test_tiger1_may_start_at_its_first_image_or_its_sixth(results, benchmark, lead):
    write_rows(results / "tiger1.txt", [FAR] * lead + [BOX] * 348 + [FAR])
    assert rate(results, benchmark([BOX] * 354, "Tiger1")) == 348 / 349


def test_tre_runs_are_matched_by_length_and_the_first_is_ope(results, benchmark):
    otb = benchmark([BOX] * 57)
    runs = [[BOX] * len(run.sequence) for run in plan(otb, "tre")]
    runs[0] = [BOX] + [FAR] * 56
    write_mat(results / "A.mat", *reversed(runs))
    assert rate(results, otb, "tre") == pytest.approx(1 - 56 / sum(map(len, runs)))
    write_mat(results / "A.mat", *runs)
    assert rate(results, otb, "ope") == 1 / 57


def test_runs_of_another_protocol_are_never_pooled(results, benchmark):
    for number in range(12):
        write_rows(results / f"A/A_{number + 1}.txt", [BOX] * 30)
    with pytest.raises(SotlabError, match=r"12 runs, and OPE has 1\. Add benchmark\.protocol=sre"):
        rate(results, benchmark([BOX] * 30))
    assert rate(results, benchmark([BOX] * 30), "sre") == 1


def test_got10k_pools_repetitions_and_videos_by_frame(results, tmp_path):
    near, half = (10, 10, 20, 16), (10, 10, 12, 16)
    write_got10k(tmp_path, "val/a", [near] * 2)
    write_got10k(tmp_path, "val/b", [near] * 5, cover=[8, 8, 8, 8, 0])
    write_rows(results / "a/a_001.txt", [near, near])
    write_rows(results / "a/a_002.txt", [near, (40, 10, 9, 9)])
    write_rows(results / "a/a_time.txt", [[0.1, 0.1]] * 2)
    write_rows(results / "b/b_001.txt", [half] * 5)
    scores = import_results([results], read_got10k_benchmark(tmp_path), "ope").scores()
    expected = {"ao": (1 + 0 + 3 * 0.6) / 5, "sr_50": 4 / 5, "sr_75": 1 / 5}
    assert {key: scores[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: path.write_bytes(b"MATLAB 5.0"), "damaged"),
        (lambda path: path.write_bytes(b"MATLAB 7.3".ljust(124) + b"\0\2IM"), "-v7"),
        (lambda path: savemat(path, {"boxes": [BOX]}), "lacks the toolkit's variable"),
        (lambda path: write_mat(path, [[1] * 6] * 2, type="ivtAff"), "type ivtAff"),
        (lambda path: write_mat(path, [[1] * 8] * 2), "one x, y, w, h row"),
        (lambda path: write_mat(path, [[30, 31, 50, 47]] * 2), "x1, y1, x2, y2"),
        (lambda path: write_mat(path, [[40, 39, 20, 16]] * 2), "centre x, centre y"),
    ],
)
def test_a_file_that_would_be_misread_is_refused_by_name(results, benchmark, write, message):
    write(results / "A.mat")
    with pytest.raises(SotlabError, match=rf"A\.mat.*{message}"):
        rate(results, benchmark([BOX] * 2))


def test_the_export_has_the_got10k_packages_names_and_lengths(results, benchmark, tmp_path):
    for video, suffix, rows in (("Jogging", ".2", 307), ("Human4", ".2", 667), ("Tiger1", "", 349)):
        otb = benchmark([BOX] * rows, video, f"groundtruth_rect{suffix}.txt")
        write_rows(results / f"{video}{suffix}.txt", [BOX] * (rows - 2) + [FAR, ["nan"] * 4])
    export(tmp_path, import_results([results], otb, "ope"))
    files = {file.name: np.loadtxt(file, delimiter=",") for file in tmp_path.glob("got10k/*")}
    lengths = {name: len(boxes) for name, boxes in files.items()}
    assert lengths == {"Jogging.2.txt": 307, "Human4.txt": 667, "Tiger1.txt": 354}
    assert files["Tiger1.txt"][[0, -3, -2, -1]].tolist() == [BOX, BOX, FAR, FAR]


ROWS = [[100, 100, 40, 40], [102, 100, 40, 40], [104, 100, 40, 40]]


@pytest.mark.parametrize("first", [[100, 100, 140, 140], [120, 120, 40, 40]])
def test_a_first_row_in_another_form_does_not_matter(results, benchmark, first):
    write_rows(results / "A.txt", [first, *ROWS[1:]])
    assert import_results([results], benchmark(ROWS), "ope").scores()["success_auc"] == 20 / 21


def test_a_first_box_half_a_box_off_does_not_condemn_a_later_drift(results, benchmark):
    true, off = ROWS[0], [120, 120, 40, 40]
    write_rows(results / "A.txt", [off] + [true] * 5 + [off] * 14)
    assert rate(results, benchmark([true] * 20)) == 6 / 20


def test_a_result_that_skips_a_frame_is_refused(results, benchmark):
    write_rows(results / "A.txt", [["frame", *"xywh"], *([frame, *BOX] for frame in (1, 3, 4))])
    with pytest.raises(SotlabError, match="skips other frames"):
        rate(results, benchmark([BOX] * 3))


@pytest.mark.parametrize(
    ("later", "message"),
    [
        ([[102, 100, 142, 140], [105, 101, 144, 140]], "x1, y1, x2, y2"),
        ([[122, 120, 40, 40], [125, 121, 40, 40]], "centre x"),
        ([[0.1, 0.1, 0.04, 0.04]] * 2, "fractions of the frame"),
    ],
)
@pytest.mark.parametrize(("file", "write"), [("A.txt", write_rows), ("A.mat", write_mat)])
def test_the_later_rows_tell_the_form(results, benchmark, later, message, file, write):
    write(results / file, [ROWS[0], *later])
    with pytest.raises(SotlabError, match=message):
        rate(results, benchmark(ROWS))
