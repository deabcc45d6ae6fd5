"""What a system holds beside its repository objects."""

from attrs import Factory, define, frozen


@frozen
class Application:
    """A UI5 application, with its files by path."""

    description: str
    files: dict[str, bytes]


@frozen
class ApiContract:
    """The release state of an object under one contract."""

    state: str
    successor: str = ""
    visibility: tuple[str, ...] | None = None
    """The flags that are set. By default, that for cloud development if it can be used."""


@define
class Extras:
    """Applications and toggles by name. A toggle has a state per client."""

    applications: dict[str, Application] = Factory(dict)
    toggles: dict[str, dict[str, str]] = Factory(dict)
    contracts: dict[str, dict[str, ApiContract]] = Factory(dict)
    """By the object's URI, then by contract."""
