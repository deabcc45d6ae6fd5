"""What `tools/list` costs, what it must keep, and that nothing is lost by what it leaves out."""

import json
import typing
from pathlib import Path

import attrs
import pytest
from jsonschema import Draft202012Validator

import snapshots
from adt_core import Effect, Policy
from adt_core.errors import ConfigError
from adt_mcp import _coerce, tools
from adt_mcp._dispatch import reference
from adt_mcp._dispatch.catalog import Catalog, all_actions
from adt_mcp._dispatch.schema import describe_tool
from adt_mcp._dispatch.settings import Settings
from adt_mcp.declare import action, arg, parameters_of

SNAPSHOTS = Path(__file__).parents[4] / "docs" / "schemas"
ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}

# Prompts written for ARC-1 use these names, and some clients send only what is listed.
KEPT = {
    "SAPRead": """type name format include method expand_includes group versionUri maxRows
        sqlFilter objectType version force_refresh includeSignature""",
    "SAPSearch": "query maxResults searchType names objectTypes objectType source packageName",
    "SAPWrite": """action type group name source include method bdefName autoApply targetAlias
        activate dryRun description package transport lintBeforeWrite preflightBeforeWrite dataType
        length decimals outputLength conversionExit signExists lowercase fixedValues valueTable
        typeKind typeName shortLabel mediumLabel longLabel headingLabel searchHelp
        searchHelpParameter setGetParameter defaultComponentName changeDocument messages
        serviceDefinition bindingType category version objects activateAtEnd parameters
        fixedValues.low fixedValues.high fixedValues.description messages.number messages.shortText
        parameters.kind parameters.name parameters.type parameters.byValue
        parameters.default parameters.optional objects.type objects.name objects.source""",
    "SAPActivate": "name type preaudit objects objects.type objects.name",
    "SAPNavigate": "action uri type name objectType line column source",
    "SAPQuery": "sql maxRows",
    "SAPTransport": "action id description name package user status type owner recursive",
    "SAPGit": """action backend repoId url branch package transport commit message objects user
        password token limit""",
    "SAPContext": """action type name source group maxDeps depth includeIndirect siblingCheck
        siblingMaxCandidates""",
    "SAPLint": "action source name indentation style rules",
    "SAPDiagnose": """action name type source line column proposalUri proposalUserContent id user
        maxResults variant analysis""",
    "SAPManage": """action name description superPackage softwareComponent transportLayer
        packageType transport objectName objectType objectUri oldPackage newPackage catalogId
        groupId domainId title tileInstanceId tile tile.id tile.title tile.semanticObject
        tile.semanticAction tile.icon tile.url tile.subtitle tile.info""",
}
RARE_IN_CORE = {
    "SAPRead": "force_refresh includeSignature",
    "SAPSearch": "source",
    "SAPContext": "siblingCheck siblingMaxCandidates",
    "SAPWrite": """bdefName autoApply targetAlias parameters valueTable outputLength conversionExit
        signExists searchHelp searchHelpParameter setGetParameter defaultComponentName
        changeDocument""",
    "SAPActivate": "preaudit",
}
CORE = ["SAPRead", "SAPSearch", "SAPContext", "SAPWrite", "SAPActivate", "SAPDiagnose", "SAPHelp"]


def by_name(app):
    return {tool["name"]: tool for tool in app.tools()}


def members(schema, prefix=""):
    """Each property at any depth: its dotted name, its schema, and whether it is required."""
    schema = schema.get("items", schema)
    for name, member in schema.get("properties", {}).items():
        yield prefix + name, member, name in schema.get("required", ())
        yield from members(member, f"{prefix}{name}.")


@pytest.mark.parametrize(
    ("mode", "limit"), [("full", 28_000), ("read-only", 16_000), ("core", 10_000)]
)
async def test_the_real_list_keeps_its_limit_and_its_snapshot(
    start_server, sim, tmp_path, mode, limit
):
    switches = [name for name in attrs.fields_dict(Policy) if name.startswith("allow_")]
    system = [f'url = "{sim.url}"', 'user = "ME"', 'password = "env:SAP_PASSWORD"']
    system += [f"{name} = true" for name in switches] + ["read_only = true"] * (mode == "read-only")
    lines = [line for name in snapshots.SYSTEMS for line in (f"[systems.{name}]", *system)]
    (config := tmp_path / "config.toml").write_text("\n".join(lines))
    server = await start_server(
        "--config", str(config), ADT_MCP_TOOLS="core" if mode == "core" else ""
    )
    result = await server.request("tools/list", {})
    assert len(json.dumps(result, separators=(",", ":"), ensure_ascii=False).encode()) <= limit
    snapshot = (SNAPSHOTS / f"{mode}.txt").read_text("utf-8")
    assert snapshots.as_text(result["tools"]) == snapshot, "Run `uv run nox -s docs`."


