"""What a header says about the columns of a file of boxes."""

import re
from typing import NamedTuple

import numpy as np

from sotlab.core.boxes import Floats

_ROLES = {
    "left": "x|x?left|leftx|x[01]|xmin|minx|xtl|tlx|(top|upper)leftx|x(top|upper)left",
    "top": "y|y?top|topy|y[01]|ymin|miny|ytl|tly|(top|upper)lefty|y(top|upper)left",
    "right": "x?right|rightx|x2|xmax|maxx|xbr|brx|(bottom|lower)rightx|x(bottom|lower)right",
    "bottom": "y?bottom|bottomy|y2|ymax|maxy|ybr|bry|(bottom|lower)righty|y(bottom|lower)right",
    "centre x": "cx|xc|xcent(er|re)|cent(er|re)x",
    "centre y": "cy|yc|ycent(er|re)|cent(er|re)y",
    "width": "w|width",
    "height": "h|height",
    "frame": "frame(id|no|number|num|index|idx)?|index|unnamed0|",
    "rotated": "x3|y3|angle|theta|rotation",
}
_AXES = (("left", "right", "centre x", "width"), ("top", "bottom", "centre y", "height"))
# From two columns to the near side and the size.
_FORMS = {(0, 3): ((1, 0), (0, 1)), (0, 1): ((1, 0), (-1, 1)), (2, 3): ((1, -0.5), (0, 1))}
_DECORATION = re.compile(r"^\W*(b?box|bb|gt|rect)(?=.)|(?<=\w)\W+(px|pixels?)\W*$|_px$|[\W_]")
# The names that pandas, R, MATLAB and spreadsheets give to columns that have none.
_UNNAMED = re.compile(r"(v|x|var|col|column|field)?(\d)")


class Columns(NamedTuple):
    width: int = 4
    """The number of cells in a row."""
    places: tuple[int, ...] = (0, 1, 2, 3)
    """Where the box's four numbers are in a row."""
    to_box: Floats | None = None
    """(4, 4): converts those numbers, unless they are x, y, w, h already."""
    frame: int | None = None
    """Where the frame's number is, if a column has it."""


def role_of(name: str) -> str | None:
    word = _DECORATION.sub("", name.casefold())
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, word)), None)


def columns_named(names: list[str]) -> Columns | None:
    """Return None unless the names describe one upright box."""
    words = [_DECORATION.sub("", name.casefold()) for name in names]
    roles = list(map(role_of, names))
    frame = max((at for at, role in enumerate(roles) if role == "frame"), default=None)
    if is_unnamed(names):
        return Columns(len(names), tuple(range(len(names) - 4, len(names))), frame=frame)
    if {"x0", "y0", "x1", "y1"} <= set(words):
        roles[words.index("x1")], roles[words.index("y1")] = "right", "bottom"
    if "rotated" in roles or any(roles.count(role) > 1 for axis in _AXES for role in axis):
        return None
    places, to_box = [0] * 4, np.zeros((4, 4))
    for at, axis in enumerate(_AXES):
        pair = next((pair for pair in _FORMS if all(axis[one] in roles for one in pair)), None)
        if pair is None:
            return None
        places[at::2] = (roles.index(axis[one]) for one in pair)
        to_box[at::2, at::2] = _FORMS[pair]
    return Columns(
        len(names), tuple(places), None if (to_box == np.eye(4)).all() else to_box, frame
    )


def is_unnamed(names: list[str]) -> bool:
    """Tell a header such as 0,1,2,3 or V1,V2,V3,V4, which may follow an index column."""
    matches = [_UNNAMED.fullmatch(name.casefold().replace(" ", "")) for name in names[-4:]]
    numbers = "".join(match[2] for match in matches if match)
    is_header = numbers == "0123" or (numbers == "1234" and not names[-1].isdigit())
    return is_header and list(map(role_of, names[:-4])) in ([], ["frame"])
