"""Reading the configuration from the SAP_* variables or from the TOML file.

Each field of SystemConfig and Policy is a key in the file and, as SAP_<KEY>, a variable.
"""

import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import attrs

from adt_core.config import foreign
from adt_core.config.environment import note_references
from adt_core.config.limits import STRICTER, common_folders, limited, permits_more
from adt_core.config.locating import NAMES_A_SYSTEM, config_file
from adt_core.config.model import (
    FILE_KEYS,
    LOGON_KEYS,
    SECRET_KEYS,
    Config,
    Secret,
    Storage,
    SystemConfig,
    logon_methods,
)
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

_POLICY = attrs.fields_dict(Policy)
_SETTINGS = {
    key: field
    for key, field in (attrs.fields_dict(SystemConfig) | _POLICY).items()
    if key not in {"name", "policy", "credentials", "principal"}
}
_GENERAL = ("version", "default_system", "file_roots", "plugins", "audit", "systems")
_SERVER = ("server", "callers")
_EVERYWHERE = ("read_only", "deny_actions", "blocked_tables")
"""The keys that can stand at the top of the file, for all systems. They only restrict."""


def load_config(
    path: str | Path | None = None, *, in_cwd: bool = True, may_be_empty: bool = False
) -> Config:
    """Read the configuration from a TOML file or from the SAP_* variables.

    The working directory is never searched: a cloned repository could plant a file there.

    Args:
        path: The file. By default ADT_MCP_CONFIG, else the variables, else the user's file.
        in_cwd: If no file roots are set, the working directory is the one root. Else there is none.
        may_be_empty: The file's table `[systems]` need not hold any system.

    Returns:
        The systems, the storage, and warnings about settings without effect.

    Raises:
        ConfigError: The file cannot be read, a setting is wrong, or there is no system.

    """
    config = _load(path, (Path.cwd(),) if in_cwd else ())
    if not (config.systems or may_be_empty):
        raise _no_system(f"{config.path}: ")
    private = [file for system in config.systems.values() for file in system.logon_files]
    if config.path:
        private += [config.path, *_logon_files(dict(config.server), config.path.parent)]
    return attrs.evolve(
        config,
        storage=attrs.evolve(config.storage, private_files=tuple(private)),
        warnings=(*config.warnings, *foreign.without_effect()),
    )


def with_logon(system: SystemConfig, table: object, prefix: str, folder: Path) -> SystemConfig:
    """`system` with the logon in a TOML table. Nothing of its own logon carries over."""
    values = _profile_values(as_table(table, prefix, LOGON_KEYS), prefix, folder)
    if values.get("kerberos"):
        raise ConfigError(
            f"{prefix}kerberos would use the ticket of the server, which is not this caller's.",
            hint="Give the caller a password or a certificate.",
        )
    # What a browser obtains is kept under the user's name. Without one, callers would share it.
    is_personal = {"btp", "browser"} & set(logon_methods(values).values())
    _require(values, prefix.__add__, ["user"] if is_personal else [])
    unset: dict[str, Any] = {key: _SETTINGS[key].default for key in LOGON_KEYS}
    try:
        mapped = attrs.evolve(
            system, credentials=None, principal=None, disable_saml=False, **unset | values
        )
    except ConfigError as error:
        raise ConfigError(f"{prefix.rstrip('.')}: {error.message}", hint=error.hint) from None
    return attrs.evolve(mapped, disable_saml=system.disable_saml and not mapped.uses_sso)


def restricted(system: SystemConfig) -> SystemConfig:
    """`system` under the restrictions among the SAP_* variables. They permit nothing more."""
    return limited(system, _limits(_variables()))


def set_variable(name: str, text: str) -> None:
    """Set a SAP_* variable. If it has a restricting value already, the stricter one holds."""
    key, old = name.removeprefix("SAP_").lower(), variable(name)
    if key in STRICTER and old:
        both = (
            foreign.denied_actions(x) if key == "deny_actions" else x
            for x in (old, text.strip() or old)
        )
        value = STRICTER[key](*(_limits({key: each})[key] for each in both))
        # A blank variable counts as unset, so a comma stands for an empty list.
        text = ",".join(value) or "," if isinstance(value, tuple) else str(value).lower()
    os.environ[name] = text


