"""What a raw request does. Whatever is not known to be less counts as a change.

A rule that permits matches the whole path as it is sent. A rule that restricts matches the start
of the folded path, so that no other spelling gets past it.
"""

import re

from attrs import evolve, frozen

from adt_core.abap import sql
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ADT
from adt_core.ops import raw_scope
from adt_core.ops.data import check_max_rows
from adt_core.ops.raw_request import folded, parameters, refusal
from adt_core.ops.raw_scope import RawScope
from adt_core.wire.http import Request
from adt_core.wire.operation import Effect

GCTS = "/sap/bc/cts_abapvcs"
_LAUNCHPAD = "/sap/opu/odata/UI2/PAGE_BUILDER_CUST"

_ID = r"(?:(?!%2f)[^/])+"
_NAME = rf"(?:%2f\w+%2f)?{_ID}"
_VALIDATIONS = (
    *("programs", "includes", "functions", "ddic/ddl", "acm/dcl"),
    *(
        row.collection
        for row in types.TYPES
        if not row.collection.startswith(("programs", "oo", "functions", "ddic/ddl/", "acm"))
    ),
)
_READING_POSTS = "|".join(
    [
        r"repository/(?:nodestructure|nodepath|typestructure)",
        r"repository/informationsystem/(?:virtualfolders/contents|usageSnippets)",
        r"repository/informationsystem/usageReferences(?:/scope)?",
        r"abapsource/codecompletion/(?:proposal|insertion|elementinfo)",
        r"abapsource/(?:typehierarchy|occurencemarkers|prettyprinter)",
        r"navigation/target|docu/abap/langu|checkruns|quickfixes/evaluation",
        r"cts/transportchecks|deletion/check|oo/validation/objectname",
        rf"(?:{'|'.join(_VALIDATIONS)})/validation",
        rf"ddic/ddl/createstatements/{_NAME}",
        rf"runtime/traces/coverage/(?:measurements/{_ID}|results/{_ID}/statements)",
    ]
)
_READING_AREAS = frozenset(
    """
    abapdaemons abapsource abapunit acm activation aif ana analytics apack api apireleases
    applicationjob applicationlog applicationobjects aps archivingobjects atc ato aunit bct bgqc bo
    bopf businesslogicextensions businessobjects businessservices changedocuments checkruns
    classifications cmp_code_composer compatibility conn core csn cts customfields databrowser
    datacategories ddic destructionobjects discovery docu documentation emailtemplates enhancements
    feeds filestore fiori formobjects functions hota ilmobjects islm lifecycle_management
    messageclass metricproviders navigation nhi notebasic numberranges objectrelations
    objtype_admin oo packages predefinedfields programs repository runtime schema_definitions sfw
    sit st05 swc system textelements transportobject uc_object_type_group ucon urifragmentmappings
    vit wbobj wdy wmpc xslt
    """.split()  # noqa: SIM905
).union(row.collection.partition("/")[0] for row in types.TYPES)
"""The first path segments under which SAP serves objects and facts about the system."""
_SHOWS_VALUES = r"/(?:gw/errorlog|crosstrace|dlp|sqlm|(?:vit/)?runtime/(?:memory|dump))"
"""Logs, traces and dumps, which can hold business data."""
_TRACED_URLS = (
    r"/runtime/traces/abaptraces(?:/(?!requests|parameters|processtypes|objecttypes)[^/]*)?/?"
)
_DUMP_HEAD = rf"runtime/dump/{_ID}"
_ATC_POSTS = {
    "atc/worklists": {"checkvariant"},
    "atc/runs": {"worklistid", "clientwait"},
}
_RUNS = (
    rf"POST (?:oo/classrun|programs/programrun(?:/job)?)/{_NAME}"
    r"|POST (?:abapunit/testruns(?:/evaluation)?|(?:api/)?abapunit/runs)"
    r"|POST runtime/traces/abaptraces/(?:parameters|requests)"
    rf"|DELETE runtime/traces/abaptraces/requests/{_ID}"
)
_DEBUGGER_LOOKS = {"getStack", "getVariables", "getChildVariables", "setStackPosition"}
_DEBUGGER_STEERS = {
    *("attach", "stepInto", "stepOver", "stepReturn", "stepContinue", "stepRunToLine"),
    *("terminateDebuggee", "detachDebugger", "setDebuggerSettings"),
}
_GCTS_READS = (
    r"system|user|config|repository"
    rf"|repository/{_ID}(?:/(?:config/{_ID}|branches|getCommit|getHistory|getObjects))?"
)
_GCTS_CHANGES = (
    rf"GET repository/{_ID}/(?:pullByCommit|push|branches/[^/]+/switch)"
    rf"|POST repository(?:/{_ID}/(?:clone|commit|branches|config))?|DELETE repository/{_ID}"
)
_REACHES_TABLES = (
    r"^/sap/bc/adt/(?:activation|deletion|ddic|refactorings|vit)"
    r"|/(?:abapgit/repos$|pull|clone|switch)"
)
_KEY = r"\('[^/']*'\)"
_ENTITIES = rf"(?:Catalogs|Pages)(?:{_KEY})?|(?:Pages{_KEY}/)?PageChipInstances(?:\([^/]*\))?"


