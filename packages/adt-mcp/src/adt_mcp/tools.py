"""The tools, in the order in which they are listed. A tool is a name over a group of actions."""

from attrs import frozen


@frozen
class Essentials:
    """The actions and parameters of a tool that core mode lists, separated by blanks.

    The parameters that those actions require are listed in any case.
    """

    actions: str
    parameters: str


@frozen
class Tool:
    """An MCP tool. `selector` is the parameter that picks its action; `default` is the fallback."""

    name: str
    description: str
    selector: str = "action"
    default: str | None = None
    core: bool = False
    """Whether it is listed with ADT_MCP_TOOLS=core."""
    open_selector: bool = False
    """Whether a selector value that names no action is passed on to the default action."""
    reviewed: bool = False
    """Whether it lists the parameters that answer a review. Every tool accepts them."""
    essentials: Essentials | None = None
    """What core mode lists of it. None lists everything."""
    rare: str = ""
    """Optional parameters that only SAPHelp shows, whichever action takes them.

    They are separated by blanks, and `list.member` names a member of a list's items.
    """
    usual: str = ""
    """Required parameters that go without saying, so that no built-in action's line names them."""


READ = Tool(
    "SAPRead",
    "Read an ABAP object by type and name. Of a large class, list the methods, then read some.",
    selector="type",
    default="source",
    core=True,
    open_selector=True,
    essentials=Essentials(
        "source TABLE_CONTENTS DOMA DTEL TTYP MSAG SRVB DEVC VERSIONS VERSION_SOURCE",
        "name group include version format method startLine endLine grep expand_includes maxRows"
        " sqlFilter objectType versionUri",
    ),
    rare="hashes prefix maxPackages full",
    usual="name",
)
SEARCH = Tool(
    "SAPSearch",
    "Find objects.",
    selector="searchType",
    default="object",
    core=True,
    essentials=Essentials(
        "object source_code tadir_lookup",
        "objectType maxResults packageName names objectTypes",
    ),
    rare="force_refresh",
)
SEARCH_SOURCE = Tool(
    "SearchSource",
    "Find text in packages, a transport or objects. Resume with start_at=next_start_at.",
    selector="",
    default="scan",
    rare="class_includes",
)
NAVIGATE = Tool(
    "SAPNavigate",
    "Navigate the code of an object (type and name, or uri).",
    rare="group version implementation mainProgram force_refresh",
)
CONTEXT = Tool(
    "SAPContext",
    "Understand an object in few tokens before changing it.",
    default="deps",
    core=True,
    essentials=Essentials(
        "deps impact usages",
        "source group maxDeps depth includeIndirect",
    ),
    rare="includeKtd live",
)
WRITE = Tool(
    "SAPWrite",
    "Change an object by type and name. Checks syntax first, merges what others changed since your"
    " read, and saves an inactive draft. Prefer small edits to update.",
    reviewed=True,
    core=True,
    essentials=Essentials(
        "create update delete batch_create batch_edit replace edit_method add_method undo",
        "group source include description package transport changeSet dryRun activate activateAtEnd"
        " expectedHash preflightBeforeWrite lintBeforeWrite dataType length decimals lowercase"
        " fixedValues typeKind typeName shortLabel mediumLabel longLabel headingLabel messages"
        " serviceDefinition bindingType category version",
    ),
    rare="domainName rowTypeKind accessType keyKind keyComponents odataVersion clear abstract"
    " maxResults overwrite publish checkBeforeWrite messages.longText objects.package"
    " objects.transport",
    usual="type name",
)
REFACTOR = Tool(
    "SAPRefactor",
    "Change an object and its users.",
    reviewed=True,
    rare="group include localClass line column regex checkBeforeWrite lintBeforeWrite"
    " preflightBeforeWrite mainProgram",
)
ACTIVATE = Tool(
    "SAPActivate",
    "Activate drafts.",
    default="activate",
    reviewed=True,
    core=True,
    essentials=Essentials("activate", "type name objects changeSet"),
    rare="group objects.group page",
    usual="name",
)
DIAGNOSE = Tool(
    "SAPDiagnose",
    "Check, test and diagnose on SAP. An object is type and name.",
    core=True,
    essentials=Essentials(
        "syntax atc unittest dumps traces quickfix apply_quickfix",
        "type name source package transport changeSet line column"
        " proposalUri proposalUserContent id user"
        " maxResults variant analysis",
    ),
    rare="group mainProgram background host chapters full processType maxExecutions expiresHours"
    " aggregate sqlTrace description riskLevel timeout version errorType",
    usual="type name id",
)
LINT = Tool(
    "SAPLint",
    "Lint with abaplint, or format with SAP: source, or type and name.",
    rare="group include",
)
QUERY = Tool(
    "SAPQuery",
    "Read table data.",
    default="sql",
    rare="language includeCheckTable force_refresh file output overwrite stop_on_error"
    " queries.max_rows queries.return_rows",
)
TRANSPORT = Tool(
    "SAPTransport",
    "Transport requests, by id.",
    reviewed=True,
    rare="pgmid variant failOn systems target",
    usual="id",
)
COMPARE = Tool(
    "SAPCompare",
    "Diff sources.",
    default="systems",
    rare="maxObjects",
    usual="transport package",
)
GIT = Tool(
    "SAPGit",
    "Git through gCTS or abapGit. Most actions need a repoId from list_repos.",
    usual="branch",
    reviewed=True,
)
SYNC = Tool(
    "SAPSync",
    "Work on ABAP as files in a folder.",
    reviewed=True,
    rare="output prefix",
    usual="folder",
)
DEBUG = Tool("SAPDebug", "Debug and run ABAP.", rare="group requestUser", usual="id")
REQUEST = Tool(
    "SAPRequest",
    "One raw ADT request.",
    selector="",
    default="request",
    reviewed=True,
    rare="parts",
)
MANAGE = Tool(
    "SAPManage",
    "This server, its systems, packages and the Fiori launchpad (flp).",
    reviewed=True,
    rare="variant startAt",
    usual="id",
)
HELP = Tool(
    "SAPHelp",
    "Full reference and examples. Tools take more than they list.",
    selector="",
    default="help",
    core=True,
)

TOOLS = tuple(tool for tool in list(globals().values()) if isinstance(tool, Tool))
