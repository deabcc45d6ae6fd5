"""What a folder remembers about each system: `.push-state.json`, and the base texts beside it."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

from attrs import Factory, define

from adt_core._util import progress
from adt_core._write.merge import incoming
from adt_core._write.merge.incoming import IncomingChange
from adt_core.abap.text import source_hash
from adt_core.config import SystemConfig
from adt_core.errors import Conflict, InvalidInput, StorageError
from adt_core.objects.types import FUNCTION
from adt_core.services.sync._abapgit import DEFINITION, functions
from adt_core.services.sync._folder import SyncFolder

if TYPE_CHECKING:
    from cattrs import Converter

FORMAT_VERSION = 2
STATE_FILE = ".push-state.json"
BASE_FOLDER = ".push-base"
LOG_FILE = f"{BASE_FOLDER}/.changes.jsonl"
"""What a run has recorded since it wrote the state file. Only a run that was killed leaves it."""
LOCK_WAIT = 30.0
_BASE_TEXT = re.compile(rf"{re.escape(BASE_FOLDER)}/[0-9a-f]{{16}}\.txt")


@define
class PartRecord:
    """What is remembered about one part. Each field is the hash of a text."""

    sap: str | None = None
    """The baseline: SAP's text when it was last in step with the file."""
    local: str | None = None
    """The file at that time, which differs where SAP lays a text out anew."""
    pulled: str | None = None
    """The file as a pull wrote it."""
    sending: str | None = None
    """The text of a write that was begun, and is not yet confirmed."""
    sending_from: str | None = None
    """The file that `sending` was made from, if the whole file was sent."""
    conflicts: dict[str, str] = Factory(dict)
    """For each change on SAP that was shown as a conflict, the file's lines at its place then."""
    incoming: list[IncomingChange] = Factory(list)
    accepted: str | None = None
    """A file that is meant as it is, although it takes back some of `incoming`."""


@define
class ObjectRecord:
    """One object on one system."""

    type: str = ""
    description: str = ""
    parts: dict[str, PartRecord] = Factory(dict)
    created_by_this_manifest: str | None = None
    """The `owner` of the folder contents that created it."""
    creating: str | None = None
    """The same, for a creation that was begun, and is not yet confirmed."""
    checked: str | None = None
    """A digest of the texts that the last sync checked clean."""
    xml: str = ""
    """The hash of its XML files after the last pull or sync, which tells of any edit since."""
    attributes: dict[str, str] = Factory(dict)
    """The baseline of each attribute in its XML: the value that the file and SAP last shared."""

    def part(self, name: str) -> PartRecord:
        return self.parts.setdefault(name, PartRecord())


@define
class _System:
    package: str = ""
    objects: dict[str, ObjectRecord] = Factory(dict)


@define
class _Document:
    version: int
    systems: dict[str, _System]


@define
class _Change:
    """A line of the log. It counts only on top of the state file that has the hash `after`."""

    version: int
    after: str
    system: str
    key: str
    record: ObjectRecord


@cache
def _converter() -> "Converter":
    from cattrs import Converter

    converter = Converter(omit_if_default=True, forbid_extra_keys=True)
    converter.register_structure_hook(str, lambda value, _: str.strip(value))  # Nothing but text.
    return converter


