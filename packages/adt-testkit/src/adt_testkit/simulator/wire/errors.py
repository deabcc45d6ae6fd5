"""SAP's refusals."""

from adt_testkit.simulator.wire.http import HTML, TEXT, XML, Reply
from adt_testkit.simulator.wire.xml import document, element, xmlns


class SapError(Exception):
    """Ends a request with an `exc:exception`. `t100` is the message key, such as `EU/510`."""

    def __init__(
        self,
        status: int,
        type_id: str,
        message: str,
        t100: str = "",
        *variables: str,
        subtype: str = "",
    ) -> None:
        super().__init__(message)
        self.status = status
        self.type_id = type_id
        self.properties: dict[str, str] = {}
        if subtype:
            self.properties["com.sap.adt.communicationFramework.subType"] = subtype
        if t100:
            self.properties["T100KEY-ID"], self.properties["T100KEY-NO"] = t100.split("/")
        for number, value in enumerate(variables, 1):
            self.properties[f"T100KEY-V{number}"] = value[:50]

    def reply(self) -> Reply:
        """Write the answer."""
        entries = (element("entry", {"key": key}, text) for key, text in self.properties.items())
        root = element(
            "exc:exception",
            xmlns("exc"),
            element("namespace", {"id": "com.sap.adt"}),
            element("type", {"id": self.type_id}),
            element("message", {"lang": "EN"}, str(self)),
            element("localizedMessage", {"lang": "EN"}, str(self)),
            element("properties", *entries),
        )
        return document(root, XML, self.status)


def not_found(name: str) -> SapError:
    """No such object."""
    text = f"Resource {name} does not exist."
    return SapError(404, "ExceptionResourceNotFound", text, "SADT_RESOURCE/002", name)


def no_resource(path: str) -> SapError:
    """The release lacks the endpoint. The two blanks are SAP's."""
    return SapError(404, "ExceptionResourceNotFound", f"Resource  {path} does not exist.")


def bad_request(text: str) -> SapError:
    """The request makes no sense."""
    return SapError(400, "ExceptionResourceBadRequest", text)


def missing_parameter(name: str) -> SapError:
    """A query parameter is absent."""
    text = f"Parameter {name} could not be found."
    return SapError(400, "ExceptionParameterNotFound", text, "SADT_RESOURCE/017", name)


def invalid_data(text: str) -> SapError:
    """The body did not deserialise."""
    return SapError(400, "ExceptionInvalidData", text, "00/001", text)


def no_access(text: str) -> SapError:
    """An authorisation is missing, or a package or transport cannot be used."""
    return SapError(403, "ExceptionResourceNoAccess", text)


def being_edited(user: str, name: str) -> SapError:
    """Somebody holds the lock."""
    text = f"User {user} is currently editing {name}"
    return SapError(403, "ExceptionResourceNoAccess", text, "EU/510", user, name)


def invalid_handle(name: str, handle: str) -> SapError:
    """The caller does not hold the lock."""
    text = f"Resource {name} is not locked (invalid lock handle: {handle})"
    return SapError(423, "ExceptionResourceInvalidLockHandle", text, "SADT_RESOURCE/026", name)


def no_endpoint() -> Reply:
    """Nothing is routed to the path."""
    return Reply.of("No suitable resource found", TEXT, 404)


def unauthorized(realm: str) -> Reply:
    """The logon failed."""
    page = _page("Logon Error Message", "<h1>401 Not authorized</h1><p>Logon failed</p>")
    return Reply.of(page, HTML, 401, {"WWW-Authenticate": f'Basic realm="{realm}"'})


def csrf_refused() -> Reply:
    """The token is absent, or belongs to another session."""
    return Reply.of("CSRF token validation failed", TEXT, 403, {"x-csrf-token": "Required"})


def dead_context() -> Reply:
    """The stateful context has ended."""
    page = _page("Session timed out", "<h1>400 Session timed out</h1>")
    headers = {"sap-err-id": "ICMENOSESSION", "x-sap-icm-err-id": "ICMENOSESSION"}
    return Reply.of(page, HTML, 400, headers)


def logon_page() -> Reply:
    """The page that an expired single sign-on answers with, under status 200."""
    form = (
        '<form name="loginForm" method="post" action="/saml2/idp/sso">'
        '<input type="hidden" name="SAMLRequest" value="c2ltdWxhdGVk">'
        '<input name="sap-user"><input type="password" name="sap-password"></form>'
    )
    return Reply.of(_page("Logon", form), HTML)


def _page(title: str, body: str) -> str:
    return f"<!DOCTYPE html><html><head><title>{title}</title></head><body>{body}</body></html>"