@frozen
class RawVerdict:
    """How a raw request was classified.

    `request` is what may be sent. Without a `scope`, it could change any package.
    """

    request: Request
    effect: Effect
    scope: RawScope | None = RawScope()
    tables: tuple[str, ...] = ()
    transports: tuple[str, ...] | None = ()
    """None if it could change any transport."""
    only_looks: bool = False
    """It needs a switch for changes, although it makes none."""


def classify(request: Request) -> RawVerdict:
    """Judge a request that `raw_request.build` has made, or raise `Refused`."""
    for root, judge in ((ADT, _adt), (GCTS, _gcts), (_LAUNCHPAD, _launchpad)):
        if request.path.startswith(f"{root}/"):
            return judge(request, request.path[len(root) + 1 :], folded(request.path[len(root) :]))
    raise refusal(
        "other services of the system can run any code and read any table",
        f"A raw path starts with {ADT}/, {GCTS}/ or {_LAUNCHPAD}/, in that letter case.",
    )


def can_lose_data(verdict: RawVerdict) -> bool:
    """Whether a change may activate, convert or delete a table."""
    request = verdict.request
    if verdict.scope is None:
        return bool(re.search(_REACHES_TABLES, folded(request.path)))
    is_final = request.method == "DELETE" or request.path in raw_scope.LISTS
    return is_final and any(ref.type.shapes_tables for ref in verdict.scope.targets)


def _gets(request: Request) -> bool:
    return request.method in {"GET", "HEAD"}


def _change(request: Request, effect: Effect, scope: RawScope | None = None) -> RawVerdict:
    named = raw_scope.transports_of(request, anywhere=scope is None)
    return RawVerdict(request, effect, scope, transports=named)


def _adt(request: Request, path: str, loose: str) -> RawVerdict:
    if re.match(r"/(?:security/reentranceticket|core/http/sessions)", loose):
        raise refusal("this path issues logon tickets or ends sessions")
    if re.match(r"/(?:communication|debugger)/batch", loose):
        raise refusal(
            "a ready-made envelope hides its requests", "List them in `parts`: each is judged."
        )
    if request.method == "POST" and _only_reads(request, path):
        return RawVerdict(evolve(request, once=path in _ATC_POSTS), Effect.READ)
    for start, judge in (
        (r"/datapreview", _data),
        (r"/(?:amdp/)?debugger", _debugger),
        (r"/abapgit", _abapgit),
        (r"/(?:oo/classrun|programs/programrun)", _run),
    ):
        if re.match(start, loose):
            return judge(request, path, loose)
    if _gets(request):
        return _get(request, path, loose)
    if re.match(r"/(?:(?:api/)?abapunit|runtime/traces|st05)", loose):
        return _run(request, path, loose)
    return _transport(request, path) if re.match(r"/cts", loose) else _other(request, path)


