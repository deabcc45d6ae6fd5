# The types of the blocking client. Written by `uv run nox -s docs`: do not edit.
# ruff: noqa: E501, PYI021
# fmt: off

import builtins
import collections.abc
import typing

import adt_core
import adt_core.config.model
import adt_core.proposal
import adt_core.services.admin
import adt_core.services.atc
import adt_core.services.changes
import adt_core.services.context
import adt_core.services.data
import adt_core.services.debugger
import adt_core.services.debugger._model
import adt_core.services.documents
import adt_core.services.dumps
import adt_core.services.git
import adt_core.services.launchpad
import adt_core.services.lint
import adt_core.services.logon
import adt_core.services.logs
import adt_core.services.navigation
import adt_core.services.objects
import adt_core.services.odata
import adt_core.services.packages
import adt_core.services.rap
import adt_core.services.raw
import adt_core.services.refactor
import adt_core.services.revisions
import adt_core.services.search
import adt_core.services.sync
import adt_core.services.system
import adt_core.services.traces
import adt_core.services.transports
import adt_core.services.unit
from adt_core.objects.naming import ObjectCall

_P = typing.ParamSpec("_P")
_R = typing.TypeVar("_R")
_Method: typing.TypeAlias = typing.Callable[typing.Concatenate[typing.Any, _P], _R]

def _awaited(method: _Method[_P, typing.Awaitable[_R]]) -> _Method[_P, _R]: ...
def _awaited_with_ref(method: ObjectCall[_P, typing.Awaitable[_R]]) -> ObjectCall[_P, _R]: ...
def _plain(method: _Method[_P, _R]) -> _Method[_P, _R]: ...
def _view(method: _Method[_P, adt_core.Client]) -> _Method[_P, Client]: ...

class Client:
    admin: Admin
    atc: Atc
    changes: Changes
    close = _awaited(adt_core.Client.close)
    collecting = _view(adt_core.Client.collecting)
    config: adt_core.config.model.SystemConfig
    context: Context
    data: Data
    debugger: Debugger
    documents: Documents
    dumps: Dumps
    git: Git
    granted = _view(adt_core.Client.granted)
    in_change_set = _view(adt_core.Client.in_change_set)
    in_language = _plain(adt_core.Client.in_language)
    launchpad: Launchpad
    limited_to = _view(adt_core.Client.limited_to)
    lint: Lint
    logon: LogonService
    logs: Logs
    navigation: Navigation
    objects: Objects
    odata: OData
    on_behalf = _view(adt_core.Client.on_behalf)
    packages: Packages
    rap: Rap
    raw: Raw
    refactor: Refactor
    def reviewed_by(self, reviewer: collections.abc.Callable[[adt_core.proposal.Proposal], adt_core.proposal.Decision | collections.abc.Awaitable[adt_core.proposal.Decision]]) -> Client:
        """Make a view of this client that asks a reviewer where the setting `review` says so."""
    revisions: Revisions
    run = _awaited(adt_core.Client.run)
    search: Search
    sync: Sync
    system: System
    traces: Traces
    transports: Transports
    unit: Unit
    def __enter__(self) -> typing.Self: ...
    def __exit__(self, *failure: object) -> None: ...

class Admin:
    change_package = _awaited(adt_core.services.admin.Admin.change_package)
    create_package = _awaited(adt_core.services.admin.Admin.create_package)
    delete_package = _awaited(adt_core.services.admin.Admin.delete_package)
    features = _awaited(adt_core.services.admin.Admin.features)
    implement_note = _awaited(adt_core.services.admin.Admin.implement_note)
    inactivity_timeout = _awaited(adt_core.services.admin.Admin.inactivity_timeout)
    locks = _awaited(adt_core.services.admin.Admin.locks)
    note = _awaited(adt_core.services.admin.Admin.note)
    note_status = _awaited(adt_core.services.admin.Admin.note_status)
    ping = _awaited(adt_core.services.admin.Admin.ping)
    probe = _awaited(adt_core.services.admin.Admin.probe)
    schedule_job = _awaited(adt_core.services.admin.Admin.schedule_job)
    spool = _awaited(adt_core.services.admin.Admin.spool)

