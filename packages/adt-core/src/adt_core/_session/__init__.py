"""The only code that talks to SAP: HTTP, logon, cookies, stateful sessions and envelopes.

A request comes from the executor, and passes these methods in this order. Each is named for what
it adds:

1. `Channel.send_negotiating`: a media type that SAP accepts, and a second try for a read.
2. `Session.send_in_logon`: a logon's cookies and CSRF token, and a new logon if it has expired.
3. `StatefulContext.send_in_context`: the cookie of a stateful session, if the request is in one.
4. `Authenticator.send_guarding_password`: a password that SAP has rejected is not sent again.
5. `Connection.send_within_cap`: the cap on requests in flight, the SAP client and the language.

Then it reaches the `Transport`. By default that is `Redirects` around `HttpTransport`.
"""
