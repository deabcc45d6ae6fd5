"""Prompts and resources through the real process."""

import json
import subprocess
import sys

import mcp
import pytest

from adt_mcp._protocol.workflows import library


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_client_gets_prompts_and_skills(environment, mode):
    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "adt_mcp"], env=environment
    )
    async with mcp.Client(command, mode=mode) as client:
        prompts = (await client.list_prompts()).prompts
        review = await client.get_prompt("clean_core_review", {"package": "ZSHOP"})
        resources = (await client.list_resources()).resources
        assert (await client.list_resource_templates()).resource_templates == []
        texts = {x.name: (await client.read_resource(x.uri)).contents[0].text for x in resources}
        with pytest.raises(mcp.MCPError, match="needs object and type"):
            await client.get_prompt("clean_core_grade", {"object": " "})
        with pytest.raises(mcp.MCPError, match="no resource"):
            await client.read_resource("skill://dump-triage/../../prompts/common.md")
    assert {x.name: [a.name + "!" * a.required for a in x.arguments] for x in prompts} == {
        "clean_core_grade": ["object!", "type!", "system"],
        "clean_core_review": ["package!", "system", "maxObjects"],
        "clean_core_refactor": ["object", "type", "system"],
        "clean_core_create": ["requirement", "package", "system"],
        "clean_core_design": ["use_case"],
    }
    values = json.loads(review.messages[0].content.text.splitlines()[-2])
    assert values == {"package": "ZSHOP", "system": None, "maxObjects": 50}
    assert list(texts) == [page.path for page in library.pages()]
    assert "not offer: SAPTransport.release_recursive." in texts["transport-release-gate/SKILL.md"]


def test_the_server_starts_with_the_handlers_alone():
    script = (
        "import sys, adt_mcp._protocol.server, adt_mcp._dispatch.catalog as c; c.all_actions();"
        "print(*sorted(m for m in sys.modules if '.workflows.' in m or 'services.clean_core' in m))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert result.stdout.split() == [b"adt_mcp._protocol.workflows.handlers"]