class Atc:
    apply_quickfix = _awaited_with_ref(adt_core.services.atc.Atc.apply_quickfix)
    clean_core = _awaited(adt_core.services.atc.Atc.clean_core)
    object_state = _awaited_with_ref(adt_core.services.atc.Atc.object_state)
    quickfixes = _awaited_with_ref(adt_core.services.atc.Atc.quickfixes)
    report_file = _plain(adt_core.services.atc.Atc.report_file)
    run = _awaited(adt_core.services.atc.Atc.run)
    save = _plain(adt_core.services.atc.Atc.save)
    variants = _awaited(adt_core.services.atc.Atc.variants)

class Changes:
    activate = _awaited(adt_core.services.changes.Changes.activate)
    apply = _awaited(adt_core.services.changes.Changes.apply)
    check = _awaited(adt_core.services.changes.Changes.check)
    finish = _awaited(adt_core.services.changes.Changes.finish)
    history = _awaited(adt_core.services.changes.Changes.history)
    objects = _awaited(adt_core.services.changes.Changes.objects)
    undo = _awaited(adt_core.services.changes.Changes.undo)
    unfinished = _awaited(adt_core.services.changes.Changes.unfinished)

class Context:
    cache_stats = _awaited(adt_core.services.context.Context.cache_stats)
    dependencies = _awaited_with_ref(adt_core.services.context.Context.dependencies)
    impact = _awaited(adt_core.services.context.Context.impact)
    structure = _awaited(adt_core.services.context.Context.structure)
    usages = _awaited(adt_core.services.context.Context.usages)
    warmup = _awaited(adt_core.services.context.Context.warmup)

class Data:
    batch = _awaited(adt_core.services.data.Data.batch)
    bor_methods = _awaited(adt_core.services.data.Data.bor_methods)
    bor_source = _awaited(adt_core.services.data.Data.bor_source)
    directory = _awaited(adt_core.services.data.Data.directory)
    lookup = _awaited(adt_core.services.data.Data.lookup)
    preview = _awaited(adt_core.services.data.Data.preview)
    query = _awaited(adt_core.services.data.Data.query)
    value_help = _awaited(adt_core.services.data.Data.value_help)
    variants = _awaited(adt_core.services.data.Data.variants)

class Debugger:
    @property
    def breakpoints(self) -> builtins.list[adt_core.services.debugger._model.Breakpoint]:
        """The breakpoints that this client has set. SAP cannot list a user's others."""
    clear_breakpoints = _awaited(adt_core.services.debugger.Debugger.clear_breakpoints)
    delete_breakpoint = _awaited(adt_core.services.debugger.Debugger.delete_breakpoint)
    delete_watchpoint = _awaited(adt_core.services.debugger.Debugger.delete_watchpoint)
    listen = _awaited(adt_core.services.debugger.Debugger.listen)
    poll = _awaited(adt_core.services.debugger.Debugger.poll)
    run_class = _awaited(adt_core.services.debugger.Debugger.run_class)
    select_frame = _awaited(adt_core.services.debugger.Debugger.select_frame)
    set_breakpoint = _awaited(adt_core.services.debugger.Debugger.set_breakpoint)
    set_variable = _awaited(adt_core.services.debugger.Debugger.set_variable)
    set_watchpoint = _awaited(adt_core.services.debugger.Debugger.set_watchpoint)
    stack = _awaited(adt_core.services.debugger.Debugger.stack)
    step = _awaited(adt_core.services.debugger.Debugger.step)
    stop = _awaited(adt_core.services.debugger.Debugger.stop)
    variables = _awaited(adt_core.services.debugger.Debugger.variables)
    def __enter__(self) -> typing.Self: ...
    def __exit__(self, *failure: object) -> None: ...

class Documents:
    api_state = _awaited(adt_core.services.documents.Documents.api_state)
    authorization_field = _awaited(adt_core.services.documents.Documents.authorization_field)
    data_element = _awaited(adt_core.services.documents.Documents.data_element)
    documentation = _awaited(adt_core.services.documents.Documents.documentation)
    domain = _awaited(adt_core.services.documents.Documents.domain)
    enhancement = _awaited(adt_core.services.documents.Documents.enhancement)
    enhancement_options = _awaited_with_ref(adt_core.services.documents.Documents.enhancement_options)
    feature_toggle = _awaited(adt_core.services.documents.Documents.feature_toggle)
    knowledge_document = _awaited(adt_core.services.documents.Documents.knowledge_document)
    lock_object = _awaited(adt_core.services.documents.Documents.lock_object)
    message_class = _awaited(adt_core.services.documents.Documents.message_class)
    schema = _awaited(adt_core.services.documents.Documents.schema)
    search_help = _awaited(adt_core.services.documents.Documents.search_help)
    server_driven = _awaited(adt_core.services.documents.Documents.server_driven)
    service_binding = _awaited(adt_core.services.documents.Documents.service_binding)
    set_api_state = _awaited(adt_core.services.documents.Documents.set_api_state)
    table_type = _awaited(adt_core.services.documents.Documents.table_type)
    text_elements = _awaited(adt_core.services.documents.Documents.text_elements)
    transaction = _awaited(adt_core.services.documents.Documents.transaction)
    ui5_applications = _awaited(adt_core.services.documents.Documents.ui5_applications)
    ui5_content = _awaited(adt_core.services.documents.Documents.ui5_content)
    view = _awaited(adt_core.services.documents.Documents.view)

