"""Which hosts are this machine, and to which URLs a secret may be sent."""

import ipaddress
from urllib.parse import urlsplit

_USUAL_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_loopback(host: str) -> bool:
    """Tell whether a host is this machine's loopback interface. No name is resolved.

    Args:
        host: A name or an IP address, without port or brackets.

    Returns:
        True for `localhost`, `::1` and all of 127.0.0.0/8.

    """
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() in _USUAL_LOOPBACK


def is_secure_url(url: str) -> bool:
    """Tell whether a secret may be sent to a URL, and its answer be trusted.

    Plain HTTP counts only for the three usual names of loopback. A proxy's exceptions rarely list
    the rest of 127.0.0.0/8, so a request to that could leave the machine.

    Args:
        url: An absolute URL.

    Returns:
        True for HTTPS, and for HTTP to `localhost`, `127.0.0.1` or `[::1]`.

    """
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    if parts.scheme == "http":
        return parts.hostname in _USUAL_LOOPBACK
    return parts.scheme == "https" and bool(parts.hostname)
