import errno
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from sotlab.report.blocks import Section, Table
from sotlab.report.contact_sheet import write_contact_sheet
from sotlab.report.figure_files import save_figure
from sotlab.report.page import write_page
from sotlab.report.style import house_style
from sotlab.report.tiles import draw_picture
from tests.support import smooth_noise, write_sequence
from tests.videos import file_size_limit

FULL = Path("/dev/full")


def long_plot():
    """Its PDF is far larger than its PNG."""
    figure = Figure((1, 1))
    figure.add_subplot().plot(np.random.default_rng(0).random(5000), ".")
    return figure


def write_everything(folder):
    save_figure(folder, long_plot(), "plot")
    save_figure(folder, draw_picture(smooth_noise()), "photo")
    write_page(folder, "Title", [], [Section("Scores", [Table("table", "", ["A"], [["1"]])])])
    video = write_sequence(folder / "video", [smooth_noise()], [(9, 9, 20, 20)])
    write_contact_sheet(folder / "sheet.png", [video])


@pytest.mark.skipif(not FULL.exists(), reason="It needs a device that is always full.")
@pytest.mark.parametrize(
    "name",
    [
        *("plot.png", "plot.pdf", "photo.png", "photo.pdf", "report.html", "sheet.png"),
        *(f"report/tables/table.{suffix}" for suffix in ("csv", "md", "tex")),
    ],
)
def test_a_full_disk_is_reported_with_the_files_name(tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(f".{path.name}.part").symlink_to(FULL)
    with pytest.raises(OSError, match=path.name) as raised:
        write_everything(tmp_path)
    assert (raised.value.errno, raised.value.filename) == (errno.ENOSPC, str(path))
    assert not path.exists()


@pytest.mark.parametrize("share", [0.25, 0.55, 0.65, 0.75, 0.85, 0.95])
def test_so_is_space_that_runs_out_in_the_middle_of_a_pdf(tmp_path, share):
    """How Matplotlib fails depends on how far it has got."""
    with house_style():
        save_figure(tmp_path, long_plot(), "whole")
        size = int(share * (tmp_path / "whole.pdf").stat().st_size)
        with pytest.raises(OSError, match=r"cut\.pdf") as raised, file_size_limit(size):
            save_figure(tmp_path, long_plot(), "cut")
    assert raised.value.errno == errno.EFBIG
