"""The built-in actions: a file or a folder for each tool. Files with an underscore hold none."""

MODULES = (
    *("read.source", "read.data", "read.documents", "read.packages", "read.revisions"),
    *("read.server_driven", "read.system"),
    *("search.objects", "search.directory", "search.source"),
    *("write.objects", "write.edits", "write.sets", "write.history", "write.rap"),
    *("diagnose.syntax", "diagnose.atc", "diagnose.clean_core", "diagnose.dumps"),
    *("diagnose.quickfix", "diagnose.sql_analysis", "diagnose.traces", "diagnose.unit"),
    *("diagnose.services", "diagnose.logs"),
    *("transport.requests", "transport.reports"),
    *("manage.server", "manage.basis", "manage.packages", "manage.cache", "manage.jobs"),
    *("manage.launchpad", "manage.logon", "manage.api_state"),
    *("activate", "compare", "context", "debug", "git", "help", "lint", "navigate", "query"),
    *("refactor", "request", "sync"),
)
"""The modules that declare actions. A tool lists its actions in this order, and a parameter that
several of them share has the description of the first."""
