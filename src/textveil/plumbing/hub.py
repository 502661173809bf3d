"""Finds a model's files, in a folder or on Hugging Face. Only the model's name leaves the machine."""

import json
from functools import lru_cache
from pathlib import Path

from textveil.errors import TextveilError
from textveil.plumbing.progress import announce


def model_file(model: str, name: str) -> Path:
    if Path(model).is_dir():
        if not (Path(model) / name).is_file():
            raise TextveilError(f"The model folder {model} has no {name}.")
        return Path(model) / name

    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(cached := try_to_load_from_cache(model, name), str):
            if _is_whole(Path(cached), Path(cached).stat().st_size):
                return Path(cached)
            announce(f"The cached {name} of {model} is cut short, so it is downloaded again.")
            # The same revision, so that it still goes with the model's other files.
            revision = Path(cached).parent.name
            return Path(hf_hub_download(model, name, revision=revision, force_download=True))
        announce(f"Downloading {name} of {model} from Hugging Face, once.")
        return Path(hf_hub_download(model, name))
    except errors.HFValidationError:
        raise TextveilError(f"{model} is not a file, a folder or the name of a model.") from None
    except errors.RemoteEntryNotFoundError:
        raise TextveilError(f"The model {model} has no {name}.") from None
    except errors.RepositoryNotFoundError:
        raise TextveilError(f"{model} is not a file, a folder or a public Hugging Face model.") from None
    except Exception as error:
        # The client raises its own, its HTTP library's and the system's errors alike.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        raise TextveilError(
            f"The model {model} is not in the cache and could not be downloaded ({cause}). "
            "Check the name and the network, or give a local folder or file."
        ) from None


@lru_cache(maxsize=64)
def _is_whole(file: Path, size: int) -> bool:
    """Downloads appear whole or not at all, but a copy of the cache can be interrupted."""
    from safetensors import SafetensorError, safe_open

    try:
        if file.suffix == ".safetensors":
            safe_open(file, framework="numpy")
        elif file.suffix == ".json":
            json.loads(file.read_bytes())
    except (SafetensorError, ValueError):
        return False
    return size > 0
