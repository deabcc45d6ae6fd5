"""Importing what the server needs, without the work that those imports do in vain."""

import gc
import importlib
import importlib.util
import sys


def preload() -> None:
    """For the server's own process. Whatever is left out here is done when it is first needed."""
    gc.disable()  # Imports make many objects and little garbage, and each pass visits them all.
    try:
        if "mcp" not in sys.modules:
            _import_mcp()
        if "rich" not in sys.modules:
            _import_structlog()
        importlib.import_module("adt_mcp.commands.serve")
        importlib.import_module("adt_mcp.catalog").all_actions()
    finally:
        gc.freeze()
        gc.enable()


def _import_structlog() -> None:
    """It loads rich wherever that is installed, for a console renderer that we do not use."""
    sys.modules["rich"] = None  # type: ignore[assignment]  # This makes its import fail.
    try:
        importlib.import_module("structlog")
    finally:
        del sys.modules["rich"]


def _import_mcp() -> None:
    """Of its 500 models a session uses a few dozen, so each builds its validator on first use."""
    from pydantic import BaseModel

    _postpone("mcp")
    _postpone("mcp.server")
    BaseModel.model_config["defer_build"] = True  # A model copies this when it is defined.
    try:
        importlib.import_module("mcp.types")
        importlib.import_module("mcp.server.lowlevel")
    finally:
        del BaseModel.model_config["defer_build"]


def _postpone(package: str) -> None:
    """Let its modules be imported, but run its `__init__` only when a name is asked of it.

    These `__init__` files only re-export, and so load the MCP client and a second server.
    """
    spec = importlib.util.find_spec(package)
    if not (spec and (loader := spec.loader)):
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    module = sys.modules[package] = importlib.util.module_from_spec(spec)

    def complete(name: str) -> object:
        del vars(module)["__getattr__"]
        loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = complete
    parent, _, child = package.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
