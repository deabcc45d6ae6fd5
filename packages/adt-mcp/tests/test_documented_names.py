"""Each tool, action, parameter, variable and link in the manual, the prompts and the skills exists.

Names are looked for in code spans and code blocks. What is recognised is shown by PLANTED, and what
is left alone by INNOCENT.
"""

import difflib
import re
import typing
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import attrs
import pytest

from adt_core import Policy, SystemConfig
from adt_core.objects.types import find_type
from adt_mcp._coerce import plain
from adt_mcp._dispatch.catalog import COMMON, REVIEW, all_actions
from adt_mcp._protocol.workflows import library
from adt_mcp.declare import parameters_of
from adt_mcp.tools import TOOLS

ROOT = Path(__file__).parents[3]
WORKFLOWS = ROOT / "packages/adt-mcp/src/adt_mcp/_protocol/workflows"
PAGES = [
    *(ROOT / f"{name}.md" for name in ("README", "CONTRIBUTING", "SECURITY")),
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(WORKFLOWS.rglob("*.md")),
]

# SAP's own names that look like ours: products, software components, roles and cookies.
NOT_TOOLS = {"SAPGui", "SAPLogon", "SAPRouter", "SAPMachine"}
NOT_VARIABLES = re.compile(
    r"SAP_(?:BASIS|ABA|APPL|GWFND|UI|ALL|NEW|(?:BC|BR|A4C)_\w+|SESSIONID\w*)"
)

