"""The tools, in the order in which they are listed. A tool is a name over a group of actions."""

from attrs import frozen


@frozen
class Tool:
    """`selector` is the parameter that picks the action, and `default` the action without it."""

    name: str
    description: str
    selector: str = "action"
    default: str | None = None
    core: bool = False
    """Listed with ADT_MCP_TOOLS=core."""
    open_selector: bool = False
    """The selector is an argument too: a value that names no action goes to the default one."""
    reviewed: bool = False
    """Its changes can come up for review, so it takes the answer to one."""


READ = Tool(
    "SAPRead",
    "Read an ABAP object. For a large class, list its methods first, then read single ones.",
    selector="type",
    default="source",
    core=True,
    open_selector=True,
)
SEARCH = Tool("SAPSearch", "Find objects.", selector="searchType", default="object", core=True)
SEARCH_SOURCE = Tool(
    "SearchSource",
    "Find text in the ABAP source of packages. To go on, pass next_start_at as start_at.",
    selector="",
    default="scan",
)
NAVIGATE = Tool("SAPNavigate", "Navigate code.")
CONTEXT = Tool(
    "SAPContext",
    "Understand an object in few tokens before changing it.",
    default="deps",
    core=True,
)
WRITE = Tool(
    "SAPWrite",
    "Change ABAP objects. Checks syntax first, merges what others changed since your read, and"
    " saves an inactive draft. Prefer small edits to update.",
    reviewed=True,
    core=True,
)
ACTIVATE = Tool("SAPActivate", "Activate drafts.", default="activate", core=True)
DIAGNOSE = Tool("SAPDiagnose", "Check, test and diagnose on SAP.", core=True)
LINT = Tool("SAPLint", "Lint with abaplint, or format with SAP.")
QUERY = Tool("SAPQuery", "Read table data.", default="sql")
TRANSPORT = Tool("SAPTransport", "Transport requests.", reviewed=True)
COMPARE = Tool("SAPCompare", "Compare source between systems or versions.", default="systems")
GIT = Tool("SAPGit", "Git through gCTS or abapGit.", reviewed=True)
SYNC = Tool("SAPSync", "Work on ABAP as local files.", reviewed=True)
DEBUG = Tool("SAPDebug", "Debug and run ABAP.")
REQUEST = Tool("SAPRequest", "One raw ADT request.", selector="", default="request", reviewed=True)
MANAGE = Tool("SAPManage", "Work with this server and its systems.", reviewed=True)
HELP = Tool("SAPHelp", "Full reference and examples.", selector="", default="help", core=True)

TOOLS = tuple(tool for tool in list(globals().values()) if isinstance(tool, Tool))
