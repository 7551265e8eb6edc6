"""Classifiers, samplers and measures that the config names by their import path."""

import os
import sys
from importlib import import_module
from inspect import signature
from typing import Any


def search_working_folder() -> None:
    """Last, so that a user's file never shadows a library."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())


def imported(path: str) -> Any:
    search_working_folder()
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def built(path: str, parameters: dict[str, Any], **if_accepted: Any) -> Any:
    """An instance of a class. It also gets those further arguments that it takes and lacks."""
    factory = imported(path)
    accepted = signature(factory).parameters
    return factory(**{**{k: v for k, v in if_accepted.items() if k in accepted}, **parameters})
