"""The code and packages that a run used."""

import json
import platform
import re
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path


def software() -> dict[str, object]:
    packages = dict(map(_name_and_version, metadata.distributions()))
    return {
        "code": _commit(),
        "python": platform.python_version(),
        "packages": dict(sorted(packages.items())),
    }


def _name_and_version(package: metadata.Distribution) -> tuple[str, str]:
    """Read the headers alone, since parsing every package's whole README takes long."""
    text = package.read_text("METADATA") or package.read_text("PKG-INFO") or ""
    headers = dict(re.findall(r"^(Name|Version): (.+)", text.partition("\n\n")[0], re.MULTILINE))
    return headers.get("Name", ""), headers.get("Version", "")


def _commit() -> str | None:
    """Return the commit of sotlab's checkout, or the one that it was installed from."""
    checkout = Path(__file__).parents[3]
    if (checkout / ".git").exists():
        command = ["git", "describe", "--always", "--abbrev=40", "--dirty"]
        with suppress(OSError, subprocess.CalledProcessError):
            return subprocess.check_output(
                command, cwd=checkout, text=True, stderr=subprocess.DEVNULL
            ).strip()
    origin = json.loads(metadata.distribution("sotlab").read_text("direct_url.json") or "{}")
    commit: str | None = origin.get("vcs_info", {}).get("commit_id")
    return commit
