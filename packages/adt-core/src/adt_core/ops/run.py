"""Running a class as a console application."""

import re
from urllib.parse import quote

from adt_core.errors import NotFound, SapError
from adt_core.objects.refs import ADT
from adt_core.wire import faults
from adt_core.wire.http import Response, post
from adt_core.wire.operation import Effect, Operation

_MISSING = re.compile(r"Object \S+ of type CLAS does not exist")
_NOT_RUNNABLE = re.compile(r"Error: Class does not implement|For console output", re.IGNORECASE)


def run_class(name: str) -> Operation[str]:
    path = f"{ADT}/oo/classrun/{quote(name, safe='')}"
    request = post(path, accept="text/plain", slow=True, once=True)
    return _ClassRun(request, decode_output, Effect.EXECUTE)


class _ClassRun(Operation[str]):
    def finish(self, response: Response) -> str:
        """Decode the output. A program may print XML or HTML, so that is no sign of a fault."""
        if faults.is_output(response):
            return self.decode(response)
        return super().finish(response)


def decode_output(response: Response) -> str:
    """The text that a class printed.

    SAP reports a class that it could not start under status 200, in place of the output.
    """
    text = response.text.replace("\r\n", "\n")
    first = text.partition("\n")[0]
    if _MISSING.match(first):
        raise NotFound(first)
    if _NOT_RUNNABLE.match(first):
        raise SapError(first, hint="The active version must implement IF_OO_ADT_CLASSRUN.")
    return text.rstrip("\n")
