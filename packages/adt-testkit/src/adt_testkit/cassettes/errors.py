"""What can go wrong with a cassette."""

from adt_core.errors import AdtError


class CassetteError(AdtError):
    """A cassette is missing, damaged, too new, or cannot be written."""


class CassetteMiss(CassetteError):
    """The cassette has no answer left for a request."""

    hint = (
        "If the request is meant to be like this, record the cassette again. That is also needed"
        " where a newer release sends other requests for a call; the changelog names those calls."
    )
