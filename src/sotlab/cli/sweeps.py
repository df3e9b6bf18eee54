"""Hydra callbacks for multiruns."""

from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from sotlab.cli.messages import report
from sotlab.core.errors import SotlabError
from sotlab.tasks.output_folder import refuse_used_folder


class RefuseUsedFolder(Callback):
    """Hydra writes multirun.yaml before any job could object."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        try:
            refuse_used_folder(Path(str(config.hydra.sweep.dir)))
        except SotlabError as error:
            report(error)
            # Hydra turns a callback's ordinary exceptions into warnings, and carries on.
            raise SystemExit(1) from error
