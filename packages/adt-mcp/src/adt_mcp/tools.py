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


READ = Tool(
    "SAPRead",
    "Read an ABAP object by type and name. Of a large class, list the methods, then read some.",
    selector="type",
    default="source",
    core=True,
    open_selector=True,
    essentials=Essentials(
        "source TABLE_CONTENTS DOMA DTEL TTYP MSAG SRVB DEVC VERSIONS VERSION_SOURCE",
        "name group include version format method startLine endLine grep includeSignature"
        " expand_includes force_refresh maxRows sqlFilter objectType versionUri",
    ),
)
SEARCH = Tool(
    "SAPSearch",
    "Find objects.",
    selector="searchType",
    default="object",
    core=True,
    essentials=Essentials(
        "object source_code tadir_lookup",
        "objectType maxResults packageName names objectTypes source",
    ),
)
SEARCH_SOURCE = Tool(
    "SearchSource",
    "Find text in packages, a transport or objects. Resume with start_at=next_start_at.",
    selector="",
    default="scan",
)
NAVIGATE = Tool("SAPNavigate", "Navigate the code of an object (type and name, or uri).")
CONTEXT = Tool(
    "SAPContext",
    "Understand an object in few tokens before changing it.",
    default="deps",
    core=True,
    essentials=Essentials(
        "deps impact usages",
        "source group maxDeps depth includeIndirect siblingCheck siblingMaxCandidates",
    ),
)
WRITE = Tool(
    "SAPWrite",
    "Change ABAP objects. Checks syntax first, merges what others changed since your read, and"
    " saves an inactive draft. Prefer small edits to update.",
    reviewed=True,
    core=True,
    essentials=Essentials(
        "create update delete batch_create replace edit_method add_method undo",
        "group source include description package transport dryRun activate activateAtEnd"
        " expectedHash"
        " preflightBeforeWrite lintBeforeWrite parameters bdefName targetAlias autoApply"
        " dataType length decimals outputLength conversionExit signExists lowercase fixedValues"
        " valueTable typeKind typeName shortLabel mediumLabel longLabel headingLabel searchHelp"
        " searchHelpParameter setGetParameter defaultComponentName changeDocument messages"
        " serviceDefinition bindingType category version",
    ),
)
ACTIVATE = Tool(
    "SAPActivate",
    "Activate drafts.",
    default="activate",
    reviewed=True,
    core=True,
    essentials=Essentials("activate", "type name objects preaudit"),
)
DIAGNOSE = Tool(
    "SAPDiagnose",
    "Check, test and diagnose on SAP.",
    core=True,
    essentials=Essentials(
        "syntax atc unittest dumps traces quickfix apply_quickfix",
        "type name source package transport line column proposalUri proposalUserContent id user"
        " maxResults variant analysis",
    ),
)
LINT = Tool("SAPLint", "Lint with abaplint, or format with SAP: source, or type and name.")
QUERY = Tool("SAPQuery", "Read table data.", default="sql")
TRANSPORT = Tool("SAPTransport", "Transport requests.", reviewed=True)
COMPARE = Tool("SAPCompare", "Diff source between systems or versions.", default="systems")
GIT = Tool(
    "SAPGit",
    "Git through gCTS or abapGit. Most actions need a repoId from list_repos.",
    reviewed=True,
)
SYNC = Tool("SAPSync", "Work on ABAP as local files.", reviewed=True)
DEBUG = Tool("SAPDebug", "Debug and run ABAP.")
REQUEST = Tool("SAPRequest", "One raw ADT request.", selector="", default="request", reviewed=True)
MANAGE = Tool(
    "SAPManage", "This server, its systems, packages and the Fiori launchpad (flp).", reviewed=True
)
HELP = Tool("SAPHelp", "Full reference and examples.", selector="", default="help", core=True)

TOOLS = tuple(tool for tool in list(globals().values()) if isinstance(tool, Tool))
