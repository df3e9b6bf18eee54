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

from sotlab.core.errors import SotlabError, suggest

_NEEDS_CHOICE = {
    "data.root": "data=vid",
    "benchmark.root": "benchmark=otb",
    "loss.warmup_epochs": "loss=triplet",
}


def report(error: Exception) -> None:
    if message := explain(error):
        print(f"\nError: {message}", file=sys.stderr)
    else:
        traceback.print_exception(error)


def explain(error: Exception) -> str | None:
    cause = error.__cause__
    match error:
        case SotlabError():
            return str(error)
        case OSError(filename=str() as file) if not isinstance(error, HydraException):
            return f"{file}: {error.strerror}. Check the path, its permissions and the free space."
        case ValueError() if str(error).startswith("Config group override"):
            return f"{error}. Name one of the group's options, which --help lists."
        case MissingMandatoryValue():
            return f"{error.full_key} is not set. Add {error.full_key}=... to the command."
        case MissingConfigException(missing_cfg_file=str() as file, options=[_, *_] as options):
            group, _, name = file.rpartition("/")
            return f"There is no {group}={name}. {suggest(name, options)}"
        case HydraException() if isinstance(cause, ConfigAttributeError | ConfigKeyError):
            return _unknown_setting(cause)
        case HydraException() | OmegaConfBaseException() | YAMLError():
            text = str(error) or str(cause)
            return re.sub(r"\n\s*(object_type=|Config search path).*", "", text, flags=re.S)
    return None


def _unknown_setting(error: OmegaConfBaseException) -> str:
    key = str(error.full_key)
    if key in _NEEDS_CHOICE:
        return f"{key} belongs to another option of its group. Add {_NEEDS_CHOICE[key]}."
    prefix = key.removesuffix(str(error.key))
    parent = error.parent_node
    siblings = map(str, parent) if isinstance(parent, DictConfig) else []
    known = [name for name in siblings if not name.startswith("_")]
    hint = suggest(str(error.key), known, prefix)
    return f"There is no setting {key}. {hint}"
