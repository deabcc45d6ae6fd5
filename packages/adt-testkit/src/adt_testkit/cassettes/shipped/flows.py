"""The flows that ship as cassettes. To add one, write a function here; it names the file."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from attrs import frozen

from adt_core import Client, ObjectRef, errors
from adt_testkit.simulator import Simulator

Steps = TypeVar("Steps", bound=Callable[[Client], Awaitable[object]])

ORDER = ObjectRef("CLAS", "ZCL_ORDER")
HELLO = "REPORT zhello.\nWRITE 'Hello'."


@frozen
class Flow:
    """`steps` knows only the client, so it can be replayed. `prepare` sets the scene."""

    steps: Callable[[Client], Awaitable[object]]
    prepare: Callable[[Simulator], object] | None


FLOWS: dict[str, Flow] = {}


def flow(prepare: Callable[[Simulator], object] | None = None) -> Callable[[Steps], Steps]:
    def register(steps: Steps) -> Steps:
        FLOWS[steps.__name__] = Flow(steps, prepare)
        return steps

    return register


@flow()
async def system_info(sap: Client) -> None:
    await sap.system.info()


@flow()
async def search(sap: Client) -> None:
    await sap.search.objects("Z*ORDER*")


@flow()
async def read_class(sap: Client) -> None:
    await sap.objects.read("CLAS", "ZCL_ORDER")
    await sap.objects.read("CLAS", "ZCL_ORDER", include="testclasses")
    await sap.objects.info("CLAS", "ZCL_ORDER")


@flow()
async def not_found(sap: Client) -> None:
    with suppress(errors.NotFound):
        await sap.objects.read("CLAS", "ZCL_MISSING")


@flow()
async def syntax_error(sap: Client) -> None:
    await sap.objects.check("PROG", "ZORDER_REPORT", "REPORT zorder_report.\nIF 1 = 1.")


@flow()
async def edit_method(sap: Client) -> None:
    await sap.objects.replace_method(
        "ZCL_ORDER", "total", "    result = 1.", activate=True, overwrite=True
    )
    await sap.objects.read("CLAS", "ZCL_ORDER")


@flow()
async def create_and_delete(sap: Client) -> None:
    await sap.objects.create("PROG", "ZHELLO", HELLO, activate=True)
    await sap.objects.delete("PROG", "ZHELLO")


@flow(lambda sim: sim.as_user("COLLEAGUE").lock("CLAS", "ZCL_ORDER"))
async def locked_by_other_user(sap: Client) -> None:
    with suppress(errors.ObjectLocked):
        await sap.objects.replace_method("ZCL_ORDER", "total", "    result = 1.", overwrite=True)


@flow()
async def package_contents(sap: Client) -> None:
    await sap.packages.walk(["ZSHOP"])


@flow()
async def where_used(sap: Client) -> None:
    await sap.context.usages("ZIF_ORDER", live=True)


@flow()
async def unit_tests(sap: Client) -> None:
    await sap.unit.run([ORDER])


@flow(lambda sim: sim.script_atc("LOOP AT", "Consider REDUCE", 2))
async def atc_finding(sap: Client) -> None:
    await sap.atc.run([ORDER])


@flow()
async def sql(sap: Client) -> None:
    await sap.data.query("SELECT * FROM zorders")


@flow()
async def transports(sap: Client) -> None:
    await sap.transports.list()
    await sap.transports.get("DEVK900001")
