"""What a system logs: gateway errors, authorization checks, application logs and messages."""

from adt_core.objects.refs import Location
from adt_core.ops.gateway_log import GatewayEntry, SystemMessage
from adt_core.ops.periods import TimeBound
from adt_core.services.logs._application import ApplicationLog, LogHeader, LogMessage
from adt_core.services.logs._authorizations import AuthorizationCheck
from adt_core.services.logs._gateway import GatewayError, GatewayException, GatewayFrame
from adt_core.services.logs._service import LogList, Logs

__all__ = [
    "ApplicationLog",
    "AuthorizationCheck",
    "GatewayEntry",
    "GatewayError",
    "GatewayException",
    "GatewayFrame",
    "Location",
    "LogHeader",
    "LogList",
    "LogMessage",
    "Logs",
    "SystemMessage",
    "TimeBound",
]
