"""Fetch a published model's files, from the Hugging Face hub or from a folder.

Only data is read. Code that comes with a model is never run.
"""

import json
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from aiayn.storage.files import reading


def fetch(name: str, file: str) -> Path:
    """Return the path of one of a model's files, downloading it if need be.

    A download is cached, and then needs no network. Every failure is an `OSError`, so
    that a chapter can catch one kind of error and go on without the model.
    """
    if (folder := Path(name).expanduser()).is_dir() and name:
        if not (folder / file).is_file():
            raise FileNotFoundError(f"{name} has no {file}")
        return folder / file
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, file))
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise FileNotFoundError(
            f"{name!r} is neither a folder nor an open model on the Hugging Face hub, "
            "where names look like google-t5/t5-small"
        ) from error
    except Exception as error:  # the library and its network client raise many kinds
        if isinstance(error, errors.EntryNotFoundError) and not isinstance(
            error, errors.LocalEntryNotFoundError
        ):
            raise FileNotFoundError(f"{name} has no {file}") from error
        if isinstance(error, OSError) and error.errno:  # such as a full disk
            raise
        raise OSError(
            f"cannot download {file} of {name}: check the network and the name, "
            "or give a folder that holds a copy of the model"
        ) from error


def read_config(name: str, model_type: str) -> dict[str, Any]:
    """Return the contents of a model's config.json, if it is of this type.

    Call it first, so that another type is refused before its weights are downloaded.
    """
    with reading(path := fetch(name, "config.json")):
        config = json.loads(path.read_bytes())
        found = config.get("model_type")
    if found != model_type:
        what = f"is a model of the type {found!r}" if found else "names no model_type"
        raise ValueError(f"{name} {what}, and only {model_type!r} can be loaded here")
    return config


def read_weights(name: str) -> dict[str, Tensor]:
    """Return a model's tensors, under its makers' names."""
    with reading(path := fetch(name, "model.safetensors")):
        return load_file(path)
