"""Reaches a package index with the proxy, certificates and credentials that uv would use."""

import os
import ssl
from contextlib import suppress
from ipaddress import ip_address, ip_network
from netrc import NetrcParseError
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx
from cachetools.func import ttl_cache

from bot.builds.uv import certificate_file


def client_for(url: str, timeout: float) -> httpx.Client:
    login = None
    if "@" not in urlsplit(url).netloc:
        with suppress(OSError, NetrcParseError):
            login = httpx.NetRCAuth(os.environ.get("NETRC"))
    return httpx.Client(auth=login, transport=_Routes(), timeout=timeout, follow_redirects=True)


class _Routes(httpx.BaseTransport):
    """Chooses the proxy for each request. httpx's own choice knows no ranges in `NO_PROXY`, and fails on IPv6 ones."""

    def __init__(self) -> None:
        self._opened: list[httpx.HTTPTransport] = []

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        self._opened.append(httpx.HTTPTransport(_certificates(certificate_file()), proxy=_proxy(request.url)))
        return self._opened[-1].handle_request(request)

    def close(self) -> None:
        for transport in self._opened:
            transport.close()


def _proxy(url: httpx.URL) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or any(_covers(entry.strip(), url.host) for entry in proxies.get("no", "").split(",")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _covers(entry: str, host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    return entry == "*" or (bool(entry) and f".{host}".endswith(f".{entry.lower().removeprefix('.')}"))


@ttl_cache(maxsize=1, ttl=3600)  # reading them takes longer than most requests
def _certificates(file: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=file) if file else httpx.create_ssl_context()
    context.load_default_certs()
    if own := os.environ.get("SSL_CLIENT_CERT"):
        context.load_cert_chain(own)
    return context
