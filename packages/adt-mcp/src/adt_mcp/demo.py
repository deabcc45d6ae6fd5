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
    "QAS": Policy(read_only=True),
    "PRD": Policy(read_only=True),
}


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
        raise ConfigError("The demo needs adt-testkit: install adt-mcp's extra `demo`.") from None

    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="adt-demo-")))
    simulators = {sid: await stack.enter_async_context(Simulator(sid=sid)) for sid in _POLICIES}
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
