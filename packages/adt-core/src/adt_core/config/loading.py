"""Reading the configuration from the SAP_* variables or from the TOML file.

Each field of SystemConfig and Policy is a key in the file and, as SAP_<KEY>, a variable.
"""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs

from adt_core.config.model import LOGON_KEYS, Config, Secret, Storage, SystemConfig, home
from adt_core.config.values import (
    as_boolean,
    as_list,
    as_number,
    as_path,
    as_table,
    as_text,
    variable,
)
from adt_core.errors import ConfigError
from adt_core.policy import Policy

FORMAT_VERSION = 1
_NO_ROOTS_SET = (Path(),)

_POLICY = attrs.fields_dict(Policy)
_SETTINGS = {
    key: field
    for key, field in (attrs.fields_dict(SystemConfig) | _POLICY).items()
    if key not in {"name", "policy"}
}
_REQUIRED = [key for key, field in _SETTINGS.items() if field.default is attrs.NOTHING]
_GENERAL = ("version", "default_system", "file_roots", "plugins", "audit", "systems")
_SERVER = ("server", "callers")
_EVERYWHERE = ("read_only", "deny_actions")
"""These only take away, so they hold for all systems, wherever they are set."""


def load_config(path: str | Path | None = None, *, in_cwd: bool = True) -> Config:
    """Read `path`, else ADT_MCP_CONFIG, else the SAP_* variables, else the user's file.

    The working directory is never searched: a cloned repository could plant a file there.
    If no file roots are set, it is the one root; without `in_cwd` there is none.
    """
    config = _load(path)
    if config.storage.file_roots is not _NO_ROOTS_SET:
        return config
    roots = (Path.cwd(),) if in_cwd else ()
    return attrs.evolve(config, storage=attrs.evolve(config.storage, file_roots=roots))


def with_logon(system: SystemConfig, table: object, prefix: str, folder: Path) -> SystemConfig:
    """`system` with the logon in a TOML table. Nothing of its own logon carries over."""
    values = _profile_values(as_table(table, prefix, LOGON_KEYS), prefix, folder)
    if missing := [prefix + key for key in _REQUIRED if key in LOGON_KEYS and key not in values]:
        raise ConfigError(f"Not set: {', '.join(missing)}.")
    unset: dict[str, Any] = {key: _SETTINGS[key].default for key in LOGON_KEYS}
    return attrs.evolve(system, **unset | values)


def _load(path: str | Path | None) -> Config:
    variables = {key: value for key in _SETTINGS if (value := variable(f"SAP_{key.upper()}"))}
    usual = home("config") / "config.toml"
    if named := path or variable("ADT_MCP_CONFIG"):
        return _from_file(Path(named).expanduser().absolute(), variables)
    if "url" in variables:
        return _from_variables(variables)
    if usual.exists():
        return _from_file(usual, variables)
    raise ConfigError(
        f"No SAP system is configured. Tried: ADT_MCP_CONFIG, SAP_URL and {usual}.",
        hint="Set SAP_URL, SAP_USER and SAP_PASSWORD, or try `adt-mcp --demo`.",
    )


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
    top = as_table(document, "", [*_GENERAL, *_SERVER, *_EVERYWHERE])
    limits = [
        _read({key: source[key] for key in _EVERYWHERE if key in source}, label)
        for source, label in ((top, str), (variables, _variable_name))
    ]
    systems = {
        name.upper(): _profile(name, table, limits, path.parent)
        for name, table in as_table(top.get("systems", {}), "systems.").items()
    }
    if not systems:
        raise ConfigError("It names no system.", hint="Add a table such as [systems.DEV].")
    config = Config(
        systems=systems,
        default_system=as_text(top.get("default_system", ""), "default_system") or None,
        storage=_storage(top, path.parent),
        plugins=_plugins(top),
        origin=str(path),
        path=path,
        server={key: top[key] for key in _SERVER if key in top},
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
    values = _profile_values(as_table(table, prefix, _SETTINGS), prefix, folder)
    layers = [values, *limits]
    values["read_only"] = any(layer.get("read_only") for layer in layers)
    values["deny_actions"] = [item for layer in layers for item in layer.get("deny_actions", [])]
    return _system(name, values, prefix.__add__)


def _profile_values(table: Mapping[str, Any], prefix: str, folder: Path) -> dict[str, Any]:
    values = _read(table, prefix.__add__)
    if "password" in values and not Secret(values["password"]).is_reference:
        raise ConfigError(f'{prefix}password must be a reference: "env:NAME" or "keyring:NAME".')
    return values | {key: folder / v for key, v in values.items() if isinstance(v, Path)}


def _system(name: str, values: dict[str, Any], label: Callable[[str], str]) -> SystemConfig:
    if missing := [label(key) for key in _REQUIRED if key not in values]:
        raise ConfigError(f"Not set: {', '.join(missing)}.")
    policy = Policy(**{key: values.pop(key) for key in _POLICY if key in values})
    return SystemConfig(name=name, policy=policy, **values)


def _plugins(top: Mapping[str, Any]) -> tuple[str, ...]:
    names = as_list(variable("ADT_MCP_PLUGINS") or top.get("plugins", []), "plugins")
    return tuple(dict.fromkeys(name.strip() for name in names if name.strip()))


def _storage(top: Mapping[str, Any], folder: Path) -> Storage:
    audit = as_table(top.get("audit", {}), "audit.", ["enabled", "path"])
    named = variable("SAP_FILE_ROOTS") or top.get("file_roots")
    listed = [] if named is None else as_list(named, "file_roots")
    roots = tuple(folder / Path(root.strip()).expanduser() for root in listed if root.strip())
    enabled = variable("ADT_MCP_AUDIT") or audit.get("enabled", True)
    path = variable("ADT_MCP_AUDIT_FILE") or audit.get("path")
    return Storage(
        audit_enabled=as_boolean(enabled, "audit.enabled (ADT_MCP_AUDIT)"),
        audit_path=folder / as_path(path, "audit.path") if path else None,
        file_roots=_NO_ROOTS_SET if named is None else roots,
    )


def _read(raw: Mapping[str, Any], label: Callable[[str], str]) -> dict[str, Any]:
    return {
        key: _READERS.get(_SETTINGS[key].type, as_text)(value, label(key))
        for key, value in raw.items()
    }


_READERS: dict[object, Callable[[object, str], object]] = {
    bool: as_boolean,
    int: as_number(int),
    float: as_number(float),
    tuple[str, ...]: as_list,
    Path | None: as_path,
}
