"""The only code that talks to SAP: HTTP, logon, sessions, the executor and its audit log."""