class Dumps:
    families = _awaited(adt_core.services.dumps.Dumps.families)
    list = _awaited(adt_core.services.dumps.Dumps.list)
    read = _awaited(adt_core.services.dumps.Dumps.read)

class Git:
    branches = _awaited(adt_core.services.git.Git.branches)
    check = _awaited(adt_core.services.git.Git.check)
    clone = _awaited(adt_core.services.git.Git.clone)
    commit = _awaited(adt_core.services.git.Git.commit)
    config = _awaited(adt_core.services.git.Git.config)
    create_branch = _awaited(adt_core.services.git.Git.create_branch)
    history = _awaited(adt_core.services.git.Git.history)
    objects = _awaited(adt_core.services.git.Git.objects)
    pull = _awaited(adt_core.services.git.Git.pull)
    push = _awaited(adt_core.services.git.Git.push)
    remote = _awaited(adt_core.services.git.Git.remote)
    repositories = _awaited(adt_core.services.git.Git.repositories)
    stage = _awaited(adt_core.services.git.Git.stage)
    switch_branch = _awaited(adt_core.services.git.Git.switch_branch)
    unlink = _awaited(adt_core.services.git.Git.unlink)
    whoami = _awaited(adt_core.services.git.Git.whoami)

class Launchpad:
    add_tile_to_group = _awaited(adt_core.services.launchpad.Launchpad.add_tile_to_group)
    catalogs = _awaited(adt_core.services.launchpad.Launchpad.catalogs)
    create_catalog = _awaited(adt_core.services.launchpad.Launchpad.create_catalog)
    create_group = _awaited(adt_core.services.launchpad.Launchpad.create_group)
    create_tile = _awaited(adt_core.services.launchpad.Launchpad.create_tile)
    delete_catalog = _awaited(adt_core.services.launchpad.Launchpad.delete_catalog)
    groups = _awaited(adt_core.services.launchpad.Launchpad.groups)
    tiles = _awaited(adt_core.services.launchpad.Launchpad.tiles)

class Lint:
    check = _awaited(adt_core.services.lint.Lint.check)
    check_all = _awaited(adt_core.services.lint.Lint.check_all)
    fix = _awaited(adt_core.services.lint.Lint.fix)
    format = _awaited(adt_core.services.lint.Lint.format)
    formatter_settings = _awaited(adt_core.services.lint.Lint.formatter_settings)
    report_file = _plain(adt_core.services.lint.Lint.report_file)
    rules = _awaited(adt_core.services.lint.Lint.rules)
    set_formatter_settings = _awaited(adt_core.services.lint.Lint.set_formatter_settings)

class LogonService:
    check_route = _awaited(adt_core.services.logon.LogonService.check_route)
    forget = _awaited(adt_core.services.logon.LogonService.forget)
    login = _awaited(adt_core.services.logon.LogonService.login)
    refresh = _awaited(adt_core.services.logon.LogonService.refresh)
    status = _plain(adt_core.services.logon.LogonService.status)
    verify = _awaited(adt_core.services.logon.LogonService.verify)

class Logs:
    application_log = _awaited(adt_core.services.logs.Logs.application_log)
    application_logs = _awaited(adt_core.services.logs.Logs.application_logs)
    authorization_trace = _awaited(adt_core.services.logs.Logs.authorization_trace)
    gateway_error = _awaited(adt_core.services.logs.Logs.gateway_error)
    gateway_errors = _awaited(adt_core.services.logs.Logs.gateway_errors)
    system_messages = _awaited(adt_core.services.logs.Logs.system_messages)

