"""One security session, and how a request is made to belong to it."""

import time

from attrs import define, field

from adt_core._session.account import CredentialState, SystemTraits
from adt_core._session.cookies import CONTEXT_COOKIE, cookies_of, has_session, session_ids
from adt_core.objects.refs import ADT
from adt_core.wire import faults
from adt_core.wire.http import Request, Response, get

STATEFUL = {"x-sap-adt-sessiontype": "stateful"}
STATELESS = {"x-sap-adt-sessiontype": "stateless"}
"""With a context's cookie, this ends the context."""
PING = get(f"{ADT}/core/discovery")


def is_password(authorization: str) -> bool:
    return authorization.lower().startswith("basic ")


@define(eq=False, repr=False)
class Logon:
    """Its CSRF token is only good together with its cookies."""

    credential: CredentialState
    traits: SystemTraits
    cookies: dict[str, str] = field(init=False)
    token: str = ""
    users: int = 0
    """The requests in flight and the contexts that depend on it."""
    contexts: set[str] = field(factory=set)
    """In a borrowed session, the cookies of our contexts, since no logoff will end them."""

    def __attrs_post_init__(self) -> None:
        self.cookies = (
            self.credential.cookies if self.is_borrowed else dict(self.credential.cookies)
        )

    @property
    def is_borrowed(self) -> bool:
        return bool(self.credential.proof.cookies)

    @property
    def has_session(self) -> bool:
        return has_session(self.cookies)

    @property
    def is_bearer(self) -> bool:
        authorization = self.credential.proof.authorization
        return bool(authorization) and not is_password(authorization)

    def with_credentials(
        self, request: Request, context: str | None = None, *, cookies_only: bool = False
    ) -> Request:
        """Add the credentials; with `bare`, only the cookies.

        The password goes only where no cookie can stand in for it. A token goes everywhere,
        unless it would only cost a context its locks by having expired. An empty `context` is one
        whose cookie a proxy has kept.
        """
        proof = self.credential.proof
        has_expired = proof.expires_at is not None and proof.expires_at - 5 < time.time()
        is_needed = not (context and has_expired) if self.is_bearer else self.traits.needs_password
        cookies_only = cookies_only or (self.has_session and not is_needed)
        cookies = dict(self.cookies)
        if context or (context is None and self.traits.injects_context):
            cookies[CONTEXT_COOKIE] = context or ""  # SAP takes the first, even if it is empty.
        headers = {
            "authorization": "" if cookies_only else proof.authorization,
            "cookie": "; ".join(f"{name}={value}" for name, value in cookies.items()),
            "x-csrf-token": "" if request.method == "GET" else self.token,
        }
        return request.with_headers({name: value for name, value in headers.items() if value})

    def extra_session(self, response: Response, sent_in: set[str]) -> "Logon | None":
        """The session that a reply names, if another reply has already replaced the expired one.

        With a token, a certificate or a ticket, SAP opens one for each request that was under way.
        """
        own, named = session_ids(self.cookies), session_ids(cookies_of(response))
        if self.is_borrowed or not (own and named) or own in (sent_in, named):
            return None
        other = Logon(self.credential, self.traits)
        other.store_cookies(response)
        return other

    def store_cookies(self, response: Response) -> None:
        if self.is_borrowed and faults.wants_logon(response):
            return  # Others share the jar, and a logon page must not empty it.
        for name, value in cookies_of(response).items():
            if value and name != CONTEXT_COOKIE:
                self.cookies[name] = value
            else:
                self.cookies.pop(name, None)
