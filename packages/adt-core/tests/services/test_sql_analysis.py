"""The SQL of a CDS view and the state of ST05, on recorded replies."""

from adt_core.ops import sql_analysis as ops
from adt_core.wire.http import Response


def test_create_statements(captures):
    body = (captures / "ddic/cds-create-statements.xml").read_bytes()
    [sql] = ops.decode_create_statements(Response(200, body=body))
    assert sql.startswith('CREATE OR REPLACE VIEW  "IFICURRENCY"')
    assert sql.endswith('"TCURX"."CURRKEY"')


def test_trace_state(captures):
    body = (captures / "traces/st05-state.xml").read_bytes()
    [off] = ops.decode_trace_state(Response(200, body=body))
    assert (off.instance, off.changed_by) == ("saphost001_A4H_00", "DEVUSR")
    assert (off.recording, off.filters) == ((), {})
    body = body.replace(b"sqlOn>false", b"sqlOn>true")
    body = body.replace(b"<ts:traceUser/>", b"<ts:traceUser>ME</ts:traceUser>")
    [on] = ops.decode_trace_state(Response(200, body=body))
    assert (on.recording, on.filters) == (("sql",), {"traceUser": "ME"})


def test_trace_directory(captures):
    body = (captures / "traces/st05-directory.xml").read_bytes()
    url = ops.decode_trace_directory(Response(200, body=body))
    assert "/sap/bc/stmc/ui5/?sap-client=001&sap-language=EN#" in url