class Navigation:
    cds_dependencies = _awaited(adt_core.services.navigation.Navigation.cds_dependencies)
    cds_sql = _awaited(adt_core.services.navigation.Navigation.cds_sql)
    completion = _awaited(adt_core.services.navigation.Navigation.completion)
    definition = _awaited(adt_core.services.navigation.Navigation.definition)
    hierarchy = _awaited(adt_core.services.navigation.Navigation.hierarchy)
    keyword_help = _awaited(adt_core.services.navigation.Navigation.keyword_help)
    references = _awaited(adt_core.services.navigation.Navigation.references)

class Objects:
    activate = _awaited(adt_core.services.objects.Objects.activate)
    add_method = _awaited(adt_core.services.objects.Objects.add_method)
    change_visibility = _awaited(adt_core.services.objects.Objects.change_visibility)
    check = _awaited_with_ref(adt_core.services.objects.Objects.check)
    create = _awaited_with_ref(adt_core.services.objects.Objects.create)
    create_all = _awaited(adt_core.services.objects.Objects.create_all)
    delete = _awaited_with_ref(adt_core.services.objects.Objects.delete)
    delete_method = _awaited(adt_core.services.objects.Objects.delete_method)
    download = _awaited_with_ref(adt_core.services.objects.Objects.download)
    edit = _awaited_with_ref(adt_core.services.objects.Objects.edit)
    grep = _awaited_with_ref(adt_core.services.objects.Objects.grep)
    inactive = _awaited(adt_core.services.objects.Objects.inactive)
    includes_behind = _awaited(adt_core.services.objects.Objects.includes_behind)
    info = _awaited_with_ref(adt_core.services.objects.Objects.info)
    list_methods = _awaited_with_ref(adt_core.services.objects.Objects.list_methods)
    lock = _awaited_with_ref(adt_core.services.objects.Objects.lock)
    members = _awaited(adt_core.services.objects.Objects.members)
    outline = _awaited_with_ref(adt_core.services.objects.Objects.outline)
    peek = _awaited_with_ref(adt_core.services.objects.Objects.peek)
    peek_all = _awaited_with_ref(adt_core.services.objects.Objects.peek_all)
    read = _awaited_with_ref(adt_core.services.objects.Objects.read)
    read_all = _awaited_with_ref(adt_core.services.objects.Objects.read_all)
    read_file = _awaited(adt_core.services.objects.Objects.read_file)
    read_lines = _awaited_with_ref(adt_core.services.objects.Objects.read_lines)
    read_method = _awaited(adt_core.services.objects.Objects.read_method)
    read_methods = _awaited(adt_core.services.objects.Objects.read_methods)
    read_public = _awaited_with_ref(adt_core.services.objects.Objects.read_public)
    replace = _awaited_with_ref(adt_core.services.objects.Objects.replace)
    replace_definition = _awaited(adt_core.services.objects.Objects.replace_definition)
    replace_method = _awaited(adt_core.services.objects.Objects.replace_method)
    replace_signature = _awaited(adt_core.services.objects.Objects.replace_signature)
    replace_unit = _awaited_with_ref(adt_core.services.objects.Objects.replace_unit)
    resolve = _awaited_with_ref(adt_core.services.objects.Objects.resolve)
    resolve_all = _awaited(adt_core.services.objects.Objects.resolve_all)
    set_text_elements = _awaited_with_ref(adt_core.services.objects.Objects.set_text_elements)
    set_text_symbols = _awaited_with_ref(adt_core.services.objects.Objects.set_text_symbols)
    unlock = _awaited_with_ref(adt_core.services.objects.Objects.unlock)
    update = _awaited_with_ref(adt_core.services.objects.Objects.update)
    upload = _awaited_with_ref(adt_core.services.objects.Objects.upload)

class OData:
    asks_for_entities = _plain(adt_core.services.odata.OData.asks_for_entities)
    describe = _awaited(adt_core.services.odata.OData.describe)
    measure = _awaited(adt_core.services.odata.OData.measure)
    read = _awaited(adt_core.services.odata.OData.read)

class Packages:
    contents = _awaited(adt_core.services.packages.Packages.contents)
    sources = _awaited(adt_core.services.packages.Packages.sources)
    walk = _awaited(adt_core.services.packages.Packages.walk)

