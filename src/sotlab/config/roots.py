"""The folders of data sets, which a user names once in a file or in the environment."""

import os
from collections.abc import Mapping
from pathlib import Path

import yaml
from omegaconf import DictConfig, OmegaConf

from sotlab.core.errors import SotlabError, require
from sotlab.core.files import read_text

_FILE_VARIABLE, _PREFIX = "SOTLAB_ROOTS", "SOTLAB_ROOT_"
_NAMED_KEYS = {"data": "root", "benchmark": "root", "tracker": "weights"}
# These options read a part of another's download.
_PART_OF = {
    **dict.fromkeys(("otb100", "otb2013", "otb15", "paper10", "tb50"), "otb"),
    "uav20l": "uav123",
    "nfs240": "nfs",
}


def fill_in_roots(config: DictConfig, choices: Mapping[str, str | None]) -> None:
    """Give each chosen option that lacks its root or its weights the place named for it."""
    for choice, option in choices.items():
        group, _, place = choice.partition("@")
        if option and (key := _NAMED_KEYS.get(group)):
            node = OmegaConf.select(config, place or group)
            is_open = isinstance(node, DictConfig) and OmegaConf.is_missing(node, key)
            if is_open and (root := _named_root(option.lower())):
                node[key] = root.replace("${", r"\${")


def how_to_name_once() -> str:
    return f"To name it once for all commands, add a line such as 'otb: DIR' to {_roots_file()}."


def _named_root(option: str) -> str | None:
    for name in (option, _PART_OF.get(option, option)):
        if root := os.environ.get(_PREFIX + name.upper()) or _roots_in_file().get(name):
            return root
    return None


def _roots_file() -> Path:
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "sotlab/roots.yaml")
    return Path(os.environ.get(_FILE_VARIABLE) or usual).expanduser()


def _roots_in_file() -> dict[str, str]:
    """A relative folder starts at the file."""
    if not (path := _roots_file()).is_file():
        require(not os.environ.get(_FILE_VARIABLE), f"{_FILE_VARIABLE}={path} is not a file.")
        return {}
    try:
        roots = yaml.load(read_text(path).expandtabs(1), yaml.BaseLoader) or {}
        return {
            name.lower(): str(path.absolute().parent / Path(root).expanduser())
            for name, root in roots.items()
            if root
        }
    except (yaml.YAMLError, AttributeError, TypeError) as error:
        raise SotlabError(
            f"{path} is not a list of folders. Give each data set a line, as in 'otb: DIR'."
        ) from error
