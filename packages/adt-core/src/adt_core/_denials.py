"""What each action stands for, so that denying it closes every other way to the same effect.

A pattern matches the start of `method path?query`, in lower case and without `/sap/bc/adt/`.
An action that has no row is only removed from the tools.
"""

from attrs import frozen

from adt_core.objects.types import DOCUMENTATION, ENHANCEMENT, PACKAGE, TYPES, Content


@frozen
class Ways:
    """The ways to one effect. Names are separated by blanks."""

    calls: str = ""
    """Methods of a client's services."""
    request: str = ""
    """Requests that are the effect itself. They are refused whoever sends them."""
    raw: str = ""
    """Requests that other work needs as a step. They are refused as raw requests only."""
    also: str = ""
    """Actions that have no other use."""


def _calls(service: str, methods: str) -> str:
    return " ".join(f"{service}.{method}" for method in methods.split())


_COLLECTIONS = "|".join(
    row.collection.lower().replace("{group}", ".+") for row in TYPES if row is not PACKAGE
)
# A document type's action, its method of `documents`, which is named like its label, and its path.
_DOCUMENT_READS = [
    (row.name, row.label.replace(" ", "_"), f"{row.collection}/")
    for row in TYPES
    if row.content is Content.DOCUMENT and row not in {PACKAGE, DOCUMENTATION, ENHANCEMENT}
]
_SERVER_DRIVEN = "|".join(row.collection for row in TYPES if row.is_server_driven)
_END = r"(\?|$)"
_TRANSPORT = r"\w+ cts/transportrequests"
_ABAPGIT = r"abapgit/repos/[^/]+"
_GCTS = r"sap/bc/cts_abapvcs/repository"
_FLP = r"sap/opu/odata/ui2/page_builder_cust"
_RIS = r"repository/informationsystem"
_TRACES = r"runtime/traces/abaptraces"
_DEBUGGER = r"\w+ debugger\?(.*&)?method="
_DELETION = r"post deletion/delete"
_EDITS = {
    "update": "update upload",
    "replace": "replace",
    "edit_method": "replace_method",
    "edit_method_signature": "replace_signature",
    "change_method_visibility": "change_visibility",
    "add_method": "add_method",
    "delete_method": "delete_method",
    "edit_unit": "replace_unit",
}
_SOURCE = r"(?!textelements/).*/(source|includes)\b"

ALL_EDITS = Ways(
    "objects.edit",
    also="SAPWrite.edit_class_definition SAPWrite.scaffold_rap_handlers",
)
"""What is denied once all kinds of edit are. One kind alone denies only its own method."""
EDIT_ACTIONS = tuple(f"SAPWrite.{name}" for name in _EDITS)

