"""One logon: the cookies and the CSRF token of a security session on SAP."""

import time

from attrs import define, evolve, field

from adt_core._session.account import CredentialState, SystemTraits
from adt_core._session.cookies import CONTEXT_COOKIE, cookies_of, has_session, session_ids
from adt_core.objects.refs import ADT
from adt_core.wire import faults
from adt_core.wire.http import Request, Response, get

LANGUAGE = "sap-language"
STATEFUL = {"x-sap-adt-sessiontype": "stateful"}
STATELESS = {"x-sap-adt-sessiontype": "stateless"}
"""With a context's cookie, this ends the context."""
PING = get(f"{ADT}/core/discovery")
"""A harmless read, for when only the headers of a request matter."""
LOGOFF = get("/sap/public/bc/icf/logoff")
NEGOTIATE = "Negotiate"
"""Stands for a Kerberos token, which works once, and so is made as the request leaves."""


def is_password(authorization: str) -> bool:
    return authorization.lower().startswith("basic ")


@define(eq=False, repr=False)
class Logon:
    """One security session on SAP. Its CSRF token is valid only together with its cookies."""

    credential: CredentialState
    traits: SystemTraits
    language: str = field(default="", kw_only=True)
    """Empty for the configured one."""
    cookies: dict[str, str] = field(init=False)
    token: str = field(default="", kw_only=True)
    users: int = 0
    """How many requests and contexts hold it. Only `LogonManager` counts them."""
    contexts: set[str] = field(factory=set)
    """In a borrowed session, the cookies of our contexts, since no logoff will end them."""

    def __attrs_post_init__(self) -> None:
        self.cookies = (
            self.credential.cookies if self.is_borrowed else dict(self.credential.cookies)
        )

    @property
    def is_borrowed(self) -> bool:
        """Whether somebody else, such as a browser, opened the session. It is never logged off."""
        return bool(self.credential.proof.cookies)

    @property
    def has_session(self) -> bool:
        return has_session(self.cookies)

    @property
    def is_bearer(self) -> bool:
        authorization = self.credential.proof.authorization
        return authorization not in {"", NEGOTIATE} and not is_password(authorization)

    def with_credentials(
        self, request: Request, context: str | None = None, *, cookies_only: bool = False
    ) -> Request:
        """The request with cookies, CSRF token and, unless `cookies_only`, authorization.

        A password or ticket is added only where cookies do not suffice. A bearer token always is,
        except an expired one in a context: SAP would refuse it, and the locks would be lost.
        `context` is the cookie of a stateful context. It is empty if a proxy keeps that cookie.
        """
        proof = self.credential.proof
        has_expired = proof.expires_at is not None and proof.expires_at - 5 < time.time()
        is_needed = not (context and has_expired) if self.is_bearer else self.traits.needs_password
        cookies_only = cookies_only or (self.has_session and not is_needed)
        cookies = dict(self.cookies)
        if context or (context is None and self.traits.injects_context):
            cookies[CONTEXT_COOKIE] = context or ""  # It hides the one that a proxy appends.
        headers = {
            "authorization": "" if cookies_only else proof.authorization,
            "cookie": "; ".join(f"{name}={value}" for name, value in cookies.items()),
            "x-csrf-token": "" if request.method == "GET" else self.token,
        }
        if self.language:
            request = evolve(request, query=(*request.query, (LANGUAGE, self.language)))
        return request.with_headers({name: value for name, value in headers.items() if value})

    def extra_session(self, response: Response, sent_in: set[str]) -> "Logon | None":
        """The surplus session that this reply has opened, if any. It must be logged off.

        When a session expires, SAP opens a new one for each request in flight that has a token, a
        certificate or a logon ticket. The first reply replaces the expired session, whose ids are
        `sent_in`. The others are surplus.
        """
        own, named = session_ids(self.cookies), session_ids(cookies_of(response))
        if self.is_borrowed or not (own and named) or own in (sent_in, named):
            return None
        other = Logon(self.credential, self.traits)
        other.store_cookies(response)
        return other

    def store_cookies(self, response: Response) -> None:
        """Take over the cookies that a reply sets or deletes, except that of a context."""
        if self.is_borrowed and faults.wants_logon(response):
            return  # Other logons share these cookies, and a logon page would delete them.
        for name, value in cookies_of(response).items():
            if value and name != CONTEXT_COOKIE:
                self.cookies[name] = value
            else:
                self.cookies.pop(name, None)