class Rap:
    add_handlers = _awaited(adt_core.services.rap.Rap.add_handlers)
    is_published = _awaited(adt_core.services.rap.Rap.is_published)
    missing_handlers = _awaited(adt_core.services.rap.Rap.missing_handlers)
    publish = _awaited(adt_core.services.rap.Rap.publish)
    scaffold = _awaited(adt_core.services.rap.Rap.scaffold)
    unpublish = _awaited(adt_core.services.rap.Rap.unpublish)

class Raw:
    batch = _awaited(adt_core.services.raw.Raw.batch)
    request = _awaited(adt_core.services.raw.Raw.request)

class Refactor:
    extract_method = _awaited_with_ref(adt_core.services.refactor.Refactor.extract_method)
    rename = _awaited_with_ref(adt_core.services.refactor.Refactor.rename)
    rename_object = _awaited_with_ref(adt_core.services.refactor.Refactor.rename_object)
    replace_all = _awaited(adt_core.services.refactor.Refactor.replace_all)

class Revisions:
    list = _awaited(adt_core.services.revisions.Revisions.list)
    source = _awaited(adt_core.services.revisions.Revisions.source)

class Search:
    objects = _awaited(adt_core.services.search.Search.objects)
    release_states = _awaited(adt_core.services.search.Search.release_states)
    scan = _awaited(adt_core.services.search.Search.scan)
    text = _awaited(adt_core.services.search.Search.text)

class Sync:
    accept_sap = _awaited(adt_core.services.sync.Sync.accept_sap)
    activate = _awaited(adt_core.services.sync.Sync.activate)
    check = _awaited(adt_core.services.sync.Sync.check)
    clone_package = _awaited(adt_core.services.sync.Sync.clone_package)
    origin_of = _plain(adt_core.services.sync.Sync.origin_of)
    paths = _awaited(adt_core.services.sync.Sync.paths)
    pull = _awaited(adt_core.services.sync.Sync.pull)
    status = _awaited(adt_core.services.sync.Sync.status)
    sync = _awaited(adt_core.services.sync.Sync.sync)

class System:
    components = _awaited(adt_core.services.system.System.components)
    info = _awaited(adt_core.services.system.System.info)
    platform = _awaited(adt_core.services.system.System.platform)
    retry_logon = _plain(adt_core.services.system.System.retry_logon)

class Traces:
    cancel = _awaited(adt_core.services.traces.Traces.cancel)
    db_accesses = _awaited(adt_core.services.traces.Traces.db_accesses)
    hitlist = _awaited(adt_core.services.traces.Traces.hitlist)
    list = _awaited(adt_core.services.traces.Traces.list)
    requests = _awaited(adt_core.services.traces.Traces.requests)
    set_sql_trace = _awaited(adt_core.services.traces.Traces.set_sql_trace)
    sql_trace_directory = _awaited(adt_core.services.traces.Traces.sql_trace_directory)
    sql_trace_state = _awaited(adt_core.services.traces.Traces.sql_trace_state)
    start = _awaited(adt_core.services.traces.Traces.start)
    statements = _awaited(adt_core.services.traces.Traces.statements)

class Transports:
    add_object = _awaited(adt_core.services.transports.Transports.add_object)
    add_objects = _awaited(adt_core.services.transports.Transports.add_objects)
    add_task = _awaited(adt_core.services.transports.Transports.add_task)
    check = _awaited_with_ref(adt_core.services.transports.Transports.check)
    create = _awaited(adt_core.services.transports.Transports.create)
    delete = _awaited(adt_core.services.transports.Transports.delete)
    diff = _awaited(adt_core.services.transports.Transports.diff)
    gate = _awaited(adt_core.services.transports.Transports.gate)
    get = _awaited(adt_core.services.transports.Transports.get)
    history = _awaited_with_ref(adt_core.services.transports.Transports.history)
    layers = _awaited(adt_core.services.transports.Transports.layers)
    list = _awaited(adt_core.services.transports.Transports.list)
    reassign = _awaited(adt_core.services.transports.Transports.reassign)
    release = _awaited(adt_core.services.transports.Transports.release)
    remove_object = _awaited(adt_core.services.transports.Transports.remove_object)
    targets = _awaited(adt_core.services.transports.Transports.targets)

class Unit:
    cds_test_cases = _awaited(adt_core.services.unit.Unit.cds_test_cases)
    cobertura = staticmethod(adt_core.services.unit.Unit.cobertura)
    junit = staticmethod(adt_core.services.unit.Unit.junit)
    report_file = _plain(adt_core.services.unit.Unit.report_file)
    run = _awaited(adt_core.services.unit.Unit.run)
