import pytest

from adt_core.config import is_loopback, is_secure_url


@pytest.mark.parametrize("host", ["localhost", "LocalHost", "127.0.0.1", "127.8.0.2", "::1"])
def test_loopback(host):
    assert is_loopback(host)


@pytest.mark.parametrize("host", ["", "::", "10.0.0.1", "localhost.example", "127.0.0.1.example"])
def test_no_loopback(host):
    assert not is_loopback(host)


@pytest.mark.parametrize(
    "url", ["https://sap.example", "HTTP://LOCALHOST:80/a", "http://127.0.0.1:1", "http://[::1]"]
)
def test_a_secret_may_be_sent(url):
    assert is_secure_url(url)


@pytest.mark.parametrize(
    "url",
    [
        *("http://sap.example", "http://localhost@sap.example", "http://localhost.example"),
        *("http://127.0.0.2", "ftp://localhost", "localhost", "https://", "http://[::1", ""),
    ],
)
def test_no_secret_may_be_sent(url):
    assert not is_secure_url(url)
