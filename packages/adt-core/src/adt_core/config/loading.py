"""Reading the configuration from the SAP_* variables or from the TOML file.

Each field of SystemConfig and Policy is a key in the file and, as SAP_<KEY>, a variable.
"""

import difflib
import os
import tomllib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import attrs

from adt_core.config.model import Config, Secret, Storage, SystemConfig, home
from adt_core.errors import ConfigError
from adt_core.policy import Policy

FORMAT_VERSION = 1

_POLICY = attrs.fields_dict(Policy)
_SETTINGS = {
    key: field
    for key, field in (attrs.fields_dict(SystemConfig) | _POLICY).items()
    if key not in {"name", "policy"}
}
_REQUIRED = [key for key, field in _SETTINGS.items() if field.default is attrs.NOTHING]
_GENERAL = ("version", "default_system", "file_roots", "plugins", "audit", "systems")
_EVERYWHERE = ("read_only", "deny_actions")
"""These only take away, so they hold for all systems, wherever they are set."""


def load_config(path: str | Path | None = None) -> Config:
    """Read `path`, else ADT_MCP_CONFIG, else the SAP_* variables, else the user's file.

    The working directory is never searched: a cloned repository could plant a file there.
    """
    variables = {key: value for key in _SETTINGS if (value := _variable(f"SAP_{key.upper()}"))}
    usual = home("config") / "config.toml"
    if named := path or _variable("ADT_MCP_CONFIG"):
        return _from_file(Path(named).expanduser().absolute(), variables)
    if "url" in variables:
        return _from_variables(variables)
    if usual.exists():
        return _from_file(usual, variables)
    raise ConfigError(
        f"No SAP system is configured. Tried: ADT_MCP_CONFIG, SAP_URL and {usual}.",
        hint="Set SAP_URL, SAP_USER and SAP_PASSWORD, or try `adt-mcp --demo`.",
    )


def _variable(name: str) -> str:
    value = os.environ.get(name, "")
    return value if value.strip() else ""


def _variable_name(key: str) -> str:
    return f"SAP_{key.upper()}"


def _from_variables(variables: Mapping[str, str]) -> Config:
    values = _read(variables, _variable_name)
    if "password" in values:
        values["password"] = Secret(variables["password"], "SAP_PASSWORD")
    system = _system("DEFAULT", values, _variable_name)
    return Config(
        systems={system.name: system},
        storage=_storage({}, Path()),
        plugins=_plugins({}),
        origin="the SAP_* variables",
    )


def _from_file(path: Path, variables: Mapping[str, str]) -> Config:
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConfigError(f"{path} cannot be read as TOML in UTF-8: {error}") from None
    try:
        return _from_document(document, path, variables)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error.message}", hint=error.hint) from None


