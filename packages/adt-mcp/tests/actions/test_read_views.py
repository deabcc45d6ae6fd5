"""SAPRead's views of a source."""

import json

import pytest

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
LOCALS = """\
CLASS lhc_a DEFINITION.
  PRIVATE SECTION.
    METHODS: validate, only_a.
ENDCLASS.
CLASS lhc_a IMPLEMENTATION.
  METHOD validate.
    a( ).
  ENDMETHOD.
  METHOD only_a.
  ENDMETHOD.
ENDCLASS.
CLASS lhc_b IMPLEMENTATION.
  METHOD validate.
    b( ).
  ENDMETHOD.
ENDCLASS."""


@pytest.fixture(autouse=True)
def _with_locals(sim, tmp_path, monkeypatch):
    sim.as_user("COLLEAGUE").edit(*ORDER.values(), LOCALS, include="implementations")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def read(_with_locals, call):
    async def read(**arguments):
        reply = await call("SAPRead", **ORDER | arguments)
        return reply.text.removeprefix("[cached:revalidated]\n")

    return read


async def test_the_outline_covers_the_parts_with_code_in_one_envelope_per_version(read, sim):
    await read(method="total")
    sim.requests.clear()
    lines = (await read(format="outline")).split("\n")
    assert len(sim.requests) == 2
    assert [line.split()[0] for line in lines if line[0] != " "] == [
        "main",
        "implementations",
        "testclasses",
    ]
    assert {"  lhc_a IMPLEMENTATION 5-11", "    only_a 9-10"} <= set(lines)


async def test_methods_are_found_in_local_classes(read):
    both = await read(methods=["total", "ONLY_A"])
    assert both.startswith("* zcl_order=>total main:34-38\n  METHOD total.")
    assert both.endswith("* lhc_a=>only_a implementations:9-10\n  METHOD only_a.\n  ENDMETHOD.")
    assert "lhc_a=>validate, lhc_b=>validate" in await read(method="validate")
    assert "b( )." in await read(method="validate", localClass="lhc_b")
    assert "main: It implements: add_item" in await read(method="nope")
    assert (
        await read(method="*", localClass="LHC_B")
        == "lhc_b (implementations)\n  13-15 METHOD validate"
    )
    none = await read(method="*", localClass="LHC_X")
    assert none.startswith("CLAS ZCL_ORDER has no methods of a class lhc_x in: main, ")


async def test_the_public_section(read):
    text = await read(section="public")
    assert "METHODS total" in text
    assert not any(word in text for word in ("PRIVATE", "IMPLEMENTATION", '"!'))


async def test_lines_and_grep(read):
    assert (
        await read(include="implementations", startLine=16, endLine=99)
        == "* implementations:16-16 of 16\nENDCLASS."
    )
    assert "has lines 1 to 16" in await read(include="implementations", startLine=17)
    found = await read(grep=r"^\s+[AB]\( \)")
    assert [line for line in found.split("\n") if line[0] == "*"] == [
        "* implementations:5-9 of 16",
        "* implementations:12-16 of 16",
    ]
    assert "not a regular expression" in await read(grep="a(")
    assert "Choose one of: method, grep" in await read(grep="a", method="total")


@pytest.mark.parametrize("pattern", [r"(a|aa)+$", r"((a{900}){900}){900}"])
async def test_a_runaway_pattern_is_stopped(read, sim, monkeypatch, pattern):
    monkeypatch.setattr("adt_core.abap.grep.TIME_LIMIT", 0.05)
    sim.add("PROG", "ZA", "a" * 200 + "!")
    text = await read(type="PROG", name="ZA", grep=pattern)
    assert "over the limit" in text or "repeat counts" in text