FENCE = re.compile(r"^ *```.*?\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
SPAN = re.compile(r"`((?:[^`\n]|\n(?!\n))+)`")
TOOL = re.compile(r"(?<![\w/-])(SAP[A-Z][a-z]\w*|SearchSource)\b(?:\.(\w+))?")
ARGUMENT = re.compile(r"""\s+(?:--\w+|([\w.]+):?=('[^']*'|"[^"]*"|\S*))""")
VARIABLE = re.compile(r"(?<![\w/])(?:SAP|ADT_MCP|ADT_TESTKIT)_[A-Z0-9_]*[A-Z0-9](?![\w*<{])")
BY_TOOL = {tool.name: [a for a in all_actions() if a.tool == tool] for tool in TOOLS}


def names_in(parameters):
    """With those of the items of a list."""
    for parameter in parameters:
        yield parameter.name
        for inner in filter(attrs.has, (parameter.type, *typing.get_args(parameter.type))):
            yield from names_in(parameters_of(inner))


PARAMETERS = {*names_in(p for a in all_actions() for p in a.parameters), *COMMON, *REVIEW}
ACTIONS = {name for action in all_actions() for name in (action.name, *action.aliases)}


@cache
def sources():
    return [path.read_text("utf-8") for path in ROOT.glob("packages/*/src/**/*.py")]


@cache
def words_of_the_code():
    return set(map(plain, set(re.findall(r"\w+", "\n".join(sources())))))


@cache
def variables():
    """The settings, and names that the code spells out or builds from a prefix and a key."""
    settings = attrs.fields_dict(SystemConfig) | attrs.fields_dict(Policy)
    found = {f"SAP_{key.upper()}" for key in settings.keys() - {"name", "policy"}}
    for text in sources():
        found.update(re.findall(r'"((?:SAP|ADT)_[A-Z0-9_]+)"', text))
        for prefix in re.findall(r'f"(ADT_[A-Z_]+_|SAP_[A-Z_]+_)\{', text):
            found.update(prefix + word.upper() for word in re.findall(r"\b[a-z_]+\b", text))
    return found


def action_named(tool, name):
    return next((a for a in BY_TOOL[tool] if name in (a.name, *a.aliases)), None)


def is_placeholder(value):
    return not re.fullmatch(r"[\w/]+", value)


def wrong_in_call(tool, chosen, rest):
    """`chosen` is the action if it was named without its selector, and `rest` what follows."""
    row, given = BY_TOOL[tool][0].tool, {}
    while found := ARGUMENT.match(rest):
        rest = rest[found.end() :]
        given |= {found[1]: found[2].strip("'\"")} if found[1] else {}
    chosen = chosen or given.get(row.selector)
    if chosen is None or is_placeholder(chosen):
        actions = BY_TOOL[tool]
    elif action := action_named(tool, chosen):
        actions = [action]
    elif row.open_selector and find_type(chosen):
        actions = [action_named(tool, row.default)]
    else:
        yield f"{tool} has no {row.selector} {chosen}"
        return
    for key, value in given.items():
        taken = [p for action in actions for p in action.parameters if p.name == key]
        choices = [
            typing.get_args(p.type) for p in taken if typing.get_origin(p.type) is typing.Literal
        ]
        if not taken and key not in (row.selector, *COMMON, *(REVIEW if row.reviewed else ())):
            yield f"{tool} {chosen or ''} has no parameter {key}"
        elif len(choices) == len(taken) > 0 and not any(value in each for each in choices):
            yield from () if is_placeholder(value) else [f"{tool} has no {key} {value}"]


def wrong_calls(text, spans, lines):
    """A page about plugins may declare tools and actions of its own."""
    own = set(re.findall(r'(?:@action\(\s*[\w.]+,|\bTool\()\s*"(\w+)"', text))
    for code, is_span in [*((x, True) for x in spans), *((x, False) for x in lines)]:
        for found in TOOL.finditer(code):
            tool, chosen, rest = found[1], found[2], code[found.end() :]
            if is_span and not chosen and (word := re.match(r" (\w+)(?= |$)", rest)):
                chosen, rest = word[1], rest[word.end() :]
            if tool in NOT_TOOLS or own & {tool, chosen, *re.findall(r"action=(\w+)", rest)}:
                continue
            if tool in BY_TOOL:
                yield from wrong_in_call(tool, chosen, rest)
            else:
                yield f"there is no tool {tool}"


def wrong_in_tables(prose):
    """A column whose heading names a tool and the word action, or type, lists that tool's.

    One that is just headed Action is taken for ours if most of its entries are.
    """
    for table in re.findall(r"(?:^\|.*\n?)+", prose, re.MULTILINE):
        head, *rows = (re.split(r"(?<!\\)\|", line) for line in table.splitlines())
        for column, title in enumerate(head):
            cells = "\n".join(row[column] for row in rows if column < len(row))
            names = set(re.findall(r"(?:^|,) `(\w+)`", cells, re.MULTILINE))
            found = re.search(r"`(SAP\w+)` (?:action|type)\b", title)
            if found and found[1] in BY_TOOL:
                yield from (x for name in names for x in wrong_in_call(found[1], name, ""))
            elif title.strip() == "Action" and len(names & ACTIONS) > len(names) * 0.7:
                yield from (f"there is no action {x}" for x in names - ACTIONS - BY_TOOL.keys())


def wrong_words(spans, *, strict):
    """A name alone. In the manual it can be anything, so only a near miss of ours is an error."""
    for span in spans:
        if not (found := re.fullmatch(r"([a-z]\w*)(?::?=\S*)?", span)):
            continue
        word, known = found[1], PARAMETERS | ACTIONS
        if word in known:
            continue
        if strict:
            yield f"there is no parameter or action {word}"
        elif re.search("[A-Z_]", word) and plain(word) not in words_of_the_code():
            for near in difflib.get_close_matches(word, known, 1, 0.8):
                yield f"there is no parameter or action {word}, but {near}"


def wrong_variables(text):
    """The user chooses the name in a reference such as env:SAP_DEV_PASSWORD."""
    chosen = set(re.findall(r"(?:env:|-env[ =]|\$\{?|secrets\.)(\w+)", text))
    for name in set(VARIABLE.findall(text)) - variables() - chosen:
        if not NOT_VARIABLES.fullmatch(name):
            yield f"there is no variable {name}"


def anchors(text):
    titles = re.findall(r"^#+ (.+)", FENCE.sub("", text), re.MULTILINE)
    slugs = [re.sub(r"[^\w\- ]", "", title.strip().lower()).replace(" ", "-") for title in titles]
    return {*slugs, *(f"{x}-{n}" for x in slugs for n in range(1, slugs.count(x)))}


def wrong_links(text, prose, path):
    for target in re.findall(r"\]\(<?([^)\s>]+)", SPAN.sub("", prose)):
        if re.match(r"[a-z][a-z+.-]*:|//", target):
            continue
        name, _, anchor = unquote(target).partition("#")
        file = path.parent / name
        if not file.exists():
            yield f"there is no file {name}"
            continue
        page = file.read_text("utf-8") if file.suffix == ".md" else None if name else text
        if anchor and page is not None and anchor not in anchors(page):
            yield f"there is no heading {target}"
    for uri in re.findall(r"skill://[\w/.-]*\w", text):
        if not any(f"{page.uri}/".startswith(f"{uri}/") for page in library.pages()):
            yield f"there is no resource {uri}"


def problems(text, path):
    prose = FENCE.sub("", text)
    spans = [" ".join(span.split()) for span in SPAN.findall(prose)]
    lines = "\n".join(FENCE.findall(text)).replace("\\\n", " ").splitlines()
    return [
        *wrong_calls(text, spans, lines),
        *wrong_in_tables(prose),
        *wrong_words(spans, strict=path.is_relative_to(WORKFLOWS)),
        *wrong_variables(text),
        *wrong_links(text, prose, path),
    ]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_what_a_page_names_exists(path):
    assert problems(path.read_text("utf-8"), path) == []


PLANTED = {
    "`SAPReed`": "no tool SAPReed",
    "`SAPWrite.remove`": "no action remove",
    "`SAPManage pong`": "no action pong",
    "`SAPDiagnose action=cleancore`": "no action cleancore",
    "`SAPRead type=API_STATES name=X`": "no type API_STATES",
    "`SAPSearch searchType=text`": "no searchType text",
    "`SAPDiagnose action=atc\n  maxObjects=5`": "no parameter maxObjects",
    "`SAPDiagnose action=dumps failOn=1`": "no parameter failOn",
    "`SAPRead type=<type> grep='a b' fromLine=1`": "no parameter fromLine",
    "`SAPRead type=CLAS format=tree`": "no format tree",
    "`SearchSource query=x package=Z`": "no parameter package",
    "```sh\nadt-mcp call SAPSync --json action=pull \\\n  dir=a\n```": "no parameter dir",
    "| `SAPDiagnose` action | Does |\n|---|---|\n| `atc`, `check_all` | x |": "no action check_all",
    "| Action |\n|---|\n| `pull`, `status` |\n| `sync`, `upload` |": "no action upload",
    "Pass `allowSkipping=true`.": "allowSkipping, but allowSkipped",
    "Call `release_recursively`.": "release_recursively, but release_recursive",
    "Set SAP_ALLOW_WRITE.": "no variable SAP_ALLOW_WRITE",
    "```sh\nexport ADT_MCP_TOOL=core\n```": "no variable ADT_MCP_TOOL",
    "[x](nowhere.md)": "no file nowhere.md",
    "[`x`](checking.md#nowhere)": "no heading checking.md#nowhere",
    "[x](#nowhere)": "no heading #nowhere",
    "skill://dump-triage/README.md": "no resource",
}
INNOCENT = """\
SAPUI5, SAP_BASIS 758, role SAP_BC_DWB_ABAPDEVELOPER, the cookie `SAP_SESSIONID_DEV_100`, `SAPLZ_X`,
the `SAP_*` and `SAP_ALLOW_*` variables, `SAP_<KEY>`, `password = "env:SAP_DEV_PASSWORD"`, so export
SAP_DEV_PASSWORD. `mcpServers`, `redirect_uri=x`, `SAPWrite.*`, `SAPRead type=class system=DEV`,
`SAPManage action=...`, `rows[0](x)`, [a site](https://example.org/a.md#b), [up](../README.md).

```python
@action(tools.SEARCH, "drafts", needs=Effect.READ)  # SAPSearch.drafts
found = handlers[0](request)  # SAPRead reads it
```
"""


@pytest.mark.parametrize("planted", PLANTED)
def test_a_wrong_name_in_a_real_page_is_found(planted):
    path = ROOT / "docs/checking.md"
    [problem] = problems(f"{path.read_text('utf-8')}\n{planted}\n", path)
    assert PLANTED[planted] in problem


def test_a_prompt_may_name_nothing_but_parameters_and_actions():
    path = WORKFLOWS / "prompts/clean_core_refactor.md"
    text = path.read_text("utf-8").replace("`old`", "`oldText`")
    assert problems(text, path) == ["there is no parameter or action oldText"]


def test_other_names_raise_no_alarm():
    assert problems(INNOCENT, ROOT / "docs/checking.md") == []
