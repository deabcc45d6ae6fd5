"""Each recorded refusal becomes the error, and the advice, that fits its cause."""

import pytest

from adt_core import Response, errors
from adt_core.wire import faults


def fault(status, body, headers=None):
    with pytest.raises(errors.SapError) as caught:
        faults.raise_for_fault(Response(status, headers or {}, body))
    return caught.value


def exception(type_id, text, key=""):
    names = zip(("ID", "NO"), key.split("/"), strict=True) if key else ()
    entries = "".join(f'<entry key="T100KEY-{name}">{value}</entry>' for name, value in names)
    return (
        f'<exc:exception xmlns:exc="x"><type id="{type_id}"/><message>{text}</message>'
        f"<properties>{entries}</properties></exc:exception>"
    )


@pytest.mark.parametrize(
    ("name", "status", "kind", "hint"),
    [
        ("errors/corrnr-is-task-403.xml", 403, errors.TransportRefused, "This is a task"),
        ("errors/corrnr-unknown-403.xml", 403, errors.TransportRefused, "Name an open"),
        ("errors/corrnr-missing-400.xml", 400, errors.TransportRefused, "Name an open"),
        ("errors/held-by-other-request-500.xml", 500, errors.TransportRefused, "Name A4HK900131"),
        ("errors/create-not-supported-400.xml", 400, errors.Unsupported, "cannot create"),
        ("errors/not-acceptable-406.xml", 406, errors.MediaTypeRefused, ""),
        ("errors/short-dump-500.html", 500, errors.ShortDump, "ST22"),
        ("lock/create-while-locked-403.xml", 403, errors.ObjectLocked, "SM12"),
        ("lock/locked-by-other-user.xml", 403, errors.ObjectLocked, "SM12"),
    ],
)
def test_recorded_refusals(captures, name, status, kind, hint):
    error = fault(status, (captures / name).read_bytes())
    assert (type(error), error.status) == (kind, status)
    assert hint in error.hint
    assert "SU53" not in str(error)


def test_the_request_that_holds_an_object_is_named(captures):
    error = fault(500, (captures / "errors/held-by-other-request-500.xml").read_bytes())
    assert isinstance(error, errors.TransportError)
    assert not error.leaves_doubt
    assert (str(error.key), error.properties["corrNr"]) == ("CTS_WBO_API/020", "A4HK900131")


@pytest.mark.parametrize(
    ("status", "text", "key", "kind", "hint"),
    [
        (400, "In any language", "CTS_WBO_API/037", errors.TransportRefused, "This is a task"),
        (403, "La orden DEVK900122 no existe", "", errors.TransportRefused, "SE09"),
        (403, "Program ZINC is referenced in other programs", "", errors.SapError, "where-used"),
        (403, "No authorization to change DEVK900122", "", errors.NotAuthorized, "SU53"),
        (403, "In any language", "", errors.NotAuthorized, "also gives this status"),
    ],
)
def test_refusals_that_other_clients_report(status, text, key, kind, hint):
    error = fault(status, exception("ExceptionResourceNoAuthorization", text, key))
    assert type(error) is kind
    assert hint in error.hint


@pytest.mark.parametrize(
    "body", ["Connection timed out", "<html><title>Error</title><h2>500 Connection timed out</h2>"]
)
def test_a_timeout_of_the_web_server_is_no_dump_and_leaves_doubt(body):
    error = fault(500, body)
    assert (type(error), error.text, error.leaves_doubt) == (
        errors.SapError,
        "Connection timed out",
        True,
    )