async def test_a_summary_is_not_a_read_that_a_write_may_build_on(call, read, sim):
    text = await read()
    sim.as_user("COLLEAGUE").edit(*ORDER.values(), lambda old: old.replace("five", "six"))
    for view in (
        {"format": "outline"},
        {"section": "public"},
        {"endLine": 3},
        {"format": "info", "hashes": True},
    ):
        await read(**view)
    assert (await call("SAPWrite", action="update", **ORDER, source=text + "\n* ours")).ok
    assert "six percent" in sim.source(*ORDER.values())


async def test_info_gives_the_hash_that_a_write_takes(make_app, read, sim):
    info = await read(format="info", hashes=True)
    assert "package: $TMP\nstatus: active" in info
    [main] = [line for line in info.split("\n") if line.startswith("main:")]
    update = {"action": "update", **ORDER, "source": sim.source(*ORDER.values()) + "\n* x"}
    assert (await make_app().call("SAPWrite", update | {"expectedHash": main.split("hash=")[1]})).ok
    assert "INACTIVE" in await read(format="info")


async def test_structured_uri_group_signature_and_elements(read):
    structured = json.loads(await read(format="structured"))
    assert (structured["implementations"], structured["metadata"]["package"]) == (LOCALS, "$TMP")
    assert json.loads(await read(name="/ACME/CL_X", format="structured"))["testclasses"] is None
    uri = "/sap/bc/adt/oo/classes/zcl_order/includes/implementations#start=3,0"
    assert await read(type=None, name=None, uri=uri) == LOCALS

    group = {"type": "FUGR", "name": "ZORDER_API"}
    assert json.loads(await read(**group))["functions"] == ["Z_ORDER_PRICE"]
    assert "* === FUNC Z_ORDER_PRICE ===\nFUNCTION" in await read(**group, expand_includes=True)
    assert "HTTP 404" in await read(type="FUGR", name="ZNONE")
    function = json.loads(await read(type="fm", name="z_order_price", includeSignature=True))
    assert function["signature"]["importing"][0]["name"].lower() in function["source"]
    assert (await read(type="DDLS", name="ZI_ORDER", include="elements")).startswith("key ")


async def test_to_file_keeps_local_work(read, sim, tmp_path):
    folder = tmp_path / "work" / "src"
    main, local = folder / "zcl_order.clas.abap", folder / "zcl_order.clas.locals_imp.abap"
    assert "only_a 9-10" in await read(toFile="src/zcl_order.clas.abap")
    assert local.read_bytes() == LOCALS.encode() + b"\n"
    sidecar = json.loads((folder / "zcl_order.clas.abap.json").read_bytes())
    assert (sidecar["version"], sidecar["files"][local.name]["part"]) == (1, "implementations")

    sim.as_user("COLLEAGUE").edit(*ORDER.values(), '*"* unused', include="implementations")
    (folder / "zcl_order.clas.macros.abap").write_text("* mine")
    main.write_bytes(b"\xef\xbb\xbf" + main.read_bytes().replace(b"\n", b"\r\n"))
    answer = await read(toFile=str(main))
    assert ("Removed " + local.name in answer, "Kept zcl_order.clas.macros" in answer) == (
        True,
        True,
    )
    assert not local.exists()

    main.write_text("* edited here")
    assert "Nothing was written" in await read(toFile=str(main))
    assert main.read_text() == "* edited here"


async def test_to_file_stays_under_the_roots(read, sim, tmp_path, audit_lines):
    (tmp_path / "work" / "link").symlink_to(tmp_path)
    for path in ("../out.abap", "link/out.abap", str(tmp_path / "out.abap")):
        assert "SAP_FILE_ROOTS" in await read(toFile=path)
    assert (sim.requests, len(audit_lines())) == ([], 3)


async def test_the_outline_of_a_group_has_each_member_as_data(call, sim):
    sim.add("FUGR", "ZG")
    for name in ("Z_A", "Z_B"):
        sim.add("FUNC", name, f"FUNCTION {name}.\nENDFUNCTION.", group="ZG")
    reply = await call("SAPRead", type="FUGR", name="ZG", format="outline")
    assert {"main", "Z_A", "Z_B"} <= reply.data.keys()
