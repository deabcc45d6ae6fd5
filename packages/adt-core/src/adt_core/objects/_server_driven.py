"""The rows of the server-driven types: those of newer releases, with one header and one source."""

from functools import partial

from adt_core.objects._row import Content, ObjectType, Verb

_json = partial(
    ObjectType,
    is_server_driven=True,
    content=Content.JSON,
    media_type="blues.v1+xml",
    root="blueSource",
    namespace="wbobj/blue",
    can_be_cloned=False,
    borrows_name=True,
)
_ddl = partial(_json, content=Content.DDL, borrows_name=False)
_ACTIVE_AT_ONCE = Verb.ALL & ~Verb.ACTIVATE

SERVER_DRIVEN = (
    _json(
        name="NROB",
        code="NROB/NRO",
        label="number range object",
        aliases=("numberrange",),
        collection="numberranges/objects",
        max_name=10,
        outside_adt="ITS INTERVALS AND THEIR CURRENT NUMBERS",
        order=46,
    ),
    _json(
        name="APLO",
        code="APLO/TYP",
        label="application log object",
        aliases=("logobject",),
        collection="applicationlog/objects",
        verbs=_ACTIVE_AT_ONCE,
        max_name=20,
        order=50,
    ),
    _json(
        name="EVTB",
        code="EVTB/EVB",
        label="event binding",
        collection="businessservices/evtbevb",
        order=175,
    ),
    _json(
        name="EVTO",
        code="EVTO/EVO",
        label="event object",
        collection="businessservices/evtoevo",
        media_type="blues.v2+xml",
        order=174,
    ),
    _json(name="DESD", code="DESD/TYP", label="external schema", collection="ddic/desd", order=55),
    _json(name="CSNM", code="CSNM/TYP", label="CSN model", collection="csn/csnm"),
    _json(
        name="COTA",
        code="COTA/TYP",
        label="communication target",
        collection="conn/commtargets",
        order=55,
    ),
    _json(
        name="UIAD",
        code="UIAD/TYP",
        label="launchpad app descriptor item",
        collection="fiori/uiad",
        media_type="blues.v2+xml",
        verbs=_ACTIVE_AT_ONCE,
        max_name=32,
    ),
    _ddl(
        name="DRTY",
        code="DRTY/STY",
        label="CDS type",
        collection="ddic/drty/sources",
        order=55,
        shapes_tables=True,
    ),
    _ddl(
        name="DSFD",
        code="DSFD/SCF",
        label="CDS scalar function",
        collection="ddic/dsfd/sources",
        order=57,
    ),
    _ddl(
        name="DTSC",
        code="DTSC/TYP",
        label="CDS static cache",
        aliases=("DTSC/DF",),
        collection="ddic/dtsc/sources",
        order=85,
    ),
    _ddl(
        name="DTDC",
        code="DTDC/DF",
        label="CDS dynamic cache",
        collection="ddic/dtdc/sources",
        media_type="ddic.dtdc.v1+xml",
        root="dtdcSource",
        namespace="adt/ddic/dtdcsources",
        order=85,
    ),
)
