"""Three simulated systems, for trying the tools without SAP."""

import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import frozen

from adt_core import Config, Policy, Storage, SystemConfig
from adt_core.errors import ConfigError

if TYPE_CHECKING:
    from adt_testkit import Simulator

_POLICIES = {
    "DEV": Policy.permissive(),
    "QAS": Policy(read_only=True, allow_data_preview=True),
    "PRD": Policy(read_only=True, allow_data_preview=True),
}
_VOUCHER = """\
INTERFACE zif_shop_voucher PUBLIC.
  METHODS redeem IMPORTING code TYPE string RETURNING VALUE(percent) TYPE i.
ENDINTERFACE."""
_REPAIR = """\
REPORT zshop_fix_stock.
PARAMETERS quantity TYPE i.
NEW zcl_shop_stock( )->receive( quantity )."""


@frozen
class Demo:
    """The configuration that reaches the simulators, and the simulators by name."""

    config: Config
    simulators: dict[str, "Simulator"]


async def start_demo(stack: AsyncExitStack) -> Demo:
    """Start the systems on loopback. They and their journal last as long as `stack`."""
    try:
        from adt_testkit import Simulator
    except ImportError:
        raise ConfigError(
            "The demo needs the extra `demo`.",
            hint="It is on no package index: see docs/installation.md in the repository.",
        ) from None
    from adt_mcp._commands.demo_legacy import add_dumps, add_legacy

    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="adt-demo-")))
    simulators = {sid: await stack.enter_async_context(Simulator(sid=sid)) for sid in _POLICIES}
    _diverge(**{sid.lower(): simulator for sid, simulator in simulators.items()})
    for simulator in simulators.values():
        add_legacy(simulator)
    add_dumps(simulators["PRD"])
    systems = {
        sid: SystemConfig(
            name=sid,
            url=simulator.url,
            client=simulator.client,
            user=simulator.user,
            password=simulator.password,
            proxy="",
            policy=_POLICIES[sid],
        )
        for sid, simulator in simulators.items()
    }
    storage = Storage(state=folder / "state", cache=folder / "cache")
    config = Config(systems=systems, default_system="DEV", storage=storage, origin="the demo")
    return Demo(config, simulators)


def _diverge(dev: "Simulator", qas: "Simulator", prd: "Simulator") -> None:
    """Make the systems differ: DEV has new work, QAS is a release behind, PRD has a hotfix."""
    pricing, stock = ("CLAS", "ZCL_SHOP_PRICING"), ("CLAS", "ZCL_SHOP_STOCK")
    fixed_rate = dev.source(*pricing).replace("100 + tax_percent", "119")
    for system in (qas, prd):
        system.as_user("TRANSPORT").edit(*pricing, fixed_rate)
    hotfix = "quantity > 0 AND quantity <= on_hand"
    prd.as_user("FIREFIGHTER").edit(
        *stock, lambda text: text.replace("quantity <= on_hand", hotfix)
    )
    prd.add("PROG", "ZSHOP_FIX_STOCK", _REPAIR, "ZSHOP_STOCK", description="One-off stock repair")
    for system in (dev, qas):
        system.add("INTF", "ZIF_SHOP_VOUCHER", _VOUCHER, "ZSHOP", description="Voucher")
    for system, length in ((dev, 12), (qas, 12), (prd, 10)):
        system.add_document("DOMA", "ZSHOP_ARTICLE", "ZSHOP", data_type="CHAR", length=length)
