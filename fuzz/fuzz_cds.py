"""CDS definitions and behavior definitions."""

from common import attempt, contents

from adt_core.abap import cds, preflight, rename
from adt_core.abap.dependencies import behavior_dependencies, cds_dependencies
from adt_core.abap.rap import behavior, handlers, pool, tables
from adt_core.abap.text import to_lf

MAX_BYTES = 900
_KINDS = ("DDLS", "DDLS", "TABL/DT", "BDEF", "DDLX", "DCLS", "SRVD")
WORDS = [
    *("define root view entity v as select from t ", "define table t { key a : abap.char(1); }"),
    *("association [0..*] to ", "composition of ", " redirected to parent ", " as projection on "),
    *("extend view ", " union all select ", " with parameters ", " left outer join ", "include "),
    *("managed implementation in class c unique;", "define behavior for v alias a ", "draft "),
    *("action ( features : instance ) a;", "determination d on save { create; }", "group g "),
    *("validation ", "lock master ", "authorization master ( global ) ", "early numbering "),
    *(
        "@A.b: [{ c: #D }]",
        "from t ( ",
        "@A: [ ",
        "/*",
        "*/",
        "//",
        "--",
        "''",
        "\r\n",
        "\ufeff",
        "ß",
        "İ",
        "/NS/",
    ),
]


def seeds(files):
    yield " ".join(WORDS).encode()
    for text in contents(files, ".asddls", ".asbdef", ".asddlxs", ".asdcls", ".srvdsrv"):
        yield " ".join(t.text for t in cds.tokenize(text) if len(t.text) < 60).encode()
        yield text.encode()


def check(data: bytes) -> None:
    source = to_lf(data.decode(errors="replace"))
    position = 0
    for token in cds.tokenize(source, comments=True):
        assert position <= token.start
        assert not source[position : token.start].replace("\ufeff", "").strip(), "text is lost"
        assert source[token.start : token.end] == token.text
        position = token.end
    assert not source[position:].replace("\ufeff", "").strip(), "text is lost"
    assert attempt(cds.parse, source) == attempt(cds.parse, f"// define view x\n{source}")
    attempt(cds_dependencies, source)
    attempt(behavior_dependencies, source)
    attempt(tables.parse, "T", {"T": source})
    assert rename.rename_cds(source, {}) == source
    kind = _KINDS[sum(data[:8]) % len(_KINDS)]
    found = attempt(preflight.review_source, kind, "V", source, release=750, cloud=False)
    assert all(1 <= finding.line <= source.count("\n") + 1 for finding in found or ())
    if (parsed := attempt(behavior.parse, source)) and (
        wanted := attempt(handlers.required, parsed)
    ):
        attempt(pool.complete, parsed, wanted, {"implementations": ""})
