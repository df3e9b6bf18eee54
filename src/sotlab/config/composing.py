"""Composes a config outside Hydra's own application, which may be absent or somebody else's."""

from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.types import RunMode
from omegaconf import DictConfig

from sotlab.config.overrides import admit_checkpoint_settings, without_demo
from sotlab.core.settings import override_key


def config_loader(folders: Iterable[Path]) -> ConfigLoaderImpl:
    search_path = create_config_search_path("pkg://sotlab.conf")
    for folder in folders:
        search_path.prepend("command-line", f"file://{folder}", SearchPathQuery(provider="schema"))
    return ConfigLoaderImpl(search_path)


def compose(overrides: Iterable[str], folders: Iterable[Path]) -> DictConfig:
    """Compose a config with the user's config `folders`. The last override of a key counts."""
    last = list({override_key(one): one for one in overrides}.values())
    setup_globals()
    words = without_demo(admit_checkpoint_settings(last))
    return config_loader(folders).load_configuration("config", words, RunMode.RUN, from_shell=False)


def chosen_options(overrides: list[str], folders: Iterable[Path]) -> dict[str, str | None]:
    """Return each group's option, in a fraction of the time that composing takes."""
    words = without_demo(overrides)
    defaults = config_loader(folders).compute_defaults_list("config", words, RunMode.RUN)
    return defaults.overrides.known_choices


def config_folders(hydra: Any) -> tuple[Path, ...]:
    """Return the user's folders on the search path of a composed config."""
    return tuple(
        Path(source.path if source.schema == "file" else str(resources.files(source.path)))
        for source in hydra.runtime.config_sources
        if source.provider.startswith(("command-line", "hydra.searchpath"))
    )
