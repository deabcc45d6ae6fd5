"""The endpoints. Every module here is imported, and registers its routes with `@route`."""

from importlib import import_module
from pkgutil import iter_modules


def load() -> None:
    """Fill the route table."""
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
