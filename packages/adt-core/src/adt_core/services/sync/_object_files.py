"""Changing the files of one object for a pull."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from adt_core.abap.text import source_hash
from adt_core.errors import StorageError
from adt_core.services.sync import _abapgit, _attributes
from adt_core.services.sync._abapgit import TypeFacts
from adt_core.services.sync._comparison import FileComparison, SyncRun, key_in_xml
from adt_core.services.sync._reading import read_xml


class ObjectFiles:
    """Changes the files of one object, each only if it still holds what was compared."""

    def __init__(
        self,
        run: SyncRun,
        comparison: FileComparison,
        facts: Mapping[str, TypeFacts],
    ) -> None:
        self.run, self.comparison = run, comparison
        self._subject = evolve(comparison.subject(run), types=facts)
        self._now = dict(comparison.local)

    def replace(self, part: str, text: str | None) -> None:
        """Give a part this text, or with None remove its file."""
        item = self.comparison.item
        if part in item.in_xml:
            self.change_xml({part: text} if text is not None else None)
            return
        name, known = item.files[part], self._now.pop(part, None)
        now = self.run.folder.read(name)
        if now is not None and (known is None or source_hash(now) != source_hash(known)):
            raise StorageError(f"{name} was changed during the pull, and is kept.")
        self._now |= {} if text is None else {part: text}
        self._write(name, None if text is None else f"{text}\n")

    def change_xml(self, texts: Mapping[str, str] | None) -> bool:
        """Patch in these parts and what follows from the sources. None removes the object."""
        comparison, item = self.comparison, self.comparison.item
        if self.run.dry_run:
            newer = _attributes.outdated(comparison) if comparison.local_attributes else {}
            comparison.local_attributes |= newer
            return bool(newer)
        old, now = read_xml(self.run, item)
        if any(now.get(part, "") != self._now.get(part, "") for part in item.in_xml):
            raise StorageError(f"{item.xml[0]} was changed during the pull, and is kept.")
        new: Sequence[str | None] = old
        if texts is None:
            new = _abapgit.without(self._subject, old)
        elif now or texts:
            given = {} if now else {part: comparison.sap[part] for part in item.in_xml}
            keyed = {key_in_xml(item.ref, part): text for part, text in {**given, **texts}.items()}
            sources = {part: self._now[part] for part in item.sources if part in self._now}
            comparison.local_attributes = _abapgit.attributes_of(item.ref, old)
            newer = _attributes.outdated(comparison)
            new = _abapgit.written(self._subject, old, keyed, sources, newer)
            comparison.local_attributes |= newer
            self._subject = evolve(self._subject, sources=sources)
            read = _abapgit.read(item.ref, new)
            self._now |= {part: read[key_in_xml(item.ref, part)] for part in item.in_xml}
        for name, before, after in zip(item.xml, old, new, strict=True):
            if after != before:
                self._write(name, after)
        _attributes.record(comparison)
        return list(new) != old

    def has_more_than_sap(self) -> bool:
        """Whether the XML has elements that no pull wrote."""
        files, _ = read_xml(self.run, self.comparison.item)
        return bool(_abapgit.not_in_adt(self._subject, files, self.comparison.local_attributes))

    def _write(self, name: str, text: str | None) -> None:
        if self.run.dry_run:
            return
        if text is None:
            self.run.folder.remove(name)
        else:
            self.run.folder.write(name, text)
