"""An argument that a change cannot use is refused, and nothing is written."""

import pytest

from adt_core.errors import InvalidInput
from adt_core.services.objects import FunctionParameter

ORDER = ("CLAS", "ZCL_ORDER")


@pytest.mark.parametrize("option", ["group", "main_program"])
@pytest.mark.parametrize(
    ("call", "args"),
    [
        ("replace_method", ["total", "RETURN."]),
        ("replace_signature", ["total", "METHODS total."]),
        ("change_visibility", ["total", "private"]),
        ("delete_method", ["total"]),
        ("add_method", ["extra"]),
    ],
)
async def test_a_class_has_no_group_and_no_main_program(sap, sim, call, args, option):
    with pytest.raises(InvalidInput, match=f"`{option}` cannot apply to a class"):
        await getattr(sap.objects, call)("ZCL_ORDER", *args, **{option: "ZANY"})
    assert not sim.requests


@pytest.mark.parametrize(
    ("option", "value", "unset"),
    [
        ("include", "testclasses", None),
        ("group", "ZORDER_API", None),
        ("main_program", "ZMAIN", None),
        ("check", True, False),
        ("lint", True, False),
        ("preflight", True, False),
    ],
)
async def test_text_symbols_have_no_parts_and_no_checks(sap, sim, option, value, unset):
    with pytest.raises(InvalidInput, match=f"`{option}` cannot apply to text elements"):
        await sap.objects.set_text_symbols(*ORDER, "009=Nine", **{option: value})
    assert not sim.requests
    assert (await sap.objects.set_text_symbols(*ORDER, "009=Nine", **{option: unset})).written


async def test_only_a_function_module_is_given_parameters(sap, sim):
    parameters = [FunctionParameter(kind="importing", name="a", type="i")]
    with pytest.raises(InvalidInput, match="`parameters` cannot apply to CLAS ZCL_ORDER"):
        await sap.objects.update(*ORDER, "* Empty", parameters=parameters, overwrite=True)
    assert not sim.requests


@pytest.mark.parametrize("pairs", [("five", "six"), ("ab", "cd"), {"five": "six"}])
async def test_a_text_is_not_taken_for_a_pair_of_letters(sap, sim, pairs):
    with pytest.raises(TypeError, match="list of pairs"):
        await sap.objects.replace(*ORDER, pairs)
    assert not sim.requests


async def test_undo_by_a_name_alone_does_not_deny_the_change(sap):
    await sap.objects.replace(*ORDER, [("five", "six")])
    with pytest.raises(InvalidInput, match="name of an object, not the id"):
        await sap.changes.undo("zcl_order")
    assert (await sap.changes.undo(*ORDER)).ok