WAYS: dict[str, Ways] = {
    # Objects
    **{
        f"SAPWrite.{name}": Ways(_calls("objects", methods), raw=f"put {_SOURCE}")
        for name, methods in _EDITS.items()
    },
    "SAPWrite.update": Ways(
        _calls("objects", _EDITS["update"]),
        raw=f"(put|patch) ({_COLLECTIONS})/",
        also="SAPSync.sync",
    ),
    "SAPWrite.edit_class_definition": Ways("objects.replace_definition", raw=f"put {_SOURCE}"),
    "SAPWrite.create": Ways(
        "objects.create",
        f"post ({_COLLECTIONS}){_END}",
        also="SAPWrite.batch_create SAPRefactor.rename_object SAPSync.clone_package",
    ),
    "SAPWrite.batch_create": Ways("objects.create_all"),
    "SAPWrite.batch_edit": Ways("changes.apply changes.finish"),
    "SAPWrite.delete": Ways(
        "objects.delete", f"delete ({_COLLECTIONS})/|{_DELETION}", also="SAPRefactor.rename_object"
    ),
    "SAPWrite.edit_text_symbols": Ways(
        _calls("objects", "set_text_symbols set_text_elements"), raw="put textelements/"
    ),
    "SAPWrite.undo": Ways("changes.undo"),
    "SAPWrite.lock": Ways("objects.lock"),
    "SAPWrite.rap_scaffold": Ways("rap.scaffold"),
    "SAPWrite.scaffold_rap_handlers": Ways(
        "rap.add_handlers", also="SAPWrite.generate_behavior_implementation"
    ),
    **{
        f"SAPRefactor.{name}": Ways(f"refactor.{name}", raw="post refactoring")
        for name in ("rename", "extract_method")
    },
    "SAPRefactor.rename_object": Ways("refactor.rename_object"),
    "SAPRefactor.replace_all": Ways("refactor.replace_all"),
    "SAPActivate.activate": Ways(
        "objects.activate changes.activate", "post activation", also="SAPSync.activate"
    ),
    "SAPActivate.publish_srvb": Ways("rap.publish", r"post businessservices/\w+/publishjobs"),
    "SAPActivate.unpublish_srvb": Ways("rap.unpublish", r"post businessservices/\w+/unpublishjobs"),
    **{
        f"SAPSync.{name}": Ways(f"sync.{name}")
        for name in ("pull", "status", "check", "sync", "activate", "accept_sap", "clone_package")
    },
    "SAPLint.set_formatter_settings": Ways(
        "lint.set_formatter_settings", "put abapsource/prettyprinter"
    ),
    # Packages and the launchpad
    "SAPManage.create_package": Ways("admin.create_package", f"post packages{_END}"),
    "SAPManage.delete_package": Ways("admin.delete_package", "delete packages/", _DELETION),
    "SAPManage.change_package": Ways("admin.change_package", raw="post refactoring"),
    "SAPManage.set_api_state": Ways("documents.set_api_state", "put apireleases/"),
    "SAPManage.flp_create_catalog": Ways("launchpad.create_catalog", f"post {_FLP}/catalogs"),
    "SAPManage.flp_delete_catalog": Ways("launchpad.delete_catalog", f"delete {_FLP}/catalogs"),
    "SAPManage.flp_create_group": Ways("launchpad.create_group", f"post {_FLP}/pages{_END}"),
    "SAPManage.flp_create_tile": Ways("launchpad.create_tile", raw=f"post {_FLP}/.*pagechip"),
    "SAPManage.flp_add_tile_to_group": Ways(
        "launchpad.add_tile_to_group", raw=f"post {_FLP}/.*pagechip"
    ),
    "SAPManage.flp_list_catalogs": Ways("launchpad.catalogs", raw=f"get {_FLP}/catalogs"),
    "SAPManage.flp_list_groups": Ways("launchpad.groups", raw=f"get {_FLP}/pages"),
    "SAPManage.flp_list_tiles": Ways("launchpad.tiles", raw=f"get {_FLP}/.*pagechip"),
    # Transports. The body of a PUT says what it does, so each of its uses closes the raw one.
    "SAPTransport.create": Ways("transports.create", f"post cts/transport(s|requests){_END}"),
    "SAPTransport.release": Ways(
        "transports.release",
        r"\w+ cts/[^?]*(releasejobs|relwithign|relobjig)",
        "put cts/",
        "SAPTransport.release_recursive",
    ),
    "SAPTransport.delete": Ways("transports.delete", "delete cts/"),
    "SAPTransport.add_task": Ways("transports.add_task", f"{_TRANSPORT}/[^/]+/tasks", "put cts/"),
    **{
        f"SAPTransport.{name}": Ways(f"transports.{name}", raw=raw)
        for name, raw in {
            **dict.fromkeys(("reassign", "remove_object"), "put cts/"),
            "list": f"get cts/transport(s|requests){_END}",
            "get": f"get cts/transportrequests/[^/]+{_END}",
            "check": "post cts/transportchecks",
            **dict.fromkeys(("history", "diff", "gate", "targets", "layers"), ""),
        }.items()
    },
    "SAPTransport.add_object": Ways(_calls("transports", "add_object add_objects"), raw="put cts/"),
    # Git
    "SAPGit.clone": Ways("git.clone", f"post (abapgit/repos|{_GCTS}(/[^/]+/clone)?){_END}"),
    "SAPGit.pull": Ways("git.pull", rf"\w+ ({_ABAPGIT}|{_GCTS}/[^/]+)/pull"),
    "SAPGit.push": Ways(
        "git.push",
        rf"\w+ ({_ABAPGIT}|{_GCTS}/[^/]+)/push",
        also="SAPGit.commit",  # A commit in gCTS is pushed at once.
    ),
    "SAPGit.commit": Ways("git.commit", f"post {_GCTS}/[^/]+/commit", f"post {_ABAPGIT}/push"),
    "SAPGit.switch_branch": Ways(
        "git.switch_branch", rf"\w+ {_GCTS}/.*/switch", f"post {_ABAPGIT}/branches"
    ),
    "SAPGit.create_branch": Ways(
        "git.create_branch", f"post {_GCTS}/[^/]+/branches", f"post {_ABAPGIT}/branches"
    ),
    "SAPGit.unlink": Ways("git.unlink", f"delete ({_ABAPGIT}|{_GCTS}/[^/]+){_END}"),
    "SAPGit.external_info": Ways("git.remote", raw="post abapgit/externalrepoinfo"),
    "SAPGit.check": Ways("git.check", raw=f"post {_ABAPGIT}/checks"),
    "SAPGit.stage": Ways("git.stage", raw=f"get {_ABAPGIT}/stage"),
    "SAPGit.list_repos": Ways(
        "git.repositories", raw=f"get (abapgit/repos|{_GCTS})(/[^/]+)?{_END}"
    ),
    "SAPGit.whoami": Ways("git.whoami", raw="get sap/bc/cts_abapvcs/user"),
    "SAPGit.config": Ways("git.config", raw=r"get sap/bc/cts_abapvcs/(.*/)?config"),
    "SAPGit.branches": Ways("git.branches", raw=f"get {_GCTS}/[^/]+/branches{_END}"),
    "SAPGit.history": Ways("git.history", raw=f"get {_GCTS}/[^/]+/get(commit|history)"),
    "SAPGit.objects": Ways("git.objects", raw=f"get {_GCTS}/[^/]+/getobjects"),
    # Running and debugging. Ending what one has started is never refused.
    "SAPDebug.run_class": Ways("debugger.run_class", r"\w+ oo/classrun"),
    "SAPManage.schedule_job": Ways("admin.schedule_job", r"\w+ programs/programrun"),
    "SAPDebug.set_breakpoint": Ways("debugger.set_breakpoint", "post debugger/breakpoints"),
    "SAPDebug.set_watchpoint": Ways("debugger.set_watchpoint", "post debugger/watchpoints"),
    "SAPDebug.listen": Ways("debugger.listen", f"post debugger/listeners|{_DEBUGGER}attach"),
    "SAPDebug.step": Ways("debugger.step", raw=f"{_DEBUGGER}(step|terminate)"),
    "SAPDebug.set_variable": Ways("debugger.set_variable", f"{_DEBUGGER}setvariablevalue"),
    "SAPDebug.variables": Ways(
        "debugger.variables", f"{_DEBUGGER}get(child)?variables", also="SAPDebug.set_variable"
    ),
    "SAPDebug.stack": Ways("debugger.stack", raw=f"get debugger/stack|{_DEBUGGER}getstack"),
    "SAPDebug.goto_stack": Ways(
        "debugger.select_frame", f"put debugger/stack|{_DEBUGGER}setstackposition"
    ),
    "SAPDiagnose.unittest": Ways("unit.run", "post (api/)?abapunit/(test)?runs"),
    "SAPDiagnose.atc": Ways("atc.run", "post (api/)?atc/(runs|worklists)"),
    "SAPDiagnose.apply_quickfix": Ways("atc.apply_quickfix", "post (quickfixes/prop|atc/autoqf)"),
    "SAPDiagnose.trace_start": Ways("traces.start", f"post {_TRACES}/(parameters|requests)"),
    "SAPDiagnose.trace_cancel": Ways(raw=f"delete {_TRACES}/requests"),
    "SAPDiagnose.set_sql_trace_state": Ways("traces.set_sql_trace", raw="put st05/"),
    # Table data. The toolkit's own queries of the dictionary are no part of these.
    "SAPQuery.sql": Ways("data.query", raw="post datapreview/", also="SAPQuery.batch"),
    "SAPQuery.preview": Ways(
        "data.preview odata.read",
        raw=r"\w+ datapreview/(ddic|cds)",
        also="SAPRead.TABLE_CONTENTS SAPRead.TABLE_QUERY",
    ),
    "SAPRead.TABLE_CONTENTS": Ways(also="SAPQuery.preview"),
    "SAPRead.TABLE_QUERY": Ways(also="SAPQuery.preview"),
    "SAPCompare.versions": Ways(also="SAPRead.diff"),
    "SAPQuery.batch": Ways("data.batch"),
    "SAPQuery.value_help": Ways("data.value_help"),
    "SAPRead.SOBJ": Ways("data.bor_methods data.bor_source"),
    "SAPRead.VARIANTS": Ways("data.variants"),
    "SAPManage.spool": Ways("admin.spool"),
    # Reading
    "SAPRequest.request": Ways("raw.request raw.batch"),
    "SAPRead.source": Ways(
        _calls("objects", "read read_all read_lines read_method read_methods grep download")
        + " objects.peek objects.peek_all packages.sources",
        raw=f"get {_SOURCE}",
        also="SAPRead.VERSION_SOURCE SAPRead.EVTB SAPSync.pull SAPSync.status SAPSearch.source_code"
        " SAPTransport.diff SAPCompare.systems SAPCompare.versions SAPCompare.transport"
        " SAPCompare.package SAPCompare.change_set",
    ),
    "SAPRead.VERSIONS": Ways("revisions.list", raw=f"get .*/versions{_END}"),
    "SAPRead.VERSION_SOURCE": Ways("revisions.source", raw="get .*/versions/"),
    "SAPRead.DEVC": Ways(
        _calls("packages", "contents sources walk"), raw="post repository/nodestructure"
    ),
    **{
        f"SAPRead.{name}": Ways(_calls("documents", methods), raw=f"get {path}")
        for name, methods, path in (
            *_DOCUMENT_READS,
            ("EVTB", "server_driven", f"({_SERVER_DRIVEN})/"),  # The action of all these types.
            ("SKTD", "knowledge_document", "documentation/ktd/"),
            ("ENHO", "enhancement", "enhancements/"),
            ("ENHANCEMENT_OPTIONS", "enhancement_options", ".*/enhancements/options"),
            ("FEATURE_TOGGLE", "feature_toggle", "sfw/featuretoggles/"),
            ("VIEW", "view", "vit/wb/object_type/viewdv/"),
            ("SHLP", "search_help", "vit/wb/object_type/shlpdh/"),
            ("TRAN", "transaction", "vit/wb/object_type/trant/"),
            ("BSP", "ui5_applications ui5_content", "filestore/ui5-bsp"),
            ("API_STATE", "api_state", "apireleases/"),
            ("TEXT_ELEMENTS", "text_elements", "textelements/"),
        )
    },
    "SAPSearch.object": Ways("search.objects", raw=f"get {_RIS}/search"),
    "SAPSearch.tadir_lookup": Ways("data.directory"),
    "SAPSearch.source_code": Ways(
        "search.text", raw=f"get {_RIS}/textsearch", also="SearchSource.scan"
    ),
    "SearchSource.scan": Ways("search.scan"),
    "SAPNavigate.definition": Ways("navigation.definition", raw="post navigation/target"),
    "SAPNavigate.references": Ways("navigation.references", raw=f"post {_RIS}/usage"),
    "SAPNavigate.completion": Ways("navigation.completion", raw="post abapsource/codecompletion"),
    "SAPNavigate.documentation": Ways("navigation.keyword_help", raw="post docu/abap/"),
    "SAPNavigate.hierarchy": Ways("navigation.hierarchy", raw="post abapsource/typehierarchy"),
    "SAPNavigate.cds_dependencies": Ways(
        "navigation.cds_dependencies", raw="get ddic/ddl/dependencies"
    ),
    "SAPContext.deps": Ways("context.dependencies"),
    **{f"SAPContext.{name}": Ways(f"context.{name}") for name in ("impact", "usages", "structure")},
    "SAPManage.warmup": Ways("context.warmup"),
    "SAPLint.format": Ways("lint.format", raw="post abapsource/prettyprinter"),
    "SAPDiagnose.syntax": Ways("objects.check changes.check", raw="post checkruns"),
    "SAPDiagnose.clean_core": Ways("atc.clean_core"),
    "SAPDiagnose.quickfix": Ways("atc.quickfixes", raw="post quickfixes/evaluation"),
    "SAPDiagnose.dumps": Ways(_calls("dumps", "list read families"), raw="get runtime/dump"),
    "SAPDiagnose.traces": Ways(
        _calls("traces", "list hitlist statements db_accesses"), raw=f"get {_TRACES}(?!/requests)"
    ),
    "SAPDiagnose.service": Ways("odata.describe odata.read"),
    "SAPDiagnose.odata_perf": Ways("odata.measure"),
    "SAPDiagnose.gateway_errors": Ways(
        _calls("logs", "gateway_errors gateway_error"), raw="get gw/errorlog"
    ),
    "SAPDiagnose.system_messages": Ways("logs.system_messages", raw="get runtime/systemmessages"),
    "SAPDiagnose.authorization_trace": Ways("logs.authorization_trace"),
    "SAPDiagnose.application_log": Ways(
        _calls("logs", "application_logs application_log"),
        raw="get sap/opu/odata/sap/apl_log_management_srv",
    ),
    "SAPDiagnose.trace_requests": Ways("traces.requests", raw=f"get {_TRACES}/requests"),
}

UNKNOWN_CHANGE = ("SAPWrite.create", "SAPWrite.update", "SAPWrite.delete")
"""A raw change to an unknown endpoint could be any of these."""
