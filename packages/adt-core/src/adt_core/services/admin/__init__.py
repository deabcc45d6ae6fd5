"""Features, packages, and what ADT offers of system administration."""

from adt_core._write.packages import PackageChange
from adt_core.choices import PackageType
from adt_core.objects.naming import TypeName
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.services.admin._basis import NoteStatus, SpoolHeader, StartedJob, Unavailable
from adt_core.services.admin._features import Feature, Features
from adt_core.services.admin._reports import FiledReport, Reports
from adt_core.services.admin._service import Admin

__all__ = [
    "Admin",
    "Feature",
    "Features",
    "FiledReport",
    "NoteStatus",
    "ObjectRef",
    "ObjectType",
    "PackageChange",
    "PackageType",
    "Reports",
    "SpoolHeader",
    "StartedJob",
    "TypeName",
    "Unavailable",
]
