"""An evaluation goes on in its folder only if all that decides its boxes is the same."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sotlab.core.digests import file_digest, source_digest
from sotlab.core.errors import SotlabError, require
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.parts import Part, Settings
from sotlab.tasks.record import read_record


def identity_of(parts: Iterable[Part], others: Mapping[str, object]) -> Settings:
    """By the names that a message uses. Weights, data and code count by content, not by place."""
    identity: Settings = dict(others)
    for part in parts:
        identity[part.group] = part.name
        identity[f"the code of the {part.group}"] = (file := part.source) and source_digest(file)
        for key, value in (part.components | part.settings).items():
            identity[f"{part.group}.{key}"] = value
            # A plug-in may load weights of its own.
            if isinstance(value, str) and _is_file(value):
                identity[f"the file in {part.group}.{key}"] = file_digest(Path(value).expanduser())
    # As it will be read back.
    stored: Settings = json.loads(json.dumps(identity, default=str))
    return stored


def earlier_identity(folder: Path) -> Settings | None:
    """That of the evaluation in the folder; None if it is free. Any other run is refused."""
    record = folder / "run.json"
    identity = read_record(folder).get("identity") if record.is_file() else None
    if identity is None:
        refuse_used_folder(folder)
    return identity


def require_same(folder: Path, earlier: Settings, present: Settings) -> None:
    def difference(key: str) -> str:
        before, now = earlier.get(key), present.get(key)
        return key if key.startswith("the ") else f"{key} ({before}, now {now})"

    changed = [key for key in earlier | present if earlier.get(key) != present.get(key)]
    require(
        not changed,
        f"{folder} holds an evaluation that differs in {'; '.join(map(difference, changed))}. "
        "Its boxes are neither reused nor overwritten. Choose another output_dir.",
    )


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise SotlabError(f"Another run is writing to {folder}. Wait for it to end.") from error
    try:
        yield
    finally:
        lock.release()


def _is_file(text: str) -> bool:
    try:
        return Path(text).expanduser().is_file()
    except (OSError, RuntimeError):  # Text that is too long for a path, or starts with a tilde.
        return False
