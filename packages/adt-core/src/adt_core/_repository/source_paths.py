"""Where objects lie in a synced folder, so that a report can point at their files."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import PurePosixPath

from attrs import field, frozen

from adt_core.objects import file_names
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN


@frozen(kw_only=True, slots=False)
class SourcePaths:
    """The paths of a folder's files, from that folder and with forward slashes."""

    sources: Mapping[ObjectRef, Mapping[str, str]] = field(factory=dict)
    """By object and part, the source files that a folder has."""
    others: Mapping[str, str] = field(factory=dict)
    """Its other files, each with the reason why it is no source."""
    subfolders: Mapping[str, str] = field(factory=dict)
    """By the name of an object's abapGit XML, the subfolder that a pull puts its files in."""

    @cached_property
    def _by_name(self) -> dict[str, str]:
        """By abapGit's name, since a folder may take an include for a program."""
        return {PurePosixPath(path).name.lower(): path for path in self.others} | {
            file_names.source_file_name(ref, part): path
            for ref, files in self.sources.items()
            for part, path in files.items()
        }

    def of(self, ref: ObjectRef, part: str = MAIN) -> str:
        """The file of one part. For an object that is not there, abapGit's name alone."""
        name = file_names.source_file_name(ref, part)
        if name in self._by_name:
            return self._by_name[name]
        if (folder := self.subfolders.get(file_names.metadata_file_name(ref))) is not None:
            return str(PurePosixPath(folder, name))
        return self.of_name(file_names.file_name(ref, part))

    def of_name(self, name: str) -> str:
        """The path of the file that abapGit names so."""
        return self._by_name.get(name) or str(PurePosixPath(self.subfolders.get(name, ""), name))
