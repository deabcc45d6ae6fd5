"""The form of a system: its fields, and their conversion from and to the file's table."""

import re
from collections.abc import Mapping
from typing import Any, Literal

import attrs
from attrs import frozen

from adt_core import Policy, Secret, SystemConfig
from adt_core.config import FILE_KEYS, LOGON_KEYS, SECRET_KEYS, logon_methods
from adt_core.config.editing import Profile
from adt_core.config.importing import KnownSystem
from adt_core.config.values import as_boolean, as_number
from adt_core.errors import ConfigError, InvalidInput
from adt_core.policy import names_in

METHODS = {
    "password": "Password",
    "browser": "Single sign-on",
    "btp": "BTP service key",
    "destination": "BTP destination",
    "certificate": "Client certificate",
    "kerberos": "Kerberos",
    "bearer": "Bearer token",
    "cookies": "Cookies",
}
MODES = {"visible": "In a window", "headless": "Hidden, with the password", "cdp": "My open Chrome"}
GUESSED = (
    "The URL is a guess from SAP GUI's address. The right one starts the address of your Fiori"
    " launchpad, and transaction SMICM shows it under Goto > Services."
)
_REVIEWS = {
    "destructive": "What destroys or releases",
    "always": "Every change",
    "never": "Nothing",
}
_PRODUCTIVE = "Else a client that SAP marks so is read-only."
_NEEDS = {
    "btp": "a service key or its file",
    "destination": "its name",
    "certificate": "the certificate file",
    "bearer": "the token",
    "cookies": "the cookies or their file",
    "browser": "a browser mode",
}
_NO_PATH = re.compile(r'^[^/\\]*=|\{\s*"|-----BEGIN|\t(TRUE|FALSE)\t')
"""Cookies, a service key or a private key, pasted where the name of their file belongs."""
_DEFAULTS: dict[str, object] = {
    field.name: field.default for cls in (SystemConfig, Policy) for field in attrs.fields(cls)
}


@frozen
class Field:
    """A field of the form. One of kind `kept` is shown empty, and keeps its value if left so."""

    key: str
    label: str
    kind: Literal["text", "number", "list", "switch", "choice", "kept"] = "text"
    hint: str = ""
    example: str = ""
    methods: tuple[str, ...] = ()
    """The logon methods that it belongs to, if not to all."""
    choices: Mapping[str, str] = attrs.field(factory=dict)

    @property
    def is_secret(self) -> bool:
        return self.key in SECRET_KEYS


def _logon(key: str, label: str, kind: Any, methods: str, hint: str = "") -> Field:
    choices = MODES if kind == "choice" else {}
    return Field(key, label, kind, hint, methods=tuple(methods.split()), choices=choices)


