"""abapGit's XML files, to and from the texts in which ADT's parts are compared and merged.

All of it is pure. A type is one entry of `FORMATS`. The XML holds less than ADT in places, and more
in others. So a file is compared with the `view` of SAP's text, a change is sent on top of SAP's
text, and a file is patched rather than written anew.
"""

from adt_core.services.sync._abapgit.files import (
    FORMATS,
    attributes_of,
    can_stand_alone,
    not_in_adt,
    not_in_xml,
    read,
    to_send,
    view,
    without,
    written,
)
from adt_core.services.sync._abapgit.format import DEFINITION, Subject, TypeFacts

__all__ = [
    "DEFINITION",
    "FORMATS",
    "Subject",
    "TypeFacts",
    "attributes_of",
    "can_stand_alone",
    "not_in_adt",
    "not_in_xml",
    "read",
    "to_send",
    "view",
    "without",
    "written",
]
