"""The web admin: systems, reviews, changes and the audit log, for whoever holds its token."""
