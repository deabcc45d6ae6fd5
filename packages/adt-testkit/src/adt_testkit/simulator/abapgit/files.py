"""The files of one object, and which of them were of use."""

from pathlib import Path
from xml.etree import ElementTree as ET

from attrs import Factory, define

from adt_testkit.simulator.wire import xml


@define
class Files:
    """Each file goes by the rest of its name, such as `locals_imp.abap`."""

    name: str
    kind: str
    package: str
    paths: dict[str, Path] = Factory(dict)
    used: set[str] = Factory(set)
    faults: dict[str, str] = Factory(dict)
    _parsed: dict[str, ET.Element] = Factory(dict)

    def text(self, rest: str) -> str | None:
        """Read a file, if it is there and can be read."""
        if rest in self.paths:
            self.used.add(rest)
            try:
                return self.paths[rest].read_text("utf-8-sig")
            except UnicodeDecodeError:
                self.faults[rest] = "it is not UTF-8"
            except OSError as error:
                self.faults[rest] = f"it cannot be read: {error.strerror}"
        return None

    def values(self, rest: str = "xml") -> ET.Element:
        """Read an XML file. One that is missing or damaged has no values."""
        if rest not in self._parsed:
            values = None
            if (text := self.text(rest)) is not None:
                document = xml.parse(text.lstrip().encode())
                if document is not None:
                    values = document.find(".//asx:values", xml.NAMESPACES)
                if values is None:
                    self.faults[rest] = "it is not well-formed abapGit XML"
            self._parsed[rest] = ET.Element("values") if values is None else values
        return self._parsed[rest]
