"""How secrets are recognised in text: parts of regular expressions, without capturing groups.

The log, raw replies, Git messages, problem reports and cassettes each mask as much as their
readers can spare. All take the names from here, so a name that is added here is masked in each.
Names are to be matched in any letter case.
"""

import re

MASK = "***"
"""What is shown in place of a secret."""

CREDENTIAL_NAME = (
    r"passw(?:or)?d|passphrase|pwd|secret|token|credential|verifier|auth_header"
    r"|(?:api|private|service)[ _.-]?key"
)
"""A word in the name of a field whose value is a credential."""

HEADER_NAME = r"authorization|cookie"
"""The headers that carry credentials. In running text these words are harmless."""

LOGON_COOKIE = r"SAP_SESSIONID\w*|MYSAPSSO2"
"""The cookies that stand in for a user's password."""

SESSION_NAME = rf"{LOGON_COOKIE}|sap-contextid|sap-XSRF_\w+|sap-password|lock_?handle"
"""The cookies and query parameters that give access to a session on SAP, or to its locks."""

GIT_SETTING = r"token|pwd|pass|secret|cred|auth|cookie|key"
"""A word in the key of a gCTS setting whose value may be a credential."""

JWT = r"\beyJ[\w-]+\.[\w.-]*[\w-]"
GIT_TOKEN = r"\b(?:gh[pousr]_|github_pat_|glpat-)[\w-]+"  # noqa: S105
"""An access token of GitHub or GitLab."""


def is_secret_git_setting(key: str) -> bool:
    """Whether a gCTS setting may hold a credential, and does not just say how to log on."""
    is_harmless = key.lower().endswith(("type", "endpoint", "state", "method"))
    return not is_harmless and bool(re.search(GIT_SETTING, key, re.IGNORECASE))