def _only_reads(request: Request, path: str) -> bool:
    if path in _ATC_POSTS:
        return parameters(request).keys() <= _ATC_POSTS[path]
    return bool(re.fullmatch(_READING_POSTS, path))


def _get(request: Request, path: str, loose: str) -> RawVerdict:
    if loose.startswith("/navigation/indexupdate"):
        return _change(request, Effect.RAW)
    if loose.startswith("/runtime/traces") and parameters(request).keys() & {"title", "expiration"}:
        return _change(request, Effect.EXECUTE | Effect.RAW)
    if re.match(r"/cts/.*(?:releasejobs|relwithign|relobjigchkatc)", loose):
        return _transport(request, path)
    shows_values = re.match(_SHOWS_VALUES, loose) or re.fullmatch(_TRACED_URLS, loose)
    if shows_values and not re.fullmatch(_DUMP_HEAD, path):
        return RawVerdict(request, Effect.DATA)
    if path.partition("/")[0] in _READING_AREAS:
        return RawVerdict(request, Effect.READ)
    return _change(request, Effect.DATA | Effect.RAW)


def _other(request: Request, path: str) -> RawVerdict:
    if (request.method, path) == ("PUT", "abapsource/prettyprinter/settings"):
        return RawVerdict(request, Effect.RAW)
    return _change(request, Effect.RAW, raw_scope.scope_of(request))


def _run(request: Request, path: str, _loose: str) -> RawVerdict:
    if re.fullmatch(_RUNS, f"{request.method} {path}"):
        return RawVerdict(request, Effect.EXECUTE)
    return _change(request, Effect.EXECUTE | Effect.RAW)


def _data(request: Request, path: str, _loose: str) -> RawVerdict:
    columns = re.fullmatch(r"datapreview/(?:ddic|cds)/([^/]+)/metadata", path)
    if columns and _gets(request) and not request.query:
        return RawVerdict(
            request, Effect.DATA, tables=(sql.sql_name(columns[1].replace("%2f", "/")),)
        )
    kind, given = path.removeprefix("datapreview/"), parameters(request)
    key = {"freestyle": "", "ddic": "ddicEntityName", "cds": "ddlSourceName"}.get(kind)
    unknown = given.keys() - {"rownumber", "dataaging", (key or "").lower()}
    if request.method != "POST" or key is None or unknown or (kind == "cds" and request.body):
        raise refusal(
            "there is no telling which tables this call of the data preview reads",
            "POST to datapreview/freestyle, /ddic?ddicEntityName= or /cds?ddlSourceName=.",
        )
    rows = given.get("rownumber", "100")
    if not re.fullmatch(r"[0-9]{1,9}", rows):
        raise InvalidInput(f"rowNumber must be a number, not {rows[:20]!r}.")
    check_max_rows(int(rows))
    named = {key: sql.sql_name(given.get(key.lower(), ""))} if key else {}
    query = named | {"rowNumber": rows, "dataAging": given.get("dataaging", "")}
    request = evolve(request, query=query)
    if key and not request.body.strip():
        return RawVerdict(evolve(request, body=b""), Effect.DATA, tables=tuple(named.values()))
    try:
        select = sql.parse(request.body.decode("utf-8-sig"))
    except UnicodeError:
        raise InvalidInput("The SQL is not valid UTF-8 text.") from None
    # SAP cuts long lines, so it gets the statement as it was understood here.
    checked = evolve(request, body=select.wrapped)
    return RawVerdict(checked, Effect.SQL, tables=(*named.values(), *select.tables))


def _debugger(request: Request, path: str, loose: str) -> RawVerdict:
    call, method = f"{request.method} {path}", parameters(request).get("method", "")
    if loose.startswith("/amdp"):
        return _change(request, Effect.DEBUG | Effect.EXECUTE | Effect.SQL | Effect.RAW)
    if (call == "POST debugger" and method in _DEBUGGER_LOOKS) or re.fullmatch(
        rf"GET debugger/(?:stack|listeners|breakpoints|watchpoints|systemareas)"
        rf"|PUT debugger/stack/type/{_ID}/position/\d+",
        call,
    ):
        return RawVerdict(request, Effect.DEBUG, only_looks=True)
    if (call == "POST debugger" and method in _DEBUGGER_STEERS) or re.fullmatch(
        r"(?:POST|DELETE) debugger/(?:listeners|(?:breakpoints|watchpoints)(?:/[^/]+)?)", call
    ):
        return RawVerdict(request, Effect.DEBUG)
    if call == "POST debugger" and method in {"setVariableValue", "stepJumpToLine"}:
        return RawVerdict(request, Effect.DEBUG | Effect.WRITE)
    return _change(request, Effect.DEBUG | Effect.RAW)


