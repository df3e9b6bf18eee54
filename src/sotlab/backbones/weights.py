"""Finding a timm model's weights: in the user's folder, in the hub's cache, or on the hub."""

from pathlib import Path

from huggingface_hub import constants, hf_hub_download, hf_hub_url, try_to_load_from_cache

from sotlab.core.errors import SotlabError, require
from sotlab.core.progress import console

# The hub's pickled copy is never used.
WEIGHTS_FILE = "model.safetensors"


def refuse_unused_weights(pretrained: bool, weights: object, group: str) -> None:
    require(
        pretrained or weights is None,
        f"{group}.pretrained=false would ignore {group}.weights. Remove one of them.",
    )


def find_weights(
    model: str, repository: str | None, place: str | Path | None, setting: str
) -> Path:
    """Return the weights' file. `place` is a folder or a file, named by the key `setting`."""
    source = hf_hub_url(repository, WEIGHTS_FILE) if repository else f"the weights of {model}"
    if place is not None:
        path = Path(place).expanduser()
        path = path / WEIGHTS_FILE if path.is_dir() else path
        require(
            path.is_file() and path.suffix == ".safetensors",
            f"{setting}={place} is not a .safetensors file, or a folder with {WEIGHTS_FILE}. "
            f"Download {source} into a folder, and name that.",
        )
        return path
    if not repository:
        raise SotlabError(f"{model} has no weights on the hub. Name yours with {setting}=FILE.")
    # hf_hub_download may go online even with local_files_only.
    if isinstance(cached := try_to_load_from_cache(repository, WEIGHTS_FILE), str):
        return Path(cached)
    constants.HF_HUB_DISABLE_TELEMETRY = True  # It is too late to set the environment variable.
    console.print(f"Downloading {source}")
    try:
        return Path(hf_hub_download(repository, WEIGHTS_FILE))
    except Exception as error:  # The client passes on the errors of several libraries.
        raise SotlabError(
            f"The weights of {model} are not cached, and could not be downloaded "
            f"({type(error).__name__}). On any machine, download {source}. Put that "
            f"{WEIGHTS_FILE} into a folder here, and add {setting}=FOLDER."
        ) from error
