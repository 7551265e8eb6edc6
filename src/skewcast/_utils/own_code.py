"""Loading the classifiers, samplers and measures that the config names by import path."""

import os
import sys
from importlib import import_module
from inspect import signature
from typing import Any


def search_working_folder() -> None:
    """Add the working folder to the end of `sys.path`, where it cannot shadow a library."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())


def imported(path: str) -> Any:
    """Return the object at a dotted import path, which may lead to a file in the working folder."""
    search_working_folder()
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def built(path: str, parameters: dict[str, Any], **if_accepted: Any) -> Any:
    """Return an instance of the class at an import path, made with `parameters`.

    Each further keyword is passed too, if the class accepts it and `parameters` does not set it.
    """
    factory = imported(path)
    accepted = signature(factory).parameters
    return factory(**{**{k: v for k, v in if_accepted.items() if k in accepted}, **parameters})
