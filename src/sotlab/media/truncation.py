"""Checks for truncation in a video file's bytes, since FFmpeg takes most cuts for the end.

Each check passes over bytes that it does not know, such as padding, because they prove nothing.
"""

import mmap
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import av
from av.codec.context import Flags, Flags2

Bytes = mmap.mmap

_TS_SYNC = 0x47
# Each layout gives the bytes from packet to packet, and from a sync byte to the packet's end.
_TS_LAYOUTS = ((188, 188), (192, 188), (204, 204))
_START_CODE, _PACK, _PROGRAM_END = b"\0\0\1", b"\xba", b"\xb9"
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MXF_FOOTER = bytes.fromhex("060e2b34020501010d0102010104")
_MATROSKA_SEGMENT = bytes.fromhex("18538067")


def is_truncated(path: Path, kind: str) -> bool:
    """Tell whether the file ends inside a packet, or before its stated size or its trailer.

    `kind` is FFmpeg's name for the format.
    """
    if kind not in _CHECKS or not path.is_file():
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            return _CHECKS[kind](data)
        except IndexError:  # The file ends inside a header.
            return True


def is_partial_hevc(key_frame: bytes, last: bytes) -> bool:
    """Tell whether the last packet of a bare HEVC stream lacks its end.

    The decoder reads on past a cut without a word. Only then do bytes added to the packet change
    the picture. The key frame before it brings the stream's parameters.
    """

    def pictures(filler: bytes) -> list[bytes]:
        decoder = av.CodecContext.create("hevc", "r")
        # The frames that the last one refers to are missing.
        decoder.flags |= Flags.output_corrupt
        decoder.flags2 |= Flags2.show_all
        decoder.thread_count = 1
        packets = [last + filler] if last == key_frame else [key_frame, last + filler]
        frames = []
        for packet in (*map(av.Packet, packets), None):
            with suppress(av.FFmpegError):
                frames += decoder.decode(packet)
        return [frame.to_ndarray(format="rgb24").tobytes() for frame in frames]

    return pictures(b"\x55" * 64) != pictures(b"\xaa" * 64)


def _transport_stream(data: Bytes) -> bool:
    """Tell whether the last packet is cut. Packets have one size, and start with a sync byte."""
    backwards = data[-1024:][::-1]

    def starts(distance: int, step: int) -> bool:
        return set(backwards[distance - 1 :: step]) == {_TS_SYNC}

    return not any(starts(body, step) for step, body in _TS_LAYOUTS) and any(
        starts(distance, step) for step, _ in _TS_LAYOUTS for distance in range(1, step + 1)
    )


def _program_stream(data: Bytes) -> bool:
    """The packets of the last pack state their lengths."""
    if (at := data.rfind(_START_CODE + _PACK)) < 0:
        return False
    is_mpeg2 = data[at + 4] >> 6 == 1
    at += 14 + (data[at + 13] & 7) if is_mpeg2 else 12
    while data[at : at + 3] == _START_CODE and data[at + 3 : at + 4] != _PROGRAM_END:
        at += 6 + (data[at + 4] << 8 | data[at + 5])
    return at > len(data)


def _asf(data: Bytes) -> bool:
    """The header states the file's size, unless it was written for a broadcast."""
    at = data.find(_ASF_PROPERTIES)
    is_broadcast = data[at + 88] & 1
    return not is_broadcast and int.from_bytes(data[at + 40 : at + 48], "little") > len(data)


def _gif(data: Bytes) -> bool:
    """Images and extensions, each a chain of blocks, lead to a trailer of one byte."""

    def palette(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    at = 13 + palette(data[10])
    while data[at] in b"!,":
        at += 2 if data[at] == ord("!") else 11 + palette(data[at + 9])
        while data[at]:
            at += 1 + data[at]
        at += 1
    return False


def _ogg(data: Bytes) -> bool:
    """The last page states its length, and has the flag that ends a stream."""
    at = data.rfind(b"OggS\0")
    body = at + 27 + data[at + 26]
    return body + sum(data[at + 27 : body]) > len(data) or not data[at + 5] & 4


def _matroska(data: Bytes) -> bool:
    """Elements state their sizes. A live recording leaves the outer ones open."""
    at = 0
    while at < len(data) and data[at] >= 0x10:
        is_segment = data[at : at + 4] == _MATROSKA_SEGMENT
        at += 9 - data[at].bit_length()
        width = 9 - data[at].bit_length()
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(data[at : at + width]) & unknown
        at += width + (0 if size == unknown else size)
        if is_segment and 0 < size < unknown:
            break
    return at > len(data)


def _mp4(data: Bytes) -> bool:
    """Boxes state their sizes, and a fragment's index is followed by its data."""
    at, name = 0, b""
    while at + 8 <= len(data):
        size, name = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8]
        if size == 1:
            size = int.from_bytes(data[at + 8 : at + 16])
        if size < 8:
            return False
        at += size
    return name == b"moof" or (at > len(data) and name in (b"mdat", b"moov"))


def _avi(data: Bytes) -> bool:
    """Each part states its size, unless it was written to a pipe."""
    at = 0
    while data[at : at + 4] == b"RIFF" and data[at + 4 : at + 8] != b"\xff" * 4:
        at += 8 + int.from_bytes(data[at + 4 : at + 8], "little")
    return at > len(data)


def _flv(data: Bytes) -> bool:
    """Each tag of sound, video or metadata states its size, which is repeated after it."""
    at = int.from_bytes(data[5:9])
    while at + 4 < len(data) and data[at + 4] in (8, 9, 18):
        at += 4 + 11 + int.from_bytes(data[at + 5 : at + 8])
    return at > len(data)


def _y4m(data: Bytes) -> bool:
    """All frames have one size, so the last must be as long as the one before it."""
    last = data.rfind(b"FRAME\n")
    before = data.rfind(b"FRAME\n", 0, max(last, 0))
    return before > 0 and len(data) - last != last - before


def _jpegs(data: Bytes) -> bool:
    """An end marker follows the last image's start and its scan."""
    return data.rfind(b"\xff\xd9") < max(data.rfind(b"\xff\xd8"), data.rfind(b"\xff\xda"))


_CHECKS: dict[str, Callable[[Bytes], bool]] = {
    "apng": lambda data: data.rfind(b"IEND\xaeB`\x82") < 0,
    "asf": _asf,
    "avi": _avi,
    "flv": _flv,
    "gif": _gif,
    "jpeg_pipe": _jpegs,
    "matroska": _matroska,
    "mjpeg": _jpegs,
    "mov": _mp4,
    "mpeg": _program_stream,
    "mpegts": _transport_stream,
    "mxf": lambda data: data.rfind(_MXF_FOOTER) < 0,
    "ogg": _ogg,
    "yuv4mpegpipe": _y4m,
}
