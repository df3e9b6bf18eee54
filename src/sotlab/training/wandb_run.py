"""Starting and ending a W&B run, so that an outage costs the experiment nothing."""

import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sotlab.core.digests import text_digest
from sotlab.core.errors import SotlabError
from sotlab.core.files import read_json, write_json
from sotlab.core.progress import console
from sotlab.core.run_files import WANDB, WANDB_SUMMARY
from sotlab.core.settings import Settings, flatten

if TYPE_CHECKING:
    from wandb import Run

_LONGEST_NAME = 128
_SECONDS_TO_START, _SECONDS_TO_FINISH, _SECONDS_FOR_ARTIFACTS = 20, 60, 900
# Any other failure may pass by itself.
_REFUSED = re.compile(r"HTTP (status )?40[0134]\b")


def import_wandb() -> Any:
    # W&B reports its own use to its makers even when offline, unless told before its import.
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    return wandb


def mode_of(setting: str | None) -> str:
    started_by_agent = "WANDB_SWEEP_ID" in os.environ
    return setting or os.environ.get("WANDB_MODE", "online" if started_by_agent else "offline")


def short_name(name: str) -> str:
    """Fit a name to the server's limit. Different names stay different."""
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    tail = f"-{text_digest([name])[:6]}"
    return name.encode()[: _LONGEST_NAME - len(tail)].decode(errors="ignore") + tail


class WandbRun:
    """One attempt at a W&B run. Whatever does not reach the server stays in `folder`."""

    def __init__(self, folder: Path, mode: str, config: Settings, options: Settings) -> None:
        """`options` are arguments of `wandb.init`."""
        self.folder, self._config, self._options = folder, config, options
        self._patience = _SECONDS_TO_FINISH
        if config.get("wandb", {}).get("artifacts"):
            self._patience = _SECONDS_FOR_ARTIFACTS
        self._start(mode)

    def finish(self, exit_code: int) -> None:
        if not self.run.disabled:
            with suppress(OSError):  # A full disk may be what ended the run.
                self._keep_summary()
        try:
            self.run.finish(exit_code)
        except TimeoutError:
            self._advise("W&B did not take all of the log in time")

    def log_artifacts(self, places: Mapping[str, list[Path]]) -> None:
        """Log the files of each type as one artifact. They must not change any more."""
        wandb = import_wandb()
        try:
            self._log_artifacts(places)
        except wandb.Error:
            self.finish(exit_code=0)
            self._options = self._options | {"resume": "allow"}
            self._start("offline")
            self._log_artifacts(places)
        if self.run.offline:
            self._advise("The artifacts wait in the run's folder")

    def _log_artifacts(self, places: Mapping[str, list[Path]]) -> None:
        for kind, files in places.items():
            artifact = import_wandb().Artifact(f"{kind}-{self.run.id}", type=kind)
            for file in files:
                name = file.relative_to(self.folder).as_posix()
                # W&B would otherwise keep two copies under the home folder.
                entry = artifact.add_file(file, name, policy="immutable", skip_cache=True)
                if self.run.offline:
                    entry.local_path = name  # The folder may move before it is synced.
            self.run.log_artifact(artifact)

    def _start(self, mode: str) -> None:
        wandb = import_wandb()
        waits = {"init_timeout": _SECONDS_TO_START, "finish_timeout": self._patience}
        settings = wandb.Settings(
            quiet=True,
            silent=mode != "online",
            console="off",
            finish_timeout_raises=mode == "online",
            **{key: one for key, one in waits.items() if f"WANDB_{key.upper()}" not in os.environ},
        )
        try:
            self.run: Run = wandb.init(
                dir=self.folder, mode=mode, config=self._config, settings=settings, **self._options
            )
        except wandb.Error as error:
            is_outage = isinstance(error, wandb.errors.CommError) and mode == "online"
            if not is_outage or _REFUSED.search(str(error)):
                raise SotlabError(
                    f"W&B did not start: {error} Fix that, or log with wandb.mode=offline."
                ) from error
            wandb.teardown()  # Its service would keep the run's id for the failed attempt.
            self._advise("W&B does not answer, so this run logs offline")
            self._start("offline")
        else:
            self._restore_sections()
            self._restore_summary()

    def _restore_sections(self) -> None:
        """Log by dotted keys a section that an agent's value, as `loss=triplet`, has replaced."""
        logged = dict(flatten(self.run.config.as_dict()))
        self.run.config.update(
            {key: one for key, one in flatten(self._config) if key not in logged}
        )

    def _keep_summary(self) -> None:
        self.run.log({})  # This commits the last row.
        summary = {key: one for key, one in self.run.summary._as_dict().items() if key[0] != "_"}
        write_json(self.folder / WANDB_SUMMARY, {"format_version": 1, self.run.id: summary})

    def _restore_summary(self) -> None:
        """Syncing an attempt replaces the whole summary, and so would lose the earlier ones'."""
        if (path := self.folder / WANDB_SUMMARY).exists():
            self.run.summary.update(read_json(path, newest_version=1).get(self.run.id, {}))

    def _advise(self, cause: str) -> None:
        command = f"cd {shlex.quote(str(self.folder))} && wandb sync --include-online {WANDB}"
        console.print(f"{cause}. To upload the rest later: {command}")
