"""What the two Git backends share: models, checks of input, and keeping credentials unseen."""

import base64
import html
import json
import re
from collections.abc import Iterable
from typing import TypeVar
from urllib.parse import quote, unquote, urlsplit

from attrs import evolve, field, frozen

from adt_core._util.secret_patterns import CREDENTIAL_NAME, GIT_TOKEN, JWT, MASK, SESSION_NAME
from adt_core.choices import Backend
from adt_core.errors import AdtError, InvalidInput, SapError, UnexpectedReply
from adt_core.wire.http import Response
from adt_core.wire.operation import Operation

T_co = TypeVar("T_co", covariant=True)

ANY_PACKAGE = "*"
"""As the package of an operation, it passes the gate only where every package is allowed."""

_RECOGNISABLE = 8
"""SAP cuts texts short, so a start of a secret of this length is hidden too."""
_USER_INFO = re.compile(r"(?<=://)[^\s\"<>]*@")
_SECRETS = (
    re.compile(rf"(?i)((?:{CREDENTIAL_NAME}|{SESSION_NAME})[\"']?\s*[=:]\s*[\"']?)[^\s&\"'<]+"),
    re.compile(r"(?i)(authorization\W{1,4}(?:basic|bearer|token)\s+)[^\s\"'<]+"),
    re.compile(r"(https?://[^\s?\"<>]+\?)[^\s\"<>]+"),
    re.compile(f"()(?:{GIT_TOKEN}|{JWT})"),
)
_BAD_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/.]|/\.|[/.]$|\.lock$")


@frozen
class GitCredentials:
    """A user with a password or a token, for the Git host. They never show in a `repr`."""

    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)

    def __bool__(self) -> bool:
        return bool(self.user or self.password or self.token)

    @property
    def secret(self) -> str:
        """The password, or else the token, for a backend that has one field for both."""
        return self.password or self.token


@frozen
class Mask:
    """Hides the given secrets, in any encoding they travel in, and whatever looks like one."""

    secrets: tuple[str, ...] = field(default=(), repr=False)

    def adding(self, credentials: GitCredentials) -> "Mask":
        user, keys = credentials.user, (credentials.password, credentials.token)
        return Mask((*self.secrets, user, *keys, *(f"{user}:{key}" for key in keys if key)))

    def __call__(self, text: str) -> str:
        text = _USER_INFO.sub(f"{MASK}@", text)
        forms = {form for secret in self.secrets if secret for form in _encodings(secret)}
        starts = {
            form[:end]
            for form in forms
            if form[:_RECOGNISABLE].lower() in text.lower()
            for end in range(min(len(form), _RECOGNISABLE), len(form) + 1)
        }
        if starts:
            pattern = "|".join(map(re.escape, sorted(starts, key=len, reverse=True)))
            text = re.sub(pattern, MASK, text, flags=re.IGNORECASE)
        for secret in _SECRETS:
            text = secret.sub(rf"\1{MASK}", text)
        return text


def _encodings(secret: str) -> Iterable[str]:
    yield from (secret, quote(secret, safe=""), html.escape(secret), json.dumps(secret)[1:-1])
    yield html.escape(secret, quote=False)
    yield base64.b64encode(secret.encode()).decode()


def secrets_in(url: str) -> list[str]:
    """The user information of a URL that SAP has stored."""
    found = _USER_INFO.search(url)
    return [unquote(part) for part in found[0][:-1].split(":", 1)] if found else []


@frozen(eq=False)
class GitOperation(Operation[T_co]):
    """An operation whose errors are masked at once, before the audit log sees them."""

    mask: Mask = field(factory=Mask, kw_only=True)

    def finish(self, response: Response) -> T_co:
        if response.status >= 400 and b"<exc:exception" not in response.body:
            self.raise_own_fault(response)
            response = evolve(response, body=self.mask(response.text))  # Before it is cut short.
        try:
            return super().finish(response)
        except SapError as error:
            text = self.mask(error.text)
            untrusted = "SAP does not trust the Git host's certificate: add it in STRUST."
            hint = untrusted if "HTTP 421" in text else self.mask(error.hint)
            masked: AdtError = type(error)(text, status=error.status, type=error.type, hint=hint)
        except AdtError as error:
            masked = type(error)(self.mask(error.message), hint=error.hint)
        raise masked  # Outside the handlers, so that it does not carry the original.

    def raise_own_fault(self, response: Response) -> None:
        """Raise the error of a backend that has its own format for them."""


@frozen(kw_only=True)
class Repository:
    """A repository that is linked to a remote."""

    backend: Backend
    id: str
    """The gCTS id or the abapGit key: the `repo` of the other calls."""
    url: str
    branch: str = ""
    package: str = ""
    """Empty for gCTS."""
    commit: str = ""
    """Empty for abapGit."""
    status: str = ""
    """The backend's own code."""
    status_text: str = ""
    imported_at: str = ""


@frozen
class RepositoryHandle:
    """A repository, with what its requests need and callers must not see."""

    repository: Repository
    mask: Mask
    log_link: str = field(default="", repr=False)


@frozen
class Branch:
    """A branch. `kind` is SAP's word for it."""

    name: str
    ref: str
    kind: str = ""
    commit: str = ""
    is_head: bool = False


@frozen
class GitObject:
    """An ABAP object, by the type of its directory entry, such as CLAS."""

    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def remote_url(url: str) -> str:
    """The URL, if SAP may be sent there. No message repeats it, since it may hold a secret."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        is_https = parts.scheme == "https" and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_https = False
    if not is_https or not re.fullmatch(r"[!-\[\]-~]+", url):
        raise InvalidInput("The url must be of the form https://host/path, in ASCII, no blanks.")
    if re.search("[@?#]", url):
        raise InvalidInput(
            "The url must hold no user, password, query or fragment.",
            hint="Give credentials as user, with password or token.",
        )
    return url


def branch_name(branch: str) -> str:
    """The name without `refs/heads/`, if Git allows it."""
    name = branch.strip().removeprefix("refs/heads/")
    if not name or _BAD_REF.search(name):
        raise InvalidInput("The branch is not a name that Git allows, such as main or feature/x.")
    return name


def path_segment(name: str) -> str:
    """An id or branch as one segment, in its own letter case."""
    if not name.strip("."):
        raise UnexpectedReply("SAP names no usable id or branch for the repository.")
    return quote(name, safe="")
