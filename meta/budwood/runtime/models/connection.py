"""HTTP to one server, through aiohttp. Whatever goes wrong on the way is a `Fault`."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from ipaddress import ip_address
from urllib.request import getproxies, proxy_bypass

import aiohttp
import aiohttp_socks
import certifi
import httpx2

from ..errors import BadInput
from .faults import Cause, Fault

_CONNECT_SECONDS = 15
# Servers often hang up after five idle seconds, and a router may drop a connection in silence.
_IDLE_SECONDS = 4
_LARGEST_HEADER = 100 * 1024
_UNREACHABLE = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp_socks.ProxyConnectionError,
    aiohttp_socks.ProxyError,
)
_BROKEN = (aiohttp.ClientError, aiohttp.http.HttpProcessingError)


class Connections:
    def __init__(self, url: httpx2.URL) -> None:
        # Loading the certificates is slow, so it is done only where they are used.
        self._tls = _tls_context() if url.scheme == "https" else True
        try:
            connector, proxy = _route(proxy_for(url))
        except (ValueError, httpx2.InvalidURL):
            raise BadInput("The environment's proxy must be like http://HOST:PORT.") from None
        self._proxy = proxy
        self._session = aiohttp.ClientSession(
            connector=connector,
            proxy=proxy,
            cookie_jar=aiohttp.DummyCookieJar(),
            max_field_size=_LARGEST_HEADER,
        )

    @asynccontextmanager
    async def post(
        self, url: str, headers: Mapping[str, str], content: bytes, stall_seconds: float | None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        timeout = aiohttp.ClientTimeout(connect=_CONNECT_SECONDS, sock_read=stall_seconds)
        response = None
        try:
            async with self._session.post(
                url,
                headers=headers,
                data=content,
                timeout=timeout,
                ssl=self._tls,
                allow_redirects=False,  # The key would go along.
            ) as response:
                with _woken_by_a_break(response):
                    yield response
        except aiohttp.SocketTimeoutError:
            raise Fault(f"the stream was silent for {stall_seconds:g} s") from None
        except _UNREACHABLE as error:
            raise Fault(f"cannot connect: {error}", Cause.UNREACHABLE) from None
        except aiohttp.ClientResponseError as error:
            # Its whole text has the proxy's address, which can hold a password.
            if error.status == 407 and self._proxy:
                text = f"{error.message}, from {_without_secrets(self._proxy)}"
                raise Fault(text, Cause.REFUSAL, error.status) from None
            raise Fault(f"the connection broke: {error.message}") from None
        except (*_BROKEN, OSError) as error:
            if response is not None and not isinstance(error, _BROKEN):
                raise  # aiohttp wraps those of a body, so this is the caller's, such as `on_text`.
            raise Fault(f"the connection broke: {str(error) or type(error).__name__}") from None

    async def aclose(self) -> None:
        await self._session.close()


@contextmanager
def _woken_by_a_break(response: aiohttp.ClientResponse) -> Iterator[None]:
    """On a malformed body, aiohttp's C parser hangs up and leaves the body's reader waiting."""
    protocol = response.connection and response.connection.protocol
    if protocol is None or (closed := protocol.closed) is None:
        yield
        return

    def wake(_: object) -> None:
        if not response.content.is_eof() and (error := protocol.exception()):
            response.content.set_exception(error)

    # The future outlives this request, and asyncio logs a reset that nobody has looked at.
    closed.remove_done_callback(_look_at)
    closed.add_done_callback(_look_at)
    closed.add_done_callback(wake)
    try:
        yield
    finally:
        closed.remove_done_callback(wake)


def _look_at(closed: asyncio.Future[None]) -> None:
    if not closed.cancelled():
        closed.exception()


def _tls_context() -> ssl.SSLContext:
    file = os.environ.get("SSL_CERT_FILE")
    try:
        context = httpx2.create_ssl_context()
    except OSError as error:
        if not file:
            raise
        raise BadInput(
            f"Cannot read certificates from SSL_CERT_FILE, '{file}': {error.strerror}."
        ) from None
    if not (file or os.environ.get("SSL_CERT_DIR")):
        context.load_verify_locations(certifi.where())  # A slim image has no roots of its own.
    return context


def _route(proxy: str | None) -> tuple[aiohttp.TCPConnector, str | None]:
    """The endpoint's slots limit the connections, so the connector does not."""
    if proxy and proxy.startswith("socks"):
        socks = proxy.replace("socks5h:", "socks5:", 1)  # The proxy looks up names either way.
        connect = aiohttp_socks.ProxyConnector.from_url
        return connect(socks, limit=0, keepalive_timeout=_IDLE_SECONDS), None
    if proxy and not proxy.startswith(("http://", "https://")):
        raise ValueError
    return aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS), proxy


def proxy_for(url: httpx2.URL) -> str | None:
    """aiohttp's `trust_env` would start threads for each request, and take logins from .netrc."""
    port = url.port or (443 if url.scheme == "https" else 80)
    # NO_PROXY has an IPv6 address in brackets before a port, and bare without one.
    names = {f"{url.host}:{port}", url.netloc.decode()}
    if _is_this_machine(url.host) or any(map(proxy_bypass, names)):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return proxy and str(httpx2.URL(proxy if "://" in proxy else f"http://{proxy}"))


def _is_this_machine(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _without_secrets(proxy: str) -> str:
    url = httpx2.URL(proxy)
    # A login that has no password is a token.
    login = f" for the login '{url.username}'" if url.password else ""
    return f"the proxy at {url.netloc.decode()}{login}"
