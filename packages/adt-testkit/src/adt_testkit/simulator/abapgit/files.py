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

    def values(self, rest: str) -> ET.Element:
        """Read an XML file. A source is loaded without its description rather than not at all."""
        if (text := self.text(rest)) is not None:
            try:
                return self.parse(text)
            except ValueError as error:
                self.faults[rest] = str(error)
        return ET.Element("values")

    @staticmethod
    def parse(text: str) -> ET.Element:
        """Find the values in the text of an XML file."""
        document = xml.parse(text.lstrip().encode())
        values = None if document is None else document.find(".//asx:values", xml.NAMESPACES)
        if values is None:
            raise ValueError("it is not well-formed abapGit XML")
        return values
