"""What a command's exit code tells a pipeline."""

from adt_core import AdtError, errors

FAILED = 1
"""SAP or a reviewer said no: a verdict, a conflict or a lock."""
WRONG = 2
"""The call or the configuration must be corrected."""
UNREACHABLE = 3
"""The system gave no answer."""

_GATEWAY_STATUSES = {502, 503, 504}


def exit_code(error: AdtError) -> int:
    from adt_core.services.lint import LintUnavailable

    match error:
        case errors.NetworkError() | errors.OutcomeUnknown():
            return UNREACHABLE
        case errors.SapError() if error.status in _GATEWAY_STATUSES:
            return UNREACHABLE
        case errors.Declined():
            return FAILED
        case (
            errors.InvalidInput()
            | errors.ConfigError()
            | errors.Refused()
            | errors.StorageError()
            | errors.LogonFailed()
            | errors.NotAuthorized()
            | errors.NotFound()
            | errors.Unsupported()
            | errors.TransportRefused()
            | LintUnavailable()
        ):
            return WRONG
    # A release that SAP turns down is a kind of TransportError too, and a verdict.
    return WRONG if type(error) is errors.TransportError else FAILED
