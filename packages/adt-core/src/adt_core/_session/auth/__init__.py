"""The ways to log on. Each only obtains a proof; sessions and renewal are the same for all."""

from adt_core._session.auth.base import Strategy, StrategyContext
from adt_core._session.auth.browser import Browser
from adt_core._session.auth.btp import Btp
from adt_core._session.auth.destination import Destination
from adt_core._session.auth.given import Bearer, Certificate, Cookies, Custom, Password
from adt_core._session.auth.kerberos import Kerberos
from adt_core.config.model import LogonMethod

_STRATEGIES: dict[LogonMethod, type[Strategy]] = {
    "password": Password,
    "certificate": Certificate,
    "kerberos": Kerberos,
    "bearer": Bearer,
    "cookies": Cookies,
    "btp": Btp,
    "destination": Destination,
    "browser": Browser,
    "custom": Custom,
}


def strategy_for(ctx: StrategyContext) -> Strategy:
    return _STRATEGIES[ctx.config.logon_method](ctx)
