"""Reads an offline W&B run back."""

import json
import struct

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, HEADER, WHOLE, LAST = 32768, 7, 1, 4


def wandb_records(folder):
    """Of an offline run, and then of each resumption."""
    for file in sorted(folder.glob("wandb/offline-run-*/*.wandb")):
        yield from records_in(file)


def records_in(file):
    """The file is a LevelDB log: blocks of chunks with headers."""
    content, position, message = file.read_bytes(), HEADER, b""
    while position + HEADER <= len(content):
        if (rest := -position % BLOCK) < HEADER:
            position += rest
        _, length, kind = struct.unpack_from("<IHB", content, position)
        position += HEADER + length
        message += content[position - length : position]
        if kind in (WHOLE, LAST):
            yield Record.FromString(message)
            message = b""


def of_kind(folder, kind):
    return [getattr(record, kind) for record in wandb_records(folder) if record.HasField(kind)]


def values(items):
    return {item.key or item.nested_key[0]: json.loads(item.value_json) for item in items}


def history(folder):
    return [values(row.item) for row in of_kind(folder, "history")]


def summary(folder):
    return values(item for one in of_kind(folder, "summary") for item in one.update)