def _variables() -> dict[str, str]:
    variables = {key: value for key in _SETTINGS if (value := variable(_variable_name(key)))}
    denied = foreign.denied_actions(variables.get("deny_actions", ""))
    blocked = variables.get("blocked_tables", ""), variable("SAP_BLOCKED_DATA_SOURCES")  # ARC-1's.
    variables |= foreign.destination_of_callers()
    return variables | {
        "deny_actions": ",".join([*denied, *foreign.actions_turned_off()]),
        "blocked_tables": ",".join(blocked),
    }


def _limits(variables: Mapping[str, object]) -> dict[str, Any]:
    return _read({key: text for key, text in variables.items() if key in STRICTER}, _variable_name)


def _load(path: str | Path | None, roots: tuple[Path, ...]) -> Config:
    """`roots` are the file roots if none are set."""
    variables = _variables()
    theirs = foreign.foreign_settings()
    if not (file := config_file(path)):
        return _from_variables(
            {key: value for key, (value, _) in theirs.items()} | variables, roots
        )
    if path or variable("ADT_MCP_CONFIG") or file.exists():
        config = _from_file(file, variables, roots)
        unused = (
            f"Beside a file, set {key} there, not {name}." for key, (_, name) in theirs.items()
        )
        return attrs.evolve(config, warnings=(*config.warnings, *unused))
    raise ConfigError(
        f"No SAP system is configured. Tried: ADT_MCP_CONFIG, SAP_URL and {file}.",
        hint="Run `adt-mcp init`, set SAP_URL, SAP_USER and SAP_PASSWORD, or try `adt-mcp --demo`.",
    )


def _no_system(prefix: str = "") -> ConfigError:
    return ConfigError(f"{prefix}It names no system.", hint="Add a table such as [systems.DEV].")


def _variable_name(key: str) -> str:
    return f"SAP_{key.upper()}"


def _from_variables(variables: Mapping[str, str], roots: tuple[Path, ...]) -> Config:
    values = _read(variables, _variable_name)
    for key in values.keys() & SECRET_KEYS:
        values[key] = Secret(variables[key], _variable_name(key))
    system = _system("DEFAULT", values, _variable_name)
    return Config(
        systems={system.name: system},
        storage=_storage({}, Path(), roots),
        plugins=_plugins({}),
        origin="the SAP_* variables",
    )


def _from_file(path: Path, variables: Mapping[str, str], roots: tuple[Path, ...]) -> Config:
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConfigError(f"{path} cannot be read as TOML in UTF-8: {error}") from None
    try:
        return from_document(document, path, variables, roots)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error.message}", hint=error.hint) from None


