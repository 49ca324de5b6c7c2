"""Reaches GitHub, package indexes and services through the machine's proxy, and with its certificates."""

import os
import ssl
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.request import getproxies

import httpx
from cachetools.func import ttl_cache

from bot.settings import certificate_file


def http_client(timeout: float, auth: httpx.Auth | None = None) -> httpx.Client:
    """Safe to share between threads."""
    return httpx.Client(auth=auth, headers={"User-Agent": "reprobot"}, transport=_Routes(), timeout=timeout)


class _Routes(httpx.BaseTransport):
    """Chooses the proxy for each request. httpx's own choice knows no ranges in `NO_PROXY`, and fails on IPv6 ones."""

    def __init__(self) -> None:
        self._by_origin: dict[tuple[str, str], httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        origin = request.url.scheme, request.url.host
        if origin not in self._by_origin:
            self._by_origin.setdefault(origin, httpx.HTTPTransport(**route_to(request.url)))
        return self._by_origin[origin].handle_request(request)

    def close(self) -> None:
        for transport in self._by_origin.values():
            transport.close()


def route_to(url: httpx.URL) -> dict[str, Any]:
    """Gives the arguments for one of httpx's transports."""
    return {"verify": _certificates(certificate_file()), "proxy": _proxy(url)}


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