def _from_document(document: dict[str, Any], path: Path, variables: Mapping[str, str]) -> Config:
    if (version := document.get("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise ConfigError(f"This release reads version {FORMAT_VERSION}, not {version!r}.")
    top = _table(document, "", [*_GENERAL, *_EVERYWHERE])
    limits = [
        _read({key: source[key] for key in _EVERYWHERE if key in source}, label)
        for source, label in ((top, str), (variables, _variable_name))
    ]
    systems = {
        name.upper(): _profile(name, table, limits, path.parent)
        for name, table in _table(top.get("systems", {}), "systems.").items()
    }
    if not systems:
        raise ConfigError("It names no system.", hint="Add a table such as [systems.DEV].")
    config = Config(
        systems=systems,
        default_system=_text(top.get("default_system", ""), "default_system") or None,
        storage=_storage(top, path.parent),
        plugins=_plugins(top),
        origin=str(path),
        warnings=tuple(
            f"{_variable_name(key)} has no effect beside a configuration file."
            for key in variables
            if key not in (*_EVERYWHERE, "password")
        ),
    )
    if config.default_system:
        config.system(config.default_system)
    return config


def _profile(name: str, table: object, limits: list[dict[str, Any]], folder: Path) -> SystemConfig:
    prefix = f"systems.{name.upper()}."
    values = _read(_table(table, prefix, _SETTINGS), prefix.__add__)
    if "password" in values and not Secret(values["password"]).is_reference:
        raise ConfigError(f'{prefix}password must be a reference: "env:NAME" or "keyring:NAME".')
    values |= {key: folder / value for key, value in values.items() if isinstance(value, Path)}
    layers = [values, *limits]
    values["read_only"] = any(layer.get("read_only") for layer in layers)
    values["deny_actions"] = [item for layer in layers for item in layer.get("deny_actions", [])]
    return _system(name, values, prefix.__add__)


def _system(name: str, values: dict[str, Any], label: Callable[[str], str]) -> SystemConfig:
    if missing := [label(key) for key in _REQUIRED if key not in values]:
        raise ConfigError(f"Not set: {', '.join(missing)}.")
    policy = Policy(**{key: values.pop(key) for key in _POLICY if key in values})
    return SystemConfig(name=name, policy=policy, **values)


def _plugins(top: Mapping[str, Any]) -> tuple[str, ...]:
    names = _list(_variable("ADT_MCP_PLUGINS") or top.get("plugins", []), "plugins")
    return tuple(dict.fromkeys(name.strip() for name in names if name.strip()))


def _storage(top: Mapping[str, Any], folder: Path) -> Storage:
    audit = _table(top.get("audit", {}), "audit.", ["enabled", "path"])
    roots = _list(
        _variable("SAP_FILE_ROOTS") or top.get("file_roots", [str(Path.cwd())]), "file_roots"
    )
    enabled = _variable("ADT_MCP_AUDIT") or audit.get("enabled", True)
    path = _variable("ADT_MCP_AUDIT_FILE") or audit.get("path")
    return Storage(
        audit_enabled=_boolean(enabled, "audit.enabled (ADT_MCP_AUDIT)"),
        audit_path=folder / _path(path, "audit.path") if path else None,
        file_roots=tuple(
            folder / Path(root.strip()).expanduser() for root in roots if root.strip()
        ),
    )


def _table(table: object, prefix: str, known: Collection[str] | None = None) -> dict[str, Any]:
    """The table with its keys in lower case. A mistyped key could drop a guard, so it fails."""
    if not isinstance(table, dict):
        raise ConfigError(f"{prefix.rstrip('.')} must be a table.")
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise ConfigError(f"{prefix}{key} stands twice, in different letter case.")
        if known is not None and key.lower() not in known:
            near = difflib.get_close_matches(key.lower(), list(known), n=1)
            hint = f"Did you mean {near[0]}?" if near else f"Known keys: {', '.join(known)}."
            raise ConfigError(f"{prefix}{key} is not a setting.", hint=hint)
        lowered[key.lower()] = value
    return lowered


def _read(raw: Mapping[str, Any], label: Callable[[str], str]) -> dict[str, Any]:
    return {
        key: _READERS.get(_SETTINGS[key].type, _text)(value, label(key))
        for key, value in raw.items()
    }


def _text(value: object, label: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ConfigError(f"{label} must be text.")
    return str(value)


def _path(value: object, label: str) -> Path:
    return Path(_text(value, label)).expanduser()


def _boolean(value: object, label: str) -> bool:
    try:
        return attrs.converters.to_bool(str(value).strip())
    except ValueError:
        raise ConfigError(f"{label} must be true or false, not {value!r}.") from None


def _number(kind: type[int] | type[float]) -> Callable[[object, str], float]:
    def read(value: object, label: str) -> float:
        try:
            return kind(str(value))
        except ValueError:
            wanted = "a whole number" if kind is int else "a number"
            raise ConfigError(f"{label} must be {wanted}, not {value!r}.") from None

    return read


def _list(value: object, label: str) -> list[str]:
    items = value if isinstance(value, list) else _text(value, label).split(",")
    return [_text(item, label) for item in items]


_READERS: dict[object, Callable[[object, str], object]] = {
    bool: _boolean,
    int: _number(int),
    float: _number(float),
    tuple[str, ...]: _list,
    Path | None: _path,
}
