"""The only code that talks to SAP: HTTP, logon, cookies, stateful sessions and envelopes."""
