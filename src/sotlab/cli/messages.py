"""A user's mistake ends in one message. Only a bug gets a traceback."""

import re
import sys
import traceback

from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig
from omegaconf.errors import (
    ConfigAttributeError,
    ConfigKeyError,
    MissingMandatoryValue,
    OmegaConfBaseException,
)
from yaml import YAMLError

from sotlab.config.options import options_with
from sotlab.core.errors import SotlabError, listing, suggest

_NO_SUBMITIT = 'Install it: pip install ".[submitit]" in sotlab\'s checkout.'
# The closest spelling would be something else.
_MISLEADING = {
    "benchmark/otb50": "Two sets go by that name, and they share only 28 targets. Choose "
    "benchmark=otb2013 (51 targets) or benchmark=tb50.",
    "benchmark/otb2015": "The 2015 edition is benchmark=otb100.",
    "benchmark/tb100": "That set is benchmark=otb100.",
    "hydra/launcher/submititlocal": _NO_SUBMITIT,
    "hydra/launcher/submititslurm": _NO_SUBMITIT,
    "hydra/sweeper/optuna": _NO_SUBMITIT.replace("submitit", "optuna"),
}


def report(error: Exception) -> None:
    print(describe(error), file=sys.stderr)


def describe(error: Exception) -> str:
    message = explain(error)
    return f"\nError: {message}" if message else "".join(traceback.format_exception(error)).rstrip()


def explain(error: Exception) -> str | None:
    cause = error.__cause__
    match error:
        case SotlabError():
            return str(error)
        case OSError(filename=str() as file) if not isinstance(error, HydraException):
            return f"{file}: {error.strerror}. Check the path, its permissions and the free space."
        case ValueError() if str(error).startswith("Config group override"):
            return f"{error}. Name one of the group's options, which --help lists."
        case ValueError() if str(error).startswith(("Only one of --run", "The --resolve flag")):
            return f"{error}."
        case MissingMandatoryValue():
            return f"{error.full_key} is not set. Add {error.full_key}=... to the command."
        case MissingConfigException(missing_cfg_file=str() as file, options=[_, *_] as options):
            group, _, name = file.rpartition("/")
            spelling = re.sub("[-_]", "", name.lower())
            hint = _MISLEADING.get(f"{group}/{spelling}") or suggest(spelling, options)
            return f"There is no {group}={name}. {hint}"
        case HydraException() if "'${method}/" in str(error):
            return "method, loss and tracker cannot be removed with ~. Choose another option."
        case HydraException() if isinstance(cause, ConfigAttributeError | ConfigKeyError):
            return _unknown_setting(cause)
        case HydraException() | OmegaConfBaseException() | YAMLError():
            text = str(error) or str(cause)
            return re.sub(r"\n\s*(object_type=|Config search path).*", "", text, flags=re.S)
        case _ if type(error).__name__ == "TerminatedWorkerError":
            return (
                "A job was killed. If memory ran out, run fewer at once, as with sweep.parallel=1."
            )
        case RuntimeError() if str(error).startswith('Could not detect "srun"'):
            return "This machine has no Slurm. To try it here, use hydra/launcher=submitit_local."
        case _ if type(error).__module__.startswith("submitit."):
            return str(error)
    return None


def _unknown_setting(error: OmegaConfBaseException) -> str:
    key = str(error.full_key)
    if options := options_with(key):
        return f"{key} belongs to another option of its group. Add {listing(options, 12, ' or ')}."
    prefix = key.removesuffix(str(error.key))
    parent = error.parent_node
    siblings = map(str, parent) if isinstance(parent, DictConfig) else []
    known = [name for name in siblings if not name.startswith("_")]
    hint = suggest(str(error.key), known, prefix)
    return f"There is no setting {key}. {hint}"
