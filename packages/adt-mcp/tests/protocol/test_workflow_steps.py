"""Each prompt and skill, followed call by call through the real process on the demo systems."""

import json
import re

from adt_mcp._protocol.workflows import library, prompting, steps

TEXTS = {prompt.name: prompt.text for prompt in prompting.PROMPTS} | {
    page.path.removesuffix("/SKILL.md"): page.text for page in library.pages()
}
NEW_CLASS = """\
CLASS {0} DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS count RETURNING VALUE(result) TYPE i.
ENDCLASS.
CLASS {0} IMPLEMENTATION.
  METHOD count.
    SELECT COUNT(*) FROM i_product INTO @result.
  ENDMETHOD.
ENDCLASS."""
EDIT = {"old": "matkl FROM mara WHERE matnr", "new": "productgroup FROM i_product WHERE product"}
TESTS = """\
CLASS ltc DEFINITION FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS counts FOR TESTING.
ENDCLASS.
CLASS ltc IMPLEMENTATION.
  METHOD counts.
  ENDMETHOD.
ENDCLASS."""
REPORT = {"type": "PROG", "object": "ZLEGACY_REGROUP"}
VALUES = {
    "type": "CLAS",
    "object": "ZCL_LEGACY_MATERIAL",
    "package": "ZLEGACY",
    "maxObjects": "50",
    "api": "I_PRODUCT",
    "api_type": "DDLS",
    "table": "ZORDERS",
    "edits": json.dumps([EDIT]),
    "transport": "DEVK900001",
    "target": "QAS",
    "development": "DEV",
    "date": "20200101",
    "error": "COMPUTE_INT_ZERODIVIDE",
    "first_line": "4",
    "last_line": "9",
    "tests": TESTS,
}


async def follow(server, name, failing=(), **own):
    """All answers, in one text. A job is never collected, as none arises."""
    values, answers, failed = VALUES | own, [], []
    values["source"] = NEW_CLASS.format(values.get("new_name"))
    for tool, written in steps.calls(TEXTS[name]):
        if "<job>" in written.values():
            continue
        arguments = {k: re.sub(r"<(\w+)>", lambda x: values[x[1]], v) for k, v in written.items()}
        text, ok = await server.call(tool, **arguments, system=values.get("system"))
        if found := re.search(r'"id":"([^"]+)"', text):
            values.setdefault("dump", found[1])
        answers.append(text)
        failed += [] if ok else [text]
    assert len(failed) == len(failing), failed
    assert all(reason in text for reason, text in zip(failing, failed, strict=True)), failed
    return "\n".join(answers)


async def test_every_step_works_as_written(start_server):
    server, followed = await start_server("--demo"), set()

    async def shows(name, *expected, **options):
        followed.add(name)
        text = await follow(server, name, **options)
        assert [each for each in expected if each not in text] == []

    shares = "A 1 (25.0%), B 1 (25.0%), C 1 (25.0%), D 1 (25.0%). Debt score 16."
    await shows("clean_core_grade", "Level C", "Successor: I_PRODUCT", '"usableInCloud":true')
    await shows("clean_core_review", shares, '"fromId":"ZLEGACY_REGROUP"')
    await shows("clean_core_design", "S4FND", '"objectName":"I_PRODUCT"')
    await shows("abap-clean-core", shares)
    await shows("abap-clean-core/references/governance.md", shares)
    await shows("legacy-code-doc", "UPDATE mara", "Level D", "ZCL_LEGACY_MATERIAL (clas", **REPORT)
    await shows(
        "dump-triage",
        '"count":3',
        ">>>>>|share = 100 / total.",
        failing=["no version 'previous'"],  # The step is for objects that have one.
        system="PRD",
        **REPORT,
    )
    await shows(
        "transport-release-gate",
        "GO for DEVK900001",
        "+    DATA(divisor) = 119.",
        failing=["NO TESTS", "needs the user's confirmation"],
    )
    await shows(
        "clean_core_refactor",
        "Level C: CLAS ZCL_LEGACY_MATERIAL",
        "Level A: CLAS ZCL_LEGACY_MATERIAL",
        failing=["NO TESTS"],
        new_name="ZCL_WRAPPER",
    )
    await shows("clean_core_grade", "Level C")  # The last step, an undo, has worked.
    await shows(
        "clean_core_create", '"status":"passed"', "Level A: CLAS ZCL_NEW", new_name="ZCL_NEW"
    )
    scaffold = {"action": "rap_scaffold", "table": "ZORDERS", "name": "SALES", "dryRun": False}
    published = await server.call("SAPWrite", **scaffold, publish=True)
    path = re.search(r"/sap/opu/[^?]+", published.text)[0] + "Sales"
    failed = await server.call("SAPDiagnose", action="service", url=f"{path}?$select=Nothing")
    await shows(
        "service-triage",
        *('"bound":"db"', "Property 'Nothing' not found", '"recording":["sql"]'),
        entry=failed.text.rpartition("id=")[2],
        binding="ZUI_SALES_O4",
        url=path,
        path=path,
        view="ZC_SALES",
        user="DEVELOPER",
        object="ZDEMO_RUN",
        line="17",
    )
    assert followed == {name for name, text in TEXTS.items() if steps.calls(text)}
