"""The requests for documents that are not at the URI of an object in the type table."""

import re
from html.parser import HTMLParser
from urllib.parse import quote

from adt_core.errors import NotFound
from adt_core.objects.refs import ADT, ObjectRef, object_name, segment
from adt_core.ops.source import Version
from adt_core.wire import xml
from adt_core.wire.http import Response, get
from adt_core.wire.operation import Effect, Operation

_BREAKS = {"p", "br", "div", "li", "tr", "h1", "h2", "h3", "h4"}
_UNSEEN = {"head", "style", "script"}


def other_enhancement(name: str, version: Version) -> Operation[bytes]:
    """One that is neither of the two kinds in the table of types."""
    request = get(f"{ADT}/enhancements/enhoxh/{segment(name)}", {"version": version})
    return Operation(request, lambda response: response.body, Effect.READ)


def classic_object(code: str, name: str) -> Operation[xml.Node]:
    """The header of an object that only SAP GUI can open, such as a `TRAN/T`."""
    kind = code.replace("/", "").lower()
    path = f"{ADT}/vit/wb/object_type/{kind}/object_name/{quote(name, safe='')}"

    def decode(response: Response) -> xml.Node:
        root = xml.parse(response.body, "adtcore:mainObject") if response.body.strip() else None
        if not root or not root.child("adtcore:packageRef")["adtcore:name"]:
            raise NotFound(f"SAP has no {code[:4]} {name}.")
        return root

    return Operation(get(path), decode, Effect.READ)


def transaction_code(name: str) -> str:
    """A checked transaction code. Unlike other names, it can hold a period or a plus: `F.01`."""
    code = name.strip().upper()
    return code if re.fullmatch(r"[A-Z0-9/][A-Z0-9_/.+-]{0,19}", code) else object_name(name)


def long_texts(ref: ObjectRef, root: xml.Node) -> dict[str, Operation[str]]:
    """The reads of the long texts, by message number. SAP's links use one-letter languages."""
    found = {}
    for node in root.children("messages"):
        if node["documented"] == "true":
            links = " ".join(link["href"] for link in node.children("link"))
            language = re.search(r"/longtext\?language=(\w+)", links)
            path = f"{ref.uri}/messages/{segment(node['msgno'])}/longtext"
            request = get(path, {"language": language[1] if language else None})
            found[node["msgno"]] = Operation(request, decode_page, Effect.READ, expects_page=True)
    return found


def decode_page(response: Response) -> str:
    page = _Page()
    page.feed(response.text)
    page.close()
    return "\n".join(filter(None, (" ".join(line.split()) for line in page.lines)))


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines = [""]
        self._unseen: set[str] = set()

    def handle_starttag(self, tag: str, _attrs: list[tuple[str, str | None]]) -> None:
        self._unseen |= {tag} & _UNSEEN
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        self._unseen.discard(tag)
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.lines[-1] += data

    def _separate(self, tag: str) -> None:
        if tag in _BREAKS:
            self.lines.append("")
        elif tag == "td":
            self.lines[-1] += " "
