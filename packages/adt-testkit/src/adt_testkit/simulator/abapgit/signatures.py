"""Function modules: abapGit keeps the signature in the group's XML, ADT in the source."""

import re
from xml.etree import ElementTree as ET

HEAD = re.compile(r"(?im)^[ \t]*FUNCTION\s+[\w/]+")
_BARE_HEAD = re.compile(
    r'(?im)^([ \t]*FUNCTION\s+[\w/]+)\s*\.(.*\n)(?:\*"-+ *\n(?:\*".*\n)*?\*"-+ *\n)?'
)
_SECTIONS = {
    "IMPORTING": "IMPORT/RSIMP",
    "EXPORTING": "EXPORT/RSEXP",
    "CHANGING": "CHANGING/RSCHA",
    "TABLES": "TABLES/RSTBL",
}


def with_signature(source: str, module: ET.Element) -> str:
    """Put the signature in place of SE37's comment block. A source that has one is kept."""
    sections = {
        keyword: [_parameter(node) for node in module.findall(path)]
        for keyword, path in _SECTIONS.items()
    }
    sections["RAISING" if module.findtext("EXCEPTION_CLASSES") else "EXCEPTIONS"] = [
        node.findtext("EXCEPTION", "").lower() for node in module.findall("EXCEPTION/RSEXC")
    ]
    signature = "".join(
        f"\n  {keyword}" + "".join(f"\n    {line}" for line in lines)
        for keyword, lines in sections.items()
        if lines
    )
    return _BARE_HEAD.sub(lambda head: f"{head[1]}{signature}.{head[2]}", source, count=1)


def _parameter(node: ET.Element) -> str:
    name = node.findtext("PARAMETER", "").lower()
    by_value = node.tag != "RSTBL" and not node.findtext("REFERENCE")
    words = [f"VALUE({name})" if by_value else name, _typing(node)]
    if default := node.findtext("DEFAULT"):
        words.append(f"DEFAULT {default}")
    elif node.findtext("OPTIONAL") and node.tag != "RSEXP":
        words.append("OPTIONAL")
    return " ".join(words)


def _typing(node: ET.Element) -> str:
    if named := node.findtext("TYP", "").lower():
        bare = named.removeprefix("ref to ")
        return (
            f"TYPE REF TO {bare}" if bare != named or node.findtext("REF_CLASS") else f"TYPE {bare}"
        )
    if like := node.findtext("DBFIELD") or node.findtext("DBSTRUCT"):
        return f"LIKE {like.lower()}"
    generic = "STANDARD TABLE" if node.tag == "RSTBL" else "ANY"
    return f"TYPE {generic} ##ADT_PARAMETER_UNTYPED"
