"""Reads which columns of a file hold the box, from its header."""

import re
from typing import NamedTuple

import numpy as np

from sotlab.core.boxes import Floats

_ROLES = {
    "left": "x|x?left|leftx|x[01]|xtl|tlx|(top|upper)leftx|x(top|upper)left|"
    "(x|col)(min|start|pos)|(min|start|pos)(x|col)",
    "top": "y|y?top|topy|y[01]|ytl|tly|(top|upper)lefty|y(top|upper)left|"
    "(y|row)(min|start|pos)|(min|start|pos)(y|row)",
    "right": "x?right|rightx|x2|xbr|brx|(bottom|lower)rightx|x(bottom|lower)right|"
    "(x|col)(max|end)|(max|end)(x|col)",
    "bottom": "y?bottom|bottomy|y2|ybr|bry|(bottom|lower)righty|y(bottom|lower)right|"
    "(y|row)(max|end)|(max|end)(y|row)",
    "centre x": "cx|xc|xcent(er|re)|cent(er|re)x",
    "centre y": "cy|yc|ycent(er|re)|cent(er|re)y",
    "width": "w|width",
    "height": "h|height",
    "frame": "frame(id|no|number|num|index|idx)?",
    "file": "(file|image|img|frame)(name|path|file)?|path",
    "index": "index|unnamed0|",
    "rotated": "x3|y3|angle|theta|rotation",
}
# Some names have a meaning only beside another. ImageJ's X and Y beside BX are the centroid.
_ROLES_BESIDE = {
    "x0": {"x1": "right", "y1": "bottom"},
    "bx": {"bx": "left", "by": "top", "x": "centre x", "y": "centre y"},
    "l": {"l": "left", "t": "top", "r": "right", "b": "bottom"},
}
_SHORTHANDS = {
    **dict.fromkeys(("xyxy", "x1y1x2y2", "ltrb"), "x1 y1 x2 y2"),
    **dict.fromkeys(("cxcywh", "xcycwh"), "cx cy w h"),
    "yxyx": "y1 x1 y2 x2",
    "tlbr": "x y x y",  # Toolkits disagree on its order, so it is refused.
}
_ROW_NAMES = ("frame", "file", "index")
_AXES = (("left", "right", "centre x", "width"), ("top", "bottom", "centre y", "height"))
# From two columns to the near side and the size. A size beside two corners may be the image's.
_FORMS = {(0, 1): ((1, 0), (-1, 1)), (0, 3): ((1, 0), (0, 1)), (2, 3): ((1, -0.5), (0, 1))}
_DECORATION = re.compile(r"^\W*(b?box|bb|gt|rect)(?=.)|(?<=\w)\W+(in )?(px|pixels?)\W*$|_px$|[\W_]")
# The names that pandas, R, MATLAB and spreadsheets give to columns that have none.
_UNNAMED = re.compile(r"(v|x|var|col|column|field)?(\d)")


class Columns(NamedTuple):
    width: int = 4
    """The number of cells in a row."""
    places: tuple[int, ...] = (0, 1, 2, 3)
    """The positions of the box's four numbers in a row."""
    to_box: Floats | None = None
    """The (4, 4) matrix that converts those numbers, unless they are x, y, w, h already."""
    frame: int | None = None
    """The position of the frame's number, its image's name or the table's index, if any."""
    is_index: bool = False


def box_words(sentence: str) -> list[str]:
    """List the words that may name a box's columns, with shorthands such as xyxy spelt out."""
    words = " ".join(_SHORTHANDS.get(one, one) for one in map(_word, re.findall(r"\w+", sentence)))
    roles = zip(words.split(), _roles(words.split()), strict=True)
    known = [word for word, role in roles if role not in (None, *_ROW_NAMES)]
    # Beside four other names, "top-left" only says where x and y are.
    return [word for word in known if word not in ("top", "left")] if len(known) > 5 else known


def columns_named(names: list[str]) -> Columns | None:
    """Find the box among columns of these names. Return None unless they give one upright box."""
    roles = _roles(names)
    frame = next((roles.index(one) for one in _ROW_NAMES if one in roles), None)
    columns = Columns(len(names), frame=frame, is_index=not {"frame", "file"} & set(roles))
    if is_unnamed(names):
        return columns._replace(places=tuple(range(len(names) - 4, len(names))))
    if "rotated" in roles or any(roles.count(role) > 1 for axis in _AXES for role in axis):
        return None
    places, to_box = [0] * 4, np.zeros((4, 4))
    for at, axis in enumerate(_AXES):
        pair = next((pair for pair in _FORMS if all(axis[one] in roles for one in pair)), None)
        if pair is None:
            return None
        places[at::2] = (roles.index(axis[one]) for one in pair)
        to_box[at::2, at::2] = _FORMS[pair]
    is_usual = (to_box == np.eye(4)).all()
    return columns._replace(places=tuple(places), to_box=None if is_usual else to_box)


def is_unnamed(names: list[str]) -> bool:
    """Tell a header such as 0,1,2,3 or V1,V2,V3,V4, which may follow an index column."""
    matches = [_UNNAMED.fullmatch(name.casefold().replace(" ", "")) for name in names[-4:]]
    numbers = "".join(match[2] for match in matches if match)
    is_header = numbers == "0123" or (numbers == "1234" and not names[-1].isdigit())
    return is_header and _roles(names[:-4]) in ([], ["frame"], ["index"])


def _word(name: str) -> str:
    return _DECORATION.sub("", name.casefold())


def _roles(names: list[str]) -> list[str | None]:
    words = list(map(_word, names))
    given = {name: role for one in words for name, role in _ROLES_BESIDE.get(one, {}).items()}
    found = ((role for role in _ROLES if re.fullmatch(_ROLES[role], word)) for word in words)
    return [given.get(word) or next(roles, None) for word, roles in zip(words, found, strict=True)]
