"""A new source type needs its row in the SDK's table, and one in the simulator's, and no more."""

import asyncio
import importlib.util
import re
import subprocess
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import pytest

PACKAGES = Path(__file__).parents[3]

SDK_ROW = r"""
RULE_SET = ObjectType(
    name="RULE",
    code="RULE/RS",
    label="rule set",
    collection="rules/sources",
    media_type="rules.v1+xml",
    root="ruleSource",
    namespace="adt/rules",
    content=Content.DDL,
    opening=r"define\s+rules",
)
TYPES = tuple("""
SIMULATOR_ROW = """
RULE_SET = ObjectType(
    kind="RULE", code="RULE/RS", label="Rule Set", pool="RULE",
    collection="rules/sources", language="cds",
    root="rule:ruleSource", namespace=_SAP + "adt/rules",
    media_types=("rules.v1",), category=("adt/categories/rules", "rules"),
)
TYPES = (RULE_SET,"""
ADDED = {
    "adt_core.objects.types": ("\nTYPES = tuple(", SDK_ROW),
    "adt_testkit.simulator.object_types": ("\nTYPES = (", SIMULATOR_ROW),
}


class TablesWithOneMoreRow:
    """An import finder that loads the two tables from copies with the new rows."""

    def __init__(self, folder):
        self.folder = folder

    def find_spec(self, name, path, _target=None):
        if name not in ADDED:
            return None
        text = Path(PathFinder.find_spec(name, path).origin).read_text("utf-8")
        copy = self.folder / f"{name}.py"
        copy.write_text(text.replace(*ADDED[name]), "utf-8")
        return importlib.util.spec_from_file_location(name, copy)


async def use_the_new_type(folder):
    import adt_core
    from adt_testkit import Simulator

    source = "define rules ZLIMITS {\n  limit = 10;\n}"
    async with Simulator() as sim:
        sim.add_package("$RULES")
        config = adt_core.SystemConfig(
            url=sim.url, user=sim.user, password=sim.password, policy=adt_core.Policy.permissive()
        )
        async with adt_core.connect(config) as sap:
            assert "RULE" in adt_core.type_names(adt_core.Verb.CREATE)

            await sap.objects.create("RULE", "ZLIMITS", source, package="$RULES")
            assert (await sap.objects.read("rule", "zlimits", version="inactive")).text == source

            await sap.objects.replace("RULE", "ZLIMITS", [("10", "20")])
            source = source.replace("10", "20")
            assert not sim.is_active("RULE", "ZLIMITS")
            assert (await sap.objects.activate("RULE", "ZLIMITS")).ok
            assert sim.source("RULE", "ZLIMITS", "active") == source

            found = await sap.search.scan("limit = 20", "$RULES", object_types=["RULE"])
            assert [hit.name for hit in found.hits] == ["ZLIMITS"]
            assert (await sap.revisions.list("ZLIMITS")).revisions

            assert (await sap.sync.pull(folder, "$RULES")).ok
            [file] = folder.rglob("zlimits.rule.asrule")
            assert file.read_text("utf-8").strip() == source
            file.write_text(source.replace("20", "30"), "utf-8")
            assert (await sap.sync.sync(folder, "$RULES")).ok
            draft = await sap.objects.read("RULE", "ZLIMITS", version="inactive")
            assert "limit = 30" in draft.text

            renamed = await sap.objects.replace("RULE", "ZLIMITS", [("ZLIMITS", "ZOTHER")])
            assert "The source declares ZOTHER" in " ".join(renamed.notes)

            await sap.objects.delete("RULE", "ZLIMITS")
            assert not sim.exists("RULE", "ZLIMITS")
            assert sim.locks == []


def test_a_made_up_type_is_created_edited_scanned_pulled_and_deleted(tmp_path):
    """It runs in a process of its own, because much is derived from the table on import."""
    run = subprocess.run(
        [sys.executable, __file__], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize(
    ("word", "files"),
    [
        ("(?i:dcls)", ["adt_core/objects/types.py"]),
        # The graph of a view has a field for its access controls.
        ("ACCESS_CONTROL", ["adt_core/objects/types.py", "adt_core/ops/cds_graph.py"]),
    ],
)
def test_an_ordinary_type_is_named_in_the_table_only(word, files):
    naming = [
        path.relative_to(source).as_posix()
        for source in (PACKAGES / "adt-core" / "src", PACKAGES / "adt-mcp" / "src")
        for path in source.rglob("*.py")
        if re.search(rf"\b{word}\b", path.read_text("utf-8"))
        and path.parent.name != "_abapgit"  # abapGit has a file format for each type.
    ]
    assert sorted(naming) == files


def test_every_writable_document_type_has_its_codec():
    from adt_core.objects.types import TYPES, Content, Verb
    from adt_core.ops.documents import CODECS

    documents = {row for row in TYPES if row.content is Content.DOCUMENT}
    assert CODECS.keys() == {row for row in documents if Verb.UPDATE in row.verbs}


if __name__ == "__main__":
    scratch = Path.cwd()
    sys.meta_path.insert(0, TablesWithOneMoreRow(scratch))
    (scratch / "pulled").mkdir()
    asyncio.run(use_the_new_type(scratch / "pulled"))