class SyncState:
    """The state for one system. In a dry run, nothing of it is stored."""

    def __init__(self, folder: SyncFolder, config: SystemConfig, *, dry_run: bool) -> None:
        self._folder, self._dry_run = folder, dry_run
        self._document = _load(folder)
        self._address = config.address
        self._own = self._document.systems.setdefault(self._address, _System())
        self.objects = self._own.objects
        self._texts: dict[str, str] = {}
        self._written: str | None = None
        """The hash of the state file, once this run has written it."""

    @property
    def package(self) -> str:
        """The folder's package on this system, or else on another."""
        systems = (self._own, *self._document.systems.values())
        return next((each.package for each in systems if each.package), "")

    @property
    def bound_package(self) -> str:
        """The folder's package on this system."""
        return self._own.package

    def bind(self, package: str) -> None:
        self._own.package = package

    def record(self, key: str) -> ObjectRecord:
        return self.objects.setdefault(key, ObjectRecord())

    def pulled_record(self, key: str) -> ObjectRecord:
        """What a pull from any system noted of the object's type and description."""
        records = (each.objects.get(key) for each in (self._own, *self._document.systems.values()))
        return next((record for record in records if record and record.type), ObjectRecord())

    def store_text(self, text: str) -> str:
        """Have the text stored with the next save, under the hash that is returned."""
        digest = source_hash(text)
        self._texts[digest] = text
        return digest

    def text(self, digest: str | None) -> str | None:
        """The stored text with this hash. None if it was lost or altered."""
        if not (digest and digest.isalnum()):
            return None
        text = self._texts.get(digest, self._folder.read(f"{BASE_FOLDER}/{digest}.txt"))
        return text if text is not None and source_hash(text) == digest else None

    def taken_back(self, key: str, part: str, base: str, file: str) -> str:
        """The file's diff from its baseline, if it undoes a change that has come from SAP."""
        record = self.objects.get(key, ObjectRecord()).parts.get(part)
        if not (record and record.incoming) or record.accepted == source_hash(file):
            return ""
        return incoming.taken_back(record.incoming, *_framed(key, base, file))

    def accept(self, key: str, part: str, file: str, *, is_merged: bool = False) -> None:
        """Take a file as it is, although it undoes changes from SAP, or has merged them by hand."""
        record = self.record(key).part(part)
        record.accepted = source_hash(file)
        if is_merged and (base := self.text(record.sap)):
            record.incoming = incoming.with_merged(record.incoming, *_framed(key, base, file))

    def set_baseline(
        self,
        key: str,
        part: str,
        sap: str,
        local: str | None,
        *,
        is_incoming: bool = False,
        was: str | None = None,
    ) -> None:
        """Move the baseline to the text `sap`. `local` is the hash of a file that matches it.

        It `is_incoming` if the change was made on SAP, and the file has taken it over. What the
        file `was` stands in for the former baseline, if that text is lost.
        """
        record = self.record(key).part(part)
        if record.sap != source_hash(sap):
            is_incoming &= part != DEFINITION  # That only repeats the source.
            if is_incoming or record.incoming:
                old = self.text(record.sap) if record.sap else ""
                texts = _framed(key, (was or sap) if old is None else old, sap)
                record.incoming = incoming.moved_on(
                    record.incoming, *texts, is_incoming=is_incoming
                )
            record.sap, record.accepted = self.store_text(sap), None
        record.local = None if local == record.sap else local
        record.sending = record.sending_from = None
        record.conflicts.clear()

    def save(self, key: str | None = None) -> None:
        """Write new base texts, then the state, so that it never names a text that is not there.

        If only the record `key` has changed since the last save, that is appended to the log.
        """
        if self._dry_run:
            return
        while self._texts:
            digest, text = self._texts.popitem()
            name = f"{BASE_FOLDER}/{digest}.txt"
            if self._folder.read(name) != text:
                self._folder.write(name, text)
        if key and self._written:
            line = _Change(FORMAT_VERSION, self._written, self._address, key, self.objects[key])
            self._folder.append(LOG_FILE, json.dumps(_converter().unstructure(line)) + "\n")
            return
        text = json.dumps(_converter().unstructure(self._document)) + "\n"
        self._folder.write(STATE_FILE, text)
        self._folder.remove(LOG_FILE)
        self._written = source_hash(text)

    def finish(self) -> None:
        """Save, and drop the texts that nothing refers to any more."""
        for key in [key for key, record in self.objects.items() if record == ObjectRecord()]:
            del self.objects[key]
        self.save()
        needed = {
            f"{BASE_FOLDER}/{digest}.txt"
            for system in self._document.systems.values()
            for record in system.objects.values()
            for part in record.parts.values()
            for digest in (part.sap, part.sending)
        }
        for name in () if self._dry_run else self._folder.walk(BASE_FOLDER):
            is_ours = _BASE_TEXT.fullmatch(name) and not (self._folder.root / name).is_symlink()
            if is_ours and name not in needed:
                self._folder.remove(name)


def _framed(key: str, *texts: str) -> list[str]:
    """The texts in one form, whether they have ADT's signature of a module or abapGit's."""
    if key.startswith(f"{FUNCTION.name}:"):
        with suppress(InvalidInput):
            return [functions.as_abapgit_has_it(text, is_update=False) for text in texts]
    return list(texts)


def _load(folder: SyncFolder) -> _Document:
    from cattrs import BaseValidationError

    text = folder.read(STATE_FILE)
    if text is None:
        return _Document(FORMAT_VERSION, {})
    try:
        raw = json.loads(text)
        version = raw.get("version") if isinstance(raw, dict) else None
        if version in (1, FORMAT_VERSION):  # Version 1 only lacks fields.
            document = _converter().structure(raw | {"version": FORMAT_VERSION}, _Document)
            digest = source_hash(text)
            # What follows the last line break was cut off, and its write was never sent.
            for line in (folder.read(LOG_FILE) or "").split("\n")[:-1]:
                change = _converter().structure(json.loads(line), _Change)
                if change.after == digest:
                    document.systems[change.system].objects[change.key] = change.record
            return document
        problem = f"has version {version!r}, and this release reads up to {FORMAT_VERSION}"
    except (ValueError, RecursionError) as error:
        problem = f"is not JSON: {error}"
    except BaseValidationError:
        problem = f"does not have the fields of version {FORMAT_VERSION}"
    raise StorageError(
        f"{folder.root / STATE_FILE} {problem}.",
        hint="Restore it, or move it away and run status to record new baselines.",
    )


@asynccontextmanager
async def lock_folder(folder: SyncFolder) -> AsyncIterator[None]:
    """Allow one run at a time. The lock is the operating system's, so it ends with its process."""
    import filelock

    if folder.read(f"{BASE_FOLDER}/.gitignore") is None:
        folder.write(f"{BASE_FOLDER}/.gitignore", "*\n")
    lock = filelock.AsyncFileLock(folder.path(f"{BASE_FOLDER}/.lock"), run_in_executor=False)
    try:
        try:
            await lock.acquire(blocking=False)
        except filelock.Timeout:
            progress.report("Waiting for another run on this folder")
            await lock.acquire(timeout=LOCK_WAIT)
    except filelock.Timeout:
        raise Conflict(
            f"Another run is working on {folder.root}.", hint="Try again when it has ended."
        ) from None
    except OSError as error:
        raise StorageError(f"{folder.root} cannot be locked: {error}") from None
    try:
        yield
    finally:
        await lock.release()
