"""How releases differ. Routes ask for a trait, never for a release's name."""

from collections.abc import Mapping

from attrs import Factory, frozen

BATCH = "communication/batch"


@frozen(kw_only=True)
class Release:
    """One profile."""

    components: Mapping[str, str]
    """Installed software components and their releases."""
    kernel: str
    database: str = "HDB"
    missing: tuple[str, ...] = ()
    """Paths that answer 404, with everything below them."""
    media_types: Mapping[str, tuple[str, ...]] = Factory(dict)
    """Versions served per type code, where they are not those of the type table."""
    unannounced: tuple[str, ...] = ()
    """Collections that discovery lists without their media types."""
    stateful: bool = True
    """Whether `X-sap-adt-sessiontype` is honoured. Without it no lock outlives its request."""
    modern: bool = True
    """False for the reply shapes and search behaviour of 7.50."""
    cloud: bool = False

    def serves(self, path: str) -> bool:
        """Tell whether a path below `/sap/bc/adt/` exists."""
        return not any(f"{path}/".startswith(f"{gone}/") for gone in self.missing)


RELEASES = {
    "750": Release(
        components={"SAP_BASIS": "750", "SAP_ABA": "750"},
        kernel="753",
        database="ORACLE",
        missing=(
            BATCH,
            "abapunit/results",
            "abapunit/runs",
            "apireleases",
            "applicationlog",
            "aps/iam/auth",
            "bo/behaviordefinitions",
            "businessservices",
            "conn",
            "core/http",
            "csn",
            "ddic/db",
            "ddic/ddlx",
            "ddic/desd",
            "ddic/domains",
            "ddic/drty",
            "ddic/dsfd",
            "ddic/dtdc",
            "ddic/dtsc",
            "ddic/lockobjects",
            "ddic/srvd",
            "ddic/tables",
            "ddic/tabletypes",
            "deletion",
            "documentation/ktd",
            "enhancements/enhoxhb",
            "enhancements/enhoxhh",
            "fiori",
            "numberranges",
            "packages",
            "sfw/featuretoggles",
            "st05",
            "textelements",
        ),
        media_types={
            "PROG/P": ("programs.programs.v2",),
            "CLAS/OC": ("oo.classes.v2",),
            "DTEL/DE": ("dataelements.v1",),
            "INTF/OI": ("oo.interfaces.v2",),
            "FUGR/F": ("functions.groups.v2",),
            "FUGR/FF": ("functions.fmodules.v2", "functions.fmodules"),
        },
        unannounced=("cts/transportrequests",),
        stateful=False,
        modern=False,
    ),
    "758": Release(
        components={"SAP_BASIS": "758", "SAP_ABA": "75I", "S4FND": "108"},
        kernel="793",
        missing=("businessservices/evtoevo", "conn", "csn", "ddic/desd", "ddic/dtsc", "fiori"),
        media_types={"PROG/P": ("programs.programs.v2",)},
    ),
    "816": Release(components={"SAP_BASIS": "816", "SAP_ABA": "816", "S4FND": "109"}, kernel="916"),
    "cloud": Release(
        components={"SAP_BASIS": "920", "SAP_CLOUD": "920"},
        kernel="920",
        media_types={"INTF/OI": ("oo.interfaces.v5",), "FUGR/F": ("functions.groups.v3",)},
        cloud=True,
    ),
}