def _transport(request: Request, path: str) -> RawVerdict:
    call = f"{request.method} {path}"
    creates = call in {"POST cts/transports", "POST cts/transportrequests"}
    one = "cts/transportrequests/[A-Za-z0-9]{10}"
    known = creates or re.fullmatch(
        rf"(?:PUT|DELETE) {one}|POST {one}/(?:tasks|newreleasejobs)", call
    )
    if not known:
        return RawVerdict(request, Effect.TRANSPORT | Effect.RAW, None, transports=None)
    # The number of a new request is not known beforehand.
    named = None if creates else raw_scope.transports_of(request, anywhere=True)
    if raw_scope.names_objects(request.body):
        return RawVerdict(request, Effect.TRANSPORT, None, transports=named)
    homes = [e.text or "" for e in raw_scope.elements(request.body) or () if e.tag == "DEVCLASS"]
    scope = RawScope(packages=tuple(filter(None, (name.strip().upper() for name in homes))))
    return RawVerdict(request, Effect.TRANSPORT, scope, transports=named)


def _abapgit(request: Request, path: str, _loose: str) -> RawVerdict:
    call = f"{'GET' if _gets(request) else request.method} {path}"
    if re.fullmatch(rf"GET abapgit/repos(?:/{_ID}(?:/(?:status|log(?:/{_ID})?))?)?", call):
        return RawVerdict(request, Effect.READ)
    found = raw_scope.elements(request.body)
    if request.body and found is None:
        raise InvalidInput("The body for abapGit must be plain XML in UTF-8.")
    _require_https([e.text or "" for e in found or () if e.tag.lower().endswith("url")])
    repo = f"abapgit/repos/{_ID}"
    if re.fullmatch(rf"GET {repo}/stage|POST {repo}/checks|POST abapgit/externalrepoinfo", call):
        return RawVerdict(request, Effect.GIT, only_looks=True)
    known = re.fullmatch(
        rf"POST abapgit/repos|POST {repo}/(?:pull|push|branches/[^/]+)|DELETE {repo}", call
    )
    return _change(request, Effect.GIT if known else Effect.GIT | Effect.RAW)


def _gcts(request: Request, path: str, _loose: str) -> RawVerdict:
    if _gets(request) and re.fullmatch(_GCTS_READS, path):
        return RawVerdict(request, Effect.READ)
    _require_https(re.findall(r'"url"\s*:\s*"([^"]*)', request.body.decode(errors="replace")))
    known = re.fullmatch(_GCTS_CHANGES, f"{request.method} {path}")
    return _change(request, Effect.GIT if known else Effect.GIT | Effect.RAW)


def _require_https(urls: list[str]) -> None:
    for url in filter(None, (url.strip().replace("\\/", "/") for url in urls)):
        if not re.fullmatch(r"https://[^/@\\\s]+(?:/\S*)?", url):
            raise refusal("a Git URL must start with https:// and hold no credentials")


def _launchpad(request: Request, path: str, loose: str) -> RawVerdict:
    given = parameters(request)
    if "$filter" in given and "pagechipinstances" in loose + given.get("$expand", "").lower():
        raise refusal("$filter on PageChipInstances ends in a short dump")
    if _gets(request) and re.fullmatch(rf"|\$metadata|{_ENTITIES}", path):
        return RawVerdict(request, Effect.READ)
    if re.fullmatch(_ENTITIES, path):
        return _change(request, Effect.RAW)
    raise refusal("of the launchpad service, only Catalogs, Pages and PageChipInstances are known")
