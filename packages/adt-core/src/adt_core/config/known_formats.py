"""The files in which SAP Logon, Eclipse and the Fiori tools keep their systems.

Only named attributes are taken, and never SAP Logon's notes: people keep passwords in them.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qs, urlsplit

from attrs import evolve, frozen

from adt_core.errors import InvalidInput
from adt_core.wire.xml import Node

_ROUTER = "SAP GUI reaches it through a SAProuter, which HTTP does not pass. You may need a VPN."
_SNC = "SAP GUI logs on by SNC, which HTTP does not have. You may need another single sign-on."
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f"}


def _printable(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


@frozen(kw_only=True)
class KnownSystem:
    """A system that another program knows. What that does not tell is empty."""

    title: str
    """What that program calls it."""
    source: str
    """`SAP Logon`, `Eclipse` or `Fiori tools`."""
    system_id: str = ""
    url: str = ""
    is_guess: bool = False
    """The URL is derived from SAP GUI's address. Have it confirmed before a password goes there."""
    client: str = ""
    user: str = ""
    language: str = ""
    uses_browser: bool = False
    """That program logs on through a browser."""
    notes: tuple[str, ...] = ()

    def __attrs_post_init__(self) -> None:
        for name in ("title", "system_id", "url", "client", "user", "language"):
            object.__setattr__(self, name, _printable(getattr(self, name)))

    @property
    def name(self) -> str:
        """A name for it in the configuration."""
        return re.sub(r"\W+", "_", self.system_id or self.title).strip("_").upper()[:40]


def split_address(address: str) -> tuple[str, str]:
    """Take any address of a system apart, such as that of its launchpad.

    Args:
        address: A URL, or a host with or without port, which stands for HTTPS.

    Returns:
        The system's URL, without any user and password, and the client if the address names one.

    Raises:
        InvalidInput: It is no HTTP address.

    """
    text = address.strip()
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
        host = parts.netloc.rpartition("@")[2]
        is_host = parts.port != 0 and parts.hostname and re.fullmatch(r"[\w.:\[\]-]+", host)
        if is_host and parts.scheme in {"http", "https"}:
            prefix = re.sub(r"(?i)(/(sap|nwbc|ui)(/.*)?|/+)$", "", parts.path)
            client = parse_qs(parts.query).get("sap-client", [""])[0]
            return f"{parts.scheme}://{host}{prefix}", client
    except ValueError:
        pass
    raise InvalidInput("That is no address like https://host:44300.")


def _split(address: str) -> tuple[str, str]:
    try:
        return split_address(address)
    except InvalidInput:
        return "", ""


def _guess(host: str, instance: str = "") -> str:
    """By convention, instance NN has HTTPS on port 443NN. A logon group has no one instance."""
    host = re.sub(r"(?i)^.*/H/|/S/.*$", "", host.strip())  # What a router string leads to.
    return _split(f"{host}:443{instance}" if re.fullmatch(r"\d\d", instance) else host)[0]


def from_sap_logon(landscapes: Sequence[Node]) -> Iterator[KnownSystem]:
    """The systems of all landscape files, whose entries refer to those of the others."""
    services, servers = (
        [node for landscape in landscapes for node in landscape.children(path)]
        for path in ("Services/Service", "Messageservers/Messageserver")
    )
    by_id = {node["uuid"]: node for node in (*services, *servers) if node["uuid"]}
    for entry in services:
        target = by_id.get(entry["link"], entry)  # A shortcut adds a client and a user.
        client, notes = "", [_ROUTER] if target["routerid"] else []
        server = by_id.get(target["msid"], Node(""))
        if is_guess := target["type"] == "SAPGUI":
            host, _, port = target["server"].partition(":")
            url = _guess(server["host"]) if target["msid"] else _guess(host, port.strip()[2:])
            notes += [_SNC] if target["sncname"] and target["sncop"] not in {"-1", "0"} else []
        elif target["type"] in {"FIORI", "NWBC"}:
            url, client = _split(target["url"])
        else:
            continue
        yield KnownSystem(
            title=entry["name"],
            source="SAP Logon",
            system_id=entry["systemid"] or target["systemid"] or server["name"],
            url=url,
            is_guess=is_guess,
            client=entry["client"] or target["client"] or client,
            user=entry["user"],
            language=entry["language"],
            notes=tuple(notes),
        )
    used = {entry[key] for entry in services for key in ("msid", "systemid")} - {""}
    for server in servers:
        if server["host"] and not used & {server["uuid"], server["name"]}:
            yield KnownSystem(
                title=server["description"] or server["name"],
                source="SAP Logon",
                system_id=server["name"],
                url=_guess(server["host"]),
                is_guess=True,
            )


def properties(text: str) -> dict[str, str]:
    """The entries of a properties file, as Java writes it."""

    def unescaped(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else _ESCAPES.get(found[2], found[2])

    pairs = re.findall(r"^[ \t]*([\w.]+)[ \t]*[=:](.*)", text, re.MULTILINE)
    return {k: re.sub(r"\\(?:u([\da-fA-F]{4})|(.))", unescaped, v.strip()) for k, v in pairs}


def from_eclipse(project: Mapping[str, str], logon: Sequence[KnownSystem]) -> KnownSystem:
    """A project's system. Many projects have no address, and only name an entry of SAP Logon."""
    system_id, entry = project.get("systemId", ""), project.get("systemConfiguration", "")
    own = KnownSystem(
        title=entry or system_id,
        source="Eclipse",
        system_id=system_id,
        url=_guess(project.get("server", ""), project.get("systemNumber", ""))
        or _guess(project.get("messageServer", "")),
        is_guess=True,
        client=project.get("client", ""),
        user=project.get("user", ""),
        language=project.get("language", ""),
        notes=(_ROUTER,) * bool(project.get("router"))
        + (_SNC,) * (project.get("SSOEnabled") == "1" and bool(project.get("partnerName"))),
    )
    # The system id alone would not do: a consultant has a DEV at each customer.
    named = {(x.url, x.notes) for x in logon if x.is_guess and x.title == own.title}
    if own.url or len(named) != 1:
        return own
    [(url, notes)] = named
    return evolve(own, url=url, notes=notes)


def from_fiori_tools(systems: Mapping[str, Any]) -> Iterator[KnownSystem]:
    """The ABAP systems among the saved ones. Their users and passwords are not in the file."""
    for saved in systems.values():
        entry = {k: v for k, v in saved.items() if v} if isinstance(saved, dict) else {}
        url, client = _split(str(entry.get("url", "")))
        if url and entry.get("connectionType", "abap_catalog") == "abap_catalog":
            info = entry.get("systemInfo")
            yield KnownSystem(
                title=str(entry.get("name", url)),
                source="Fiori tools",
                system_id=str(info.get("systemId") or "") if isinstance(info, dict) else "",
                url=url,
                client=str(entry.get("client", client)),
                uses_browser=entry.get("authenticationType") in ("reentranceTicket", "oauth2"),
            )
