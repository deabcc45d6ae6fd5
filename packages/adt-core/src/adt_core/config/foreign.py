"""The variables of ARC-1, sap-adt-mcp and ADT MCP: each is taken, or said to have no effect."""

import json
import os
import re

from adt_core.config.model import FEATURES
from adt_core.config.values import as_boolean, as_list, as_number, as_path, variable
from adt_core.errors import ConfigError

_PATH = re.compile(r"^(?:[/\\.~]|\w:)|\.json$", re.IGNORECASE)
_FEATURE = {f"SAP_FEATURE_{name.upper()}": name for name in FEATURES}
_ACTIONS_OF = {
    ("transport",): "SAPTransport",
    ("abapGit", "gcts"): "SAPGit",
    ("flp",): "SAPManage.flp_*",
    ("ui5",): "SAPRead.BSP",
}
"""What ARC-1 does not offer once all of these features are off."""

_TAKEN = {
    *("ARC1_MAX_CONCURRENT", "ARC1_CACHE", "SAP_ADT_MCP_CACHE_TTL_MS", "SAP_ADT_MCP_AUDIT"),
    *("SAP_ADT_MCP_REPORT", "SAP_ADT_MCP_DEBUG", "ARC1_API_KEYS", "ARC1_HTTP_ADDR"),
    *("ARC1_PUBLIC_URL", "ARC1_ALLOWED_ORIGINS", "ARC1_RATE_LIMIT", "SAP_PP_ENABLED", *_FEATURE),
}
_WARMUP = "Nothing is sent at start-up: call SAPManage action=warmup once. Its index is kept."
_IMPORT = "Take that file over with `adt-mcp import-config FILE`."
_INSTEAD = {
    "ARC1_CACHE_WARMUP": _WARMUP,
    "ARC1_CACHE_FILE": "ADT_MCP_HOME moves the cache folder.",
    "ARC1_PORT": "Set ADT_MCP_PORT.",
    "ARC1_TOOL_MODE": "ADT_MCP_TOOLS=core lists fewer tools.",
    "ARC1_SCHEMA_NULLABLE_OPTIONALS": "Set ADT_MCP_NULLABLE_OPTIONALS.",
    "ARC1_PLUGINS": "Plugins are Python packages, named in ADT_MCP_PLUGINS.",
    "ARC1_LOG_": "The log goes to stderr, and SAP_VERBOSE adds each request.",
    "ARC1_UI": "--admin or --http serves the web admin.",
    "ARC1_MINIMAL_ERRORS": "Errors always quote SAP's text.",
    "SAP_ADT_MCP_CONFIG": _IMPORT,
    "ADT_MCP_SYSTEMS": _IMPORT,
    **dict.fromkeys(
        ("SAP_PP_STRICT", "SAP_PP_ALLOW_SHARED_COOKIES"),
        "With SAP_PP_ENABLED, no caller ever works under a shared logon.",
    ),
    "SAP_ALLOW_PLUGIN_": "A plugin has the same permissions as any action.",
    **dict.fromkeys(("SAP_OIDC_SCOPES", "SAP_OIDC_DISCOVERY"), ""),
    **dict.fromkeys(("ARC1_", "SAP_ADT_MCP_", "SAP_FEATURE_"), ""),
}
"""The advice for each variable without effect, by the start of its name. The first fit counts."""


def foreign_settings() -> dict[str, tuple[str, str]]:
    """The settings in other products' variables, by our key: the value, and the variables."""
    found = {}
    if text := variable(name := "ARC1_MAX_CONCURRENT"):
        found["max_concurrent"] = str(as_number(int)(text, name)), name
    if variable(name := "ARC1_CACHE"):
        found["cache"] = str(_choice(name, "auto", "memory", "sqlite", "none") != "none"), name
    if text := variable(name := "SAP_ADT_MCP_CACHE_TTL_MS"):
        found["cache_ttl"] = str(as_number(float)(text, name) / 1000), name
    for mode in ("on", "off"):
        if names := _in_mode(mode):
            found[f"features_{mode}"] = ",".join(_FEATURE[x] for x in names), ", ".join(names)
    return found


def destination_of_callers() -> dict[str, str]:
    """ARC-1 has a second destination for principal propagation. Then we need no other."""
    if not (name := variable("SAP_BTP_PP_DESTINATION")):
        return {}
    if not as_boolean(variable("SAP_PP_ENABLED") or False, "SAP_PP_ENABLED"):
        raise ConfigError("SAP_BTP_PP_DESTINATION needs SAP_PP_ENABLED=true.")
    return {"btp_destination": name}


def actions_turned_off() -> list[str]:
    """The actions that go with the features that ARC-1's variables turn off."""
    off = {_FEATURE[name] for name in _in_mode("off")}
    return [action for features, action in _ACTIONS_OF.items() if off.issuperset(features)]


def denied_actions(text: str) -> list[str]:
    """SAP_DENY_ACTIONS is a list, or as in ARC-1 the path of a file with a JSON array."""
    if not _PATH.search(text.strip()):
        return as_list(text, "SAP_DENY_ACTIONS")
    file = as_path(text.strip(), "SAP_DENY_ACTIONS")
    try:
        listed = json.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConfigError(f"SAP_DENY_ACTIONS: {file} cannot be read as JSON: {error}") from None
    if not isinstance(listed, list):
        raise ConfigError(f'SAP_DENY_ACTIONS: {file} must hold a list, such as ["SAPGit"].')
    return as_list(listed, f"Each entry of {file}")


def without_effect() -> list[str]:
    """A warning for each variable that is set, and that only another product reads."""
    return [
        f"{name} has no effect here. {_INSTEAD[start]}".rstrip()
        for name in sorted(filter(variable, os.environ.keys() - _TAKEN))
        if (start := next(filter(name.startswith, _INSTEAD), None))
    ]


def _in_mode(mode: str) -> list[str]:
    return [name for name in _FEATURE if _choice(name, "auto", "on", "off") == mode]


def _choice(name: str, *options: str) -> str:
    value = variable(name).strip().lower() or options[0]
    if value not in options:
        raise ConfigError(f"{name} must be one of {', '.join(options)}, not {value!r}.")
    return value
