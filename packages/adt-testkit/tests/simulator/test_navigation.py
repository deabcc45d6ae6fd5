"""The simulator's where-used replies beside recorded ones, and its strictness."""

import pytest

PATH = "repository/informationsystem/usageReferences"
ORDER = "uri=%2Fsap%2Fbc%2Fadt%2Foo%2Fclasses%2Fzcl_order"
TABLE = "uri=%2Fsap%2Fbc%2Fadt%2Fddic%2Ftables%2Fzorders"


def body(root, more=""):
    namespace = 'xmlns:u="http://www.sap.com/adt/ris/usageReferences"'
    return f"<u:{root} {namespace}><u:affectedObjects/>{more}</u:{root}>"


@pytest.mark.parametrize(
    ("recording", "path", "root"),
    [
        ("result-cds.xml", f"{PATH}?{TABLE}", "usageReferenceRequest"),
        ("scope-cloud.xml", f"{PATH}/scope?{ORDER}", "usageScopeRequest"),
    ],
)
async def test_names_are_the_recorded_ones(wire, captures, recording, path, root, names):
    reply = await wire.post(path, body(root))
    assert names(reply.text) == names((captures / "whereused" / recording).read_bytes())


async def test_the_default_scope_of_a_class_leaves_function_modules_out(wire):
    reply = await wire.post(f"{PATH}?{ORDER}", body("usageReferenceRequest"))
    assert 'numberOfResults="0"' in reply.text


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (f"{PATH}?{ORDER}", ""),
        (PATH, body("usageReferenceRequest")),
        (f"{PATH}?{ORDER}", body("usageReferenceRequest", "<u:scope/>")),
        (f"navigation/target?{ORDER}&filter=definition&line=1&column=1", "x"),
        (f"abapsource/codecompletion/proposal?{ORDER}", "x"),
    ],
)
async def test_incomplete_requests_are_refused(wire, path, content):
    assert (await wire.post(path, content, "*/*")).status == 400