@pytest.mark.parametrize("core", [False, True])
async def test_the_established_parameters_stay_listed(make_app, core):
    listed = by_name(make_app(core_only=core))
    assert list(listed) == CORE if core else set(KEPT) < set(listed)
    for tool in KEPT.keys() & listed.keys():
        names = {name for name, _, _ in members(listed[tool]["inputSchema"])}
        missing = {name.partition(".")[0] for name in set(KEPT[tool].split()) - names}
        assert missing == set(RARE_IN_CORE.get(tool, "").split() if core else ()), tool


@pytest.mark.parametrize("core", [False, True])
async def test_each_action_is_named_and_its_example_fits_the_schema(make_app, core):
    listed = by_name(make_app(core_only=core))
    for each in (each for each in all_actions() if each.tool.name in listed and not each.hidden):
        tool = listed[each.tool.name]
        Draft202012Validator(tool["inputSchema"]).validate(reference.example_arguments(each))
        assert each.name == each.tool.default or each.name in json.dumps(tool)
        if not core:
            shown = {p.name for p in each.parameters if not p.hidden}
            assert shown - set(each.tool.rare.split()) <= set(tool["inputSchema"]["properties"])


def test_what_is_hidden_is_not_listed_but_works_and_is_explained():
    @action(tools.WRITE, "stamp", needs=Effect.WRITE, example={})
    class Stamp:
        """Put a comment on top."""

        comment: str = arg("", default="", aliases=("remark", "description"))
        column: int = arg("", default=1, hidden=True)

    @action(tools.WRITE, "unstamp", needs=Effect.WRITE, example={}, hidden=True)
    class Unstamp:
        """Take it off."""

        oldest: bool = arg("", default=False)

    added = [Stamp.__action__, Unstamp.__action__]
    listed = json.dumps(describe_tool(tools.WRITE, added, []))
    words = ("comment", "remark", "column", "unstamp", "oldest")
    assert [word for word in words if word in listed] == ["comment"]
    catalog = Catalog([Policy.permissive()], added=added)
    assert all(word in reference.help_text(catalog, "SAPWrite", None) for word in words)
    for name in ("comment", "Remark", "description"):
        found, given = catalog.select("SAPWrite", {"action": "stamp", name: "a", "column": 3})
        assert _coerce.build(found.cls, given, "") == Stamp(comment="a", column=3)
        assert catalog.unused(found, given) == []
    assert catalog.select("SAPWrite", {"action": "unstamp"})[0] is Unstamp.__action__


async def test_core_mode_says_where_it_lists_less(make_app):
    full, core = by_name(make_app()), by_name(make_app(core_only=True))
    for name, tool in core.items():
        assert ("see SAPHelp" in tool["description"]) == (tool != full[name])


async def test_core_mode_takes_what_it_does_not_list(start_server):
    server = await start_server(ADT_MCP_TOOLS="core")
    listed = await server.tools()
    assert "section" not in listed["SAPRead"]["inputSchema"]["properties"]
    public = await server.call("SAPRead", **ORDER, section="public")
    assert "PUBLIC SECTION" in public.text
    assert "IMPLEMENTATION" not in public.text
    assert (await server.call("SAPWrite", action="lock", **ORDER)).ok
    assert "SAPManage" not in listed
    assert (await server.call("SAPManage", action="job")).ok
    assert "ADT_MCP_TOOLS=core: SearchSource," in (await server.call("SAPHelp")).text
    assert "SAP_ALLOW_DEBUG" in (await server.call("SAPDebug", action="listen")).text


def declared(parameters, prefix=""):
    for parameter in parameters:
        yield prefix + parameter.name, parameter
        if attrs.has(parameter.type):
            yield from declared(parameters_of(parameter.type), f"{prefix}{parameter.name}.")
        for item in filter(attrs.has, typing.get_args(parameter.type)):
            yield from declared(parameters_of(item), f"{prefix}{parameter.name}[].")