GROUPS = {
    "Connection": (
        Field("url", "URL", example="https://dev.example.com:44300"),
        Field("client", "Client", example="100"),
        Field("language", "Language", example="EN"),
    ),
    "Logon": (
        _logon("user", "User", "text", " ".join(METHODS)),
        _logon("password", "Password", "kept", "password browser"),
        _logon("sso", "Browser", "choice", "browser", "For Hidden, enter user and password."),
        _logon("btp_service_key", "Service key", "kept", "btp", "Its JSON text. It names the URL."),
        _logon("btp_service_key_file", "Or its file", "kept", "btp"),
        _logon("btp_destination", "Destination", "text", "destination", "It names the URL."),
        _logon(
            "pp_enabled", "Principal propagation", "switch", "destination", "Each as themselves."
        ),
        _logon("client_cert", "Certificate file", "text", "certificate", ".p12, .pfx or PEM."),
        _logon("client_key", "Key file", "text", "certificate", "Unless the certificate has it."),
        _logon("client_key_passphrase", "Key passphrase", "kept", "certificate"),
        _logon(
            "kerberos_spn", "Service name", "text", "kerberos", "By default HTTP/ and the host."
        ),
        _logon("bearer_token", "Token", "kept", "bearer"),
        _logon("cookie_string", "Cookies", "kept", "cookies", "As in a Cookie header."),
        _logon("cookie_file", "Or their file", "kept", "cookies", "In Netscape format."),
    ),
    "Permissions": (
        Field("read_only", "Read-only", "switch", "Beats all that changes or runs anything."),
        Field("allow_writes", "Write", "switch", "Create, change, delete and activate."),
        Field("allow_data_preview", "Table data", "switch", "Read a named table or view."),
        Field("allow_free_sql", "Free SQL", "switch", "Run the caller's SELECT."),
        Field("allow_transport_writes", "Transports", "switch", "Create and release. Needs Write."),
        Field("allow_git_writes", "Git", "switch", "Pull and push. Needs Write."),
        Field("allow_execute", "Run code", "switch", "Classes, jobs, risky tests and traces."),
        Field("allow_debug", "Debug", "switch", "Halts your own live requests."),
        Field("allow_debug_other_users", "Debug others", "switch", "And other users' requests."),
        Field("allow_raw_writes", "Raw changes", "switch", "In any package. Needs Write."),
        Field(
            "allowed_packages", "Writable packages", "list", "Such as $TMP, Z*. A * is any text."
        ),
        Field("review", "Review", "choice", "What a person must accept first.", choices=_REVIEWS),
    ),
    "Advanced": (
        Field("allowed_transports", "Usable transport requests", "list"),
        Field("deny_actions", "Denied actions", "list", example="SAPWrite.delete"),
        Field("blocked_tables", "Blocked tables", "list", "Beside the built-in list."),
        Field("unblocked_tables", "Unblocked tables", "list", "Exceptions from the built-in list."),
        Field("timeout", "Timeout in seconds", "number", example="60"),
        Field("max_concurrent", "Requests at a time", "number", example="8"),
        Field("ca_file", "CA file", hint="A PEM file to trust beside the system's store."),
        Field("allow_productive_changes", "Change a productive client", "switch", _PRODUCTIVE),
        Field("insecure", "Skip the certificate check", "switch", "Prefer a CA file."),
        Field("disable_saml", "Bypass single sign-on", "switch", "Ask for the password logon."),
    ),
}
_FIELDS = [field for group in GROUPS.values() for field in group]


def method_of(settings: Mapping[str, Any]) -> str:
    return next(iter(logon_methods(settings).values()), "password")


def filled(settings: Mapping[str, Any]) -> dict[str, str]:
    """The form's values for a system's table in the file."""
    shown = {field.key: _shown(field, settings) for field in _FIELDS if field.kind != "kept"}
    return without_secrets(shown | {"method": method_of(settings)})


def proposed(system: KnownSystem) -> dict[str, str]:
    """The form's values for a new, read-only system that another program knows."""
    values = {key: getattr(system, key) for key in ("name", "url", "client", "user", "language")}
    method = "browser" if system.uses_browser else "password"
    guess = GUESSED if system.is_guess and system.url else ""
    remarks = " ".join(filter(None, [guess, *system.notes]))
    return filled({}) | values | {"method": method, "read_only": "on", "remarks": remarks}


def without_secrets(form: Mapping[str, str]) -> dict[str, str]:
    """The form's values without secrets, so that the page can show them again."""
    hidden = {*SECRET_KEYS, *_pasted(form)}
    values = {key: value for key, value in form.items() if key not in hidden}
    return values | {"url": re.sub(r"(^|(?<=//))[^/]*:.*@", "", form.get("url", ""))}


def _pasted(form: Mapping[str, str]) -> list[str]:
    return [key for key in FILE_KEYS if _NO_PATH.search(form.get(key, ""))]


