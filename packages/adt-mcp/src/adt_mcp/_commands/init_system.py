"""The questions of `adt-mcp init` about a system. The answers fill in the web admin's form."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from adt_core import AdtError, Secret, SystemConfig, connect, on_progress
from adt_core.config import is_secure_url
from adt_core.config.editing import ConfigFile, Profile
from adt_core.config.importing import KnownSystem, find_systems, split_address
from adt_core.errors import Conflict, InvalidInput, LogonFailed
from adt_mcp._commands.prompts import agrees, ask, ask_secret, choose, say, show
from adt_mcp._team.admin import system_form

_METHODS = {
    "password": "User and password",
    "browser": "Single sign-on in a browser window",
    "kerberos": "Kerberos, with the account of this computer",
    "certificate": "Client certificate in a file",
    "btp": "Service key of a BTP ABAP environment",
}
_LISTED = 20
_ANY_SYSTEM = Profile({"url": "https://example.invalid", "sso": "visible"})
"""For trying whether the file takes a name, before the other questions are asked."""


async def add_system(file: ConfigFile, places: Sequence[str]) -> tuple[str, bool]:
    """Ask for a system, and save it. Returns its name, and whether its logon has worked."""
    form = system_form.proposed(_chosen(_known_systems(places)))
    form["name"] = _ask_name(form["name"], file)
    works = await _ask_until_it_works(form)
    say("\nAgents can read the source code of this system. They get no table data.")
    if agrees("May they also change and activate objects?"):
        packages = ask("In which packages, such as $TMP, ZSHOP*", "$TMP")
        form |= {"read_only": "", "allow_writes": "on", "allowed_packages": packages}
    file.add({form["name"]: system_form.submitted(form, {})})
    return form["name"], works


async def _ask_until_it_works(form: dict[str, str]) -> bool:
    """Each logon follows a new answer. False if the person keeps a system that did not work."""
    while True:
        _ask_logon(form)
        try:
            system = _unsaved(form["name"], system_form.submitted(form, {}))
        except AdtError as error:
            say(f"\n{error}")
            continue
        try:
            async with connect(system) as sap:
                with on_progress(lambda step: say(f"{step} ...")):
                    status = await sap.logon.login()
        except AdtError as error:
            problem = error
        else:
            say(f"Logged on{f' as {status.user}' if status.user else ''}.")
            return True
        told = str(problem).replace(f" {system.password.how_to_replace}", "")  # It is asked anew.
        say(f"\n{told}\n\nNothing is saved yet.")
        if system.password and isinstance(problem, LogonFailed):
            say("SAP locks a user after a few failed logons, often three.")
        match choose("What now", ["Correct my answers", "Save it, and fix that later", "Stop"]):
            case 1:
                return False
            case 2:
                raise InvalidInput("No system was set up.")
        if "ca_file" in told:
            form["ca_file"] = _ask_file("PEM file of the certificate's issuer", optional=True)


def _known_systems(places: Sequence[str]) -> Sequence[KnownSystem]:
    also, asked = list(places), set[str]()
    found = find_systems(also)
    while place := next((x for x in found.elsewhere if x not in asked), None):
        asked.add(place)
        say(f"\nThere may be more systems in {place!r}, which can be on the network.")
        if re.match("(?i)https?:", place):
            say("To see them, save that file, and run `adt-mcp init FILE`.")
        elif agrees("Read it?"):
            also.append(place)
            found = find_systems(also)
    for note in found.notes:
        say(note)
    return found.systems


def _chosen(systems: Sequence[KnownSystem]) -> KnownSystem:
    by_hand = KnownSystem(title="DEV", source="")
    if not systems:
        say("\nSAP Logon, Eclipse and the Fiori tools know no system here, so please describe it.")
        return by_hand
    say(f"\nSAP Logon, Eclipse and the Fiori tools know {len(systems)} system(s).")
    rows = {_row(system): system for system in systems}
    if len(rows) > _LISTED:
        words = ask("Part of its name or host, or Enter for all").casefold().split()
        rows = {row: x for row, x in rows.items() if all(w in row.casefold() for w in words)}
    return [*rows.values(), by_hand][choose("Which one", [*rows, "Another system"])]


def _row(system: KnownSystem) -> str:
    facts = (system.url, system.client and f"client {system.client}", system.user)
    title = system.title if system.system_id in system.title else f"{system.name} {system.title}"
    return f"{title} ({system.source})\n       {', '.join(filter(None, facts)) or 'no address'}"


def _ask_name(proposal: str, file: ConfigFile) -> str:
    show()
    while True:
        name = ask("A short name, by which agents call it", proposal).upper()
        try:
            file.add({name: _ANY_SYSTEM}, dry_run=True)
        except (Conflict, InvalidInput) as error:
            say(str(error))
            proposal = ""
        else:
            return name


def _ask_logon(form: dict[str, str]) -> None:
    say("\nHow do you log on to it in a browser, as for the Fiori launchpad?")
    methods = list(_METHODS)
    default = methods.index(form["method"])
    form["method"] = method = methods[choose("Logon", list(_METHODS.values()), default)]
    form["password"] = ""  # That of an earlier try.
    show()
    if method == "btp":
        form["btp_service_key_file"] = _ask_file("The file with the service key")
        form |= {"url": "", "client": "", "user": ""}  # The key and the browser tell these.
        return
    _ask_address(form)
    form["client"] = ask("Client", form["client"] or "100", "[0-9]{1,3}", "three digits")
    form["language"] = ask("Language", form["language"] or "EN", r"\w\w", "two letters")
    if method == "password":
        form["user"] = ask("User", form["user"], ".+", "your SAP user")
        form["password"] = ask_secret(f"Password of {form['user']}")
        return
    form |= {"user": "", "sso": "visible"}
    if method == "certificate":
        form["client_cert"] = _ask_file("Certificate file (.p12, .pfx or PEM)")
        form["client_key"] = _ask_file("Key file", optional=True)
        form["client_key_passphrase"] = ask_secret("Passphrase, or Enter for none")


def _ask_address(form: dict[str, str]) -> None:
    if remarks := form.pop("remarks", ""):
        say(remarks)
    while True:
        answer = ask("URL, such as https://host:44300", form["url"], ".+", "the system's address")
        try:
            form["url"], client = split_address(answer)
        except InvalidInput as error:
            say(str(error))
            continue
        form["client"] = client or form["client"]
        if not is_secure_url(form["url"]):
            say("That is not HTTPS, so others on the network could read your logon.")
        if agrees(f"Your logon will be sent to {form['url']}. Is that your system?"):
            return


def _ask_file(question: str, *, optional: bool = False) -> str:
    while True:  # Windows copies a path with quotes.
        answer = ask(f"{question}, or Enter for none" if optional else question).strip("\"'")
        file = Path(answer).expanduser().absolute()
        if optional and not answer:
            return ""
        if file.is_file():
            return str(file)
        say("There is no such file.")


def _unsaved(name: str, profile: Profile) -> SystemConfig:
    """The system, with secrets that are not stored yet."""
    settings: dict[str, Any] = {
        key: Path(str(value)) if key == "ca_file" else value
        for key, value in profile.settings.items()
        if value is not None and key != "read_only"
    }
    settings |= {key: Secret(value, "the prompt") for key, value in profile.secrets.items()}
    return SystemConfig(name=name, **settings)