def from_document(
    document: dict[str, Any], path: Path, variables: Mapping[str, str], roots: tuple[Path, ...] = ()
) -> Config:
    if (version := document.get("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise ConfigError(f"This release reads version {FORMAT_VERSION}, not {version!r}.")
    note_references(document)  # Also those of callers, which only an HTTP server reads.
    top = as_table(document, "", [*_GENERAL, *_SERVER, *_EVERYWHERE])
    general = _read({key: top[key] for key in _EVERYWHERE if key in top}, str)
    limits = _limits(variables)
    systems = {
        name.upper(): limited(limited(_profile(name, table, path.parent), general), limits)
        for name, table in as_table(top.get("systems", {}), "systems.").items()
    }
    shared = [name for name, system in systems.items() if not system.pp_enabled]
    if shared and as_boolean(variables.get("pp_enabled", False), "SAP_PP_ENABLED"):
        raise ConfigError(
            f"SAP_PP_ENABLED is set, but {shared[0]} would log all callers on as one user.",
            hint="Beside a file, set pp_enabled there for each system, and remove the variable.",
        )
    if "systems" not in top:
        raise _no_system()
    config = Config(
        systems=systems,
        default_system=as_text(top.get("default_system") or "", "default_system") or None,
        require_system=top.get("default_system") is False,
        storage=_storage(top, path.parent, roots),
        plugins=_plugins(top),
        origin=str(path),
        path=path,
        server={key: top[key] for key in _SERVER if key in top},
        warnings=tuple(_idle_variables(variables, limits, list(systems.values()))),
    )
    if config.default_system:
        config.system(config.default_system)
    return config


def _idle_variables(
    variables: Mapping[str, str], limits: Mapping[str, Any], systems: list[SystemConfig]
) -> Iterator[str]:
    for key in variables:
        if key not in (*limits, *SECRET_KEYS):
            yield f"{_variable_name(key)} has no effect beside a configuration file."
        elif key in limits and permits_more(key, limits[key], systems):
            yield f"{_variable_name(key)} cannot permit more than the configuration file does."


def _profile(name: str, table: object, folder: Path) -> SystemConfig:
    prefix = f"systems.{name.upper()}."
    values = _profile_values(as_table(table, prefix, _SETTINGS), prefix, folder)
    return _system(name, values, prefix.__add__)


def _profile_values(table: Mapping[str, Any], prefix: str, folder: Path) -> dict[str, Any]:
    values = _read(table, prefix.__add__)
    for key in SECRET_KEYS:
        if key in values and not Secret(values[key]).is_reference:
            raise ConfigError(f'{prefix}{key} must be a reference: "env:NAME" or "keyring:NAME".')
    return values | {key: folder / v for key, v in values.items() if isinstance(v, Path)}


def _system(name: str, values: dict[str, Any], label: Callable[[str], str]) -> SystemConfig:
    _require(values, label, [] if NAMES_A_SYSTEM & values.keys() else ["url"])
    policy = Policy(**{key: values.pop(key) for key in _POLICY if key in values})
    return SystemConfig(name=name, policy=policy, **values)


def _require(values: Mapping[str, Any], label: Callable[[str], str], keys: list[str]) -> None:
    hint = ""
    if set(logon_methods(values)) <= {"password"}:
        keys = [*keys, "user", "password"]
        others = (
            "client_cert",
            "kerberos",
            "bearer_token",
            "cookie_file",
            "btp_service_key_file",
            "sso",
        )
        hint = (
            f"Set {label('password')} to keyring:NAME, and run `adt-mcp login`. To log on without"
            f" a password, set one of {', '.join(map(label, others))}."
        )
    if missing := [key for key in dict.fromkeys(keys) if key not in values]:
        names = ", ".join(map(label, missing))
        raise ConfigError(f"Not set: {names}.", hint=hint if "password" in missing else "")


def _logon_files(table: object, folder: Path) -> Iterator[Path]:
    """The credential files of callers, at whatever depth their logons stand."""
    if isinstance(table, list):
        for item in table:
            yield from _logon_files(item, folder)
    elif isinstance(table, dict):
        for key, value in table.items():
            if key.lower() in FILE_KEYS and isinstance(value, str) and value:
                yield folder / as_path(value, key)
            yield from _logon_files(value, folder)


def _plugins(top: Mapping[str, Any]) -> tuple[str, ...]:
    names = as_list(variable("ADT_MCP_PLUGINS") or top.get("plugins", []), "plugins")
    return tuple(dict.fromkeys(name.strip() for name in names if name.strip()))


def _storage(top: Mapping[str, Any], folder: Path, default_roots: tuple[Path, ...]) -> Storage:
    audit = as_table(top.get("audit", {}), "audit.", ["enabled", "path"])
    named = (variable("SAP_FILE_ROOTS") or None, top.get("file_roots"))
    roots = [_roots(listed, folder) for listed in named if listed is not None]
    enabled = (
        variable("ADT_MCP_AUDIT") or variable("SAP_ADT_MCP_AUDIT") or audit.get("enabled", True)
    )
    path = variable("ADT_MCP_AUDIT_FILE") or audit.get("path")
    return Storage(
        audit_enabled=as_boolean(enabled, "audit.enabled (ADT_MCP_AUDIT)"),
        audit_path=folder / as_path(path, "audit.path") if path else None,
        file_roots=reduce(common_folders, roots) if roots else default_roots,
    )


def _roots(listed: object, folder: Path) -> tuple[Path, ...]:
    names = filter(None, map(str.strip, as_list(listed, "file_roots")))
    return tuple(folder / as_path(name, "file_roots") for name in names)


def _read(raw: Mapping[str, Any], label: Callable[[str], str]) -> dict[str, Any]:
    return {
        key: _READERS.get(_SETTINGS[key].type, as_text)(value, label(key))
        for key, value in raw.items()
        if not (key in FILE_KEYS and value == "")
    }


_READERS: dict[object, Callable[[object, str], object]] = {
    bool: as_boolean,
    int: as_number(int),
    float: as_number(float),
    tuple[str, ...]: as_list,
    Path | None: as_path,
}