async def test_help_explains_every_parameter_in_core_mode_too(make_app):
    app, unexplained = make_app(core_only=True), []
    for each in all_actions():
        assert app.catalog.select(each.tool.name, reference.example_arguments(each))[0] is each
        text = (await app.call("SAPHelp", {"tool": each.tool.name, "action": each.name})).text
        assert each.doc in text
        for name, parameter in declared(each.parameters):
            assert f"| `{name}` |" in text
            if not (parameter.doc or parameter.more):
                unexplained.append(f"{each.id}: {name}")
    assert unexplained == [], "Give these a `more`."


@pytest.mark.parametrize("tool", [t for t in tools.TOOLS if t.essentials], ids=lambda t: t.name)
def test_the_essentials_name_what_exists(tool):
    own = [each for each in all_actions() if each.tool is tool]
    assert set(tool.essentials.actions.split()) <= {each.name for each in own}
    assert set(tool.essentials.parameters.split()) <= {p.name for a in own for p in a.parameters}


@pytest.mark.parametrize("tool", tools.TOOLS, ids=lambda tool: tool.name)
def test_no_action_needs_a_rare_parameter(tool):
    own = [each for each in all_actions() if each.tool is tool]
    found = [(name.replace("[]", ""), p) for each in own for name, p in declared(each.parameters)]
    rare = set(tool.rare.split()) - {"page"}
    assert rare <= {name for name, _ in found}
    assert not rare & {name for name, parameter in found if parameter.required}
    assert not rare & {name for each in own if not each.hidden for name in each.example}


def test_core_mode_lists_a_plugins_action_whole():
    @action(tools.WRITE, "stamp", needs=Effect.WRITE, example={})
    class Stamp:
        """Put a comment on top."""

        comment: str = arg("", default="")

    own = [each for each in all_actions() if each.tool is tools.WRITE]
    listed = describe_tool(tools.WRITE, [*own, Stamp.__action__], [], Settings(core_only=True))
    assert "\nstamp: Put a comment on top\n" in listed["description"]
    assert "comment" in listed["inputSchema"]["properties"]


@pytest.mark.parametrize("core", [False, True])
async def test_null_is_valid_exactly_where_a_property_is_optional(make_app, core):
    nullable = make_app(core_only=core, nullable_optionals=True).tools()
    for plain, tool in zip(make_app(core_only=core).tools(), nullable, strict=True):
        Draft202012Validator.check_schema(tool["inputSchema"])
        pairs = zip(members(plain["inputSchema"]), members(tool["inputSchema"]), strict=True)
        for (name, before, required), (_, after, _) in pairs:
            was, now = Draft202012Validator(before), Draft202012Validator(after)
            assert not was.is_valid(None)
            assert now.is_valid(None) != required, name
            for value in ["other", 1, True, [None], ["a"], {}, *before.get("enum", ())]:
                assert now.is_valid(value) == was.is_valid(value), name


def filled(schema, value):
    """As a model in strict mode sends it: null for everything that it has no use for."""
    if isinstance(value, list):
        return [filled(schema["items"], item) for item in value]
    if isinstance(value, dict) and "properties" in schema:
        return value | {k: filled(v, value.get(k)) for k, v in schema["properties"].items()}
    return value


async def test_nulls_change_no_call(make_app):
    app = make_app(nullable_optionals=True)
    listed = by_name(app)
    for each in (each for each in all_actions() if not each.hidden):
        schema, example = listed[each.tool.name]["inputSchema"], reference.example_arguments(each)
        Draft202012Validator(schema).validate(strict := filled(schema, example))
        built = [
            _coerce.build(each.cls, app.catalog.select(each.tool.name, raw)[1], each.id)
            for raw in (example, strict)
        ]
        assert built[0] == built[1]


async def test_nullable_optionals_through_the_real_process(start_server, sim):
    server = await start_server(ADT_MCP_NULLABLE_OPTIONALS=" On ")
    schema = (await server.tools())["SAPWrite"]["inputSchema"]
    assert schema["properties"]["visibility"]["enum"] == ["public", "protected", "private", None]
    objects = [{"type": "PROG", "name": "ZNULL", "source": "REPORT znull."}]
    strict = filled(schema, {"action": "batch_create", "objects": objects})
    Draft202012Validator(schema).validate(strict)
    assert (await server.call("SAPWrite", **strict)).ok
    assert sim.source("PROG", "ZNULL") == "REPORT znull."


def test_an_unclear_switch_is_named(monkeypatch):
    monkeypatch.setenv("ADT_MCP_NULLABLE_OPTIONALS", "maybe")
    with pytest.raises(ConfigError, match="ADT_MCP_NULLABLE_OPTIONALS must be true or false"):
        Settings.from_environment()