def kept(settings: Mapping[str, Any]) -> dict[str, str]:
    """For each `kept` field that is set, a text that says where its value is stored."""
    keys = [field.key for field in _FIELDS if field.kind == "kept" and settings.get(field.key)]
    places = {key: str(settings[key]) for key in keys}
    return {
        key: place if key not in SECRET_KEYS or place.startswith("env:") else "the stored one"
        for key, place in places.items()
    }


def submitted(form: Mapping[str, str], old: Mapping[str, Any]) -> Profile:
    """The settings that differ from `old`. A new logon method removes the former one's settings."""
    method = form.get("method", "password")
    if method not in METHODS:
        raise InvalidInput("Choose a way to log on.")
    settings: dict[str, object] = {}
    if method != method_of(old):
        settings = {key: None for key in LOGON_KEYS if key in old and key != "user"}
        if method == "kerberos":
            settings["kerberos"] = True
    rest, secrets = {key: value for key, value in old.items() if key not in settings}, {}
    fields = [field for field in _FIELDS if method in (field.methods or METHODS)]
    for field in fields:
        text = _entered(field, form)
        if field.kind != "kept":
            if " ".join(text.split()) != " ".join(_shown(field, rest).split()):
                settings[field.key] = _value(field, text.strip())
        elif text.strip() and field.is_secret:
            secrets[field.key] = _secret(field, text)
        elif text.strip() or form.get(f"drop_{field.key}"):
            settings[field.key] = text.strip() or None
    either = {field.key for field in fields if field.kind == "kept"}  # A secret and its file.
    if entered := {key for key in either if form.get(key, "").strip()}:
        settings |= dict.fromkeys(either - entered)
    _require_complete(method, {**old, **settings, **secrets})
    return Profile(settings, secrets)


def with_form_labels(problem: str) -> str:
    """An error of the configuration, with the form's labels in place of the file's keys."""
    labels = {field.key: field.label for field in _FIELDS}
    problem = re.sub(r"^System \S+: |^systems\.\S+\.(?=\w+ )", "", problem)
    return re.sub(r"(?:^|(?<=; ))\w+", lambda found: labels.get(found[0], found[0]), problem)


def _require_complete(method: str, settings: Mapping[str, Any]) -> None:
    if method_of(settings) != method:
        raise InvalidInput(f"{METHODS[method]}: enter {_NEEDS.get(method, 'the password')}.")
    needed = {"url": "the URL"} if method not in {"btp", "destination"} else {}
    if method == "password":
        needed |= {"user": "the user", "password": "the password"}
    if missing := [words for key, words in needed.items() if not settings.get(key)]:
        raise InvalidInput(f"Enter {' and '.join(missing)}.")


def _entered(field: Field, form: Mapping[str, str]) -> str:
    if field.key in _pasted(form):
        raise InvalidInput(f"{field.label}: enter the path of a file, not its contents.")
    return form.get(field.key, "")


def _secret(field: Field, text: str) -> str:
    """An entered secret. A reference is refused: it could send an unknown secret to any URL."""
    if Secret(text.strip()).is_reference:
        raise InvalidInput(
            f"{field.label}: enter the secret itself.",
            hint="References such as env:NAME can be set in the file.",
        )
    return text if field.key in {"password", "client_key_passphrase"} else text.strip()


def _shown(field: Field, settings: Mapping[str, Any]) -> str:
    has_default = field.kind in {"list", "choice"}
    value = settings.get(field.key, _DEFAULTS[field.key] if has_default else "")
    if field.kind == "switch":
        try:
            return "on" if as_boolean(value or False, field.key) else ""
        except ConfigError:
            return "on" if field.key == "read_only" else ""
    if field.kind == "choice":
        return str(value).strip().lower()
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _value(field: Field, text: str) -> object:
    if field.kind == "switch":
        return bool(text)
    if field.kind == "list":  # An empty list must not fall back to a default that permits more.
        return list(names_in(text.replace(";", ",")))
    if field.kind == "number" and text:
        return as_number(int if text.isdecimal() else float)(text, field.label)
    return text or None
