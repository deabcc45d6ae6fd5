"""Importing on first use, so that a program loads only the parts of the SDK that it calls."""

import importlib
import importlib.util
from collections.abc import Callable


def attributes(package: str, **homes: str) -> Callable[[str], object]:
    """A package's `__getattr__`. It finds the submodules, and each name in its `homes` module."""

    def find(name: str) -> object:
        if name in homes:
            return getattr(importlib.import_module(f"{package}.{homes[name]}"), name)
        if name.isidentifier() and importlib.util.find_spec(f"{package}.{name}"):
            return importlib.import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
