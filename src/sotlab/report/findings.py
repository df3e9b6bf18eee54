"""Listing what a check of a data set has found, in the terminal and in a file."""

from pathlib import Path

from sotlab.core.files import write_text
from sotlab.core.findings import Findings
from sotlab.core.progress import console

_PRINTED = 50


def write_findings(path: Path, findings: Findings) -> None:
    lines = []
    for kind, found in (("Notice", findings.notices), ("Defect", findings.defects)):
        lines += (messages := [f"{kind}: {message}" for message in dict.fromkeys(found)])
        for message in messages[:_PRINTED]:
            console.print(message)
        if len(messages) > _PRINTED:
            console.print(f"… and {len(messages) - _PRINTED:,} more in {path.name}.")
    write_text(path, "".join(f"{line}\n" for line in lines))
