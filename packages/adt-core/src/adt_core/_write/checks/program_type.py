"""ADT makes every new program an executable one, whatever type the request names."""

from adt_core.errors import Unsupported
from adt_core.objects.refs import ObjectRef
from adt_core.wire import xml

_LABELS = {"modulePool": "module pool", "subroutinePool": "subroutine pool"}
_BY_LETTER = {"": "", "1": "", "M": "module pool", "S": "subroutine pool"}


def in_metadata(metadata: bytes) -> str:
    """The type of a program that is not executable. For any other object, it is empty."""
    own = xml.parse(metadata)["programType"] if metadata else ""
    return "" if own == "executableProgram" else _LABELS.get(own, own)


def of_letter(letter: str) -> str:
    """The same for SAP's letter, which abapGit stores."""
    return _BY_LETTER.get(letter.upper(), f"program of type {letter}")


def require_executable(ref: ObjectRef, special: str) -> None:
    """Refuse to create a program that is to be of a `special` type."""
    if special:
        raise Unsupported(
            f"{ref} would be a {special}, and ADT can create only executable programs.",
            hint="Create it in transaction SE38. After that, its source can be written.",
        )
