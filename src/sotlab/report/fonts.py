"""The fonts of figures."""

from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager

from sotlab.core.cache import ensure_folder
from sotlab.core.digests import file_digest

_WHOLE, _SMALL = "DejaVu Sans", "Report Sans"
# Matplotlib's own font has no Chinese, Japanese or Korean.
_WIDER = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC")
_USUAL_CHARACTERS = [*range(0x20, 0x7F), *map(ord, "\N{MINUS SIGN}\N{HORIZONTAL ELLIPSIS}")]
_FILE = "small.ttf"
_FAMILY_NAME, _STYLE_NAME, _POSTSCRIPT_NAME = 1, 2, 6


def font_families() -> list[str]:
    """List the fonts in the order in which each character is looked for."""
    _add_small_font()
    installed = set(font_manager.get_font_names())
    return [_SMALL, _WHOLE, *(font for font in _WIDER if font in installed)]


@cache
def _add_small_font() -> None:
    """Register the usual characters as a font of their own, which Matplotlib's cache keeps.

    Each PDF embeds a subset of its fonts. Cutting one from the whole font takes longer than all the
    drawing.
    """
    version = f"{matplotlib.__version__}-{file_digest(Path(__file__))[:8]}"
    ensure_folder(folder := Path(matplotlib.get_cachedir(), f"sotlab-{version}"), _write_small_font)
    font_manager.fontManager.addfont(folder / _FILE)


def _write_small_font(folder: Path) -> None:
    from fontTools import subset

    names = [_FAMILY_NAME, _STYLE_NAME, _POSTSCRIPT_NAME]
    options = subset.Options(name_IDs=names, legacy_kern=True, recommended_glyphs=True)
    options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "FFTM"]
    whole = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
    with subset.load_font(str(whole), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(unicodes=_USUAL_CHARACTERS)
        subsetter.subset(font)
        renamed = {_FAMILY_NAME: _SMALL, _POSTSCRIPT_NAME: _SMALL.replace(" ", "")}
        for record in font["name"].names:
            record.string = renamed.get(record.nameID, record.string)
        font.save(folder / _FILE)
