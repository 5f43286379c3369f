"""Fetching a file over HTTP or HTTPS within limits. No message repeats the address, which may be secret."""

import http.client
import re
import socket
import ssl
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path
from threading import Timer
from urllib.parse import SplitResult, quote, unquote_to_bytes, urljoin, urlsplit

from app.core.errors import ForetasteError
from app.core.values import MAX_UPLOAD_BYTES

MAX_SECONDS = 600.0
MAX_SILENT_SECONDS = 60.0
MAX_BYTES = MAX_UPLOAD_BYTES
MAX_REDIRECTS = 5
_PORTS = {"http": 80, "https": 443}
# Clouds answer with their secrets on a link-local address, or on one of the last three.
_FORBIDDEN = [
    *map(ip_network, ("169.254.0.0/16", "fe80::/10", "fd00:ec2::254", "100.100.100.200", "168.63.129.16"))
]
_TRANSLATED = ip_network("64:ff9b::/96")
_LINK_LOCAL = "it is a link-local address, from which nothing is fetched"


class FetchFailed(ForetasteError):
    code = "fetch_failed"

    def __init__(self, reason: str) -> None:
        super().__init__(f"Cannot fetch the file: {reason}. The catalogue stays as it was.")


def check_url(url: str) -> SplitResult:
    """Raises ValueError."""
    try:
        parts = urlsplit(url)
        is_valid = (
            parts.scheme in _PORTS and parts.hostname and parts.hostname.encode("idna") and parts.port != 0
        )
    except ValueError:
        is_valid = False
    if not is_valid or not url.isprintable():
        raise ValueError("an address starts with http:// or https://, and names a host")
    if _is_forbidden(str(parts.hostname)):
        raise ValueError(_LINK_LOCAL)
    return parts


def masked(url: str) -> str:
    """The address without its user, its password, the values of its query, and long parts of its path."""
    parts = urlsplit(url)
    host = "***@" * ("@" in parts.netloc) + parts.netloc.rpartition("@")[2]
    path = re.sub(r"[^/.;]{16,}|(?<=;)[^/]+", "***", parts.path)
    query = re.sub(r"(^|&)([a-z_]{1,15}=)?[^&]+", r"\1\2***", parts.query)
    return parts._replace(netloc=host, path=path, query=query, fragment="").geturl()


def download(url: str, target: Path, keep_going: Callable[[], None]) -> None:
    deadline, first = time.monotonic() + MAX_SECONDS, urlsplit(url)
    try:
        for _ in range(MAX_REDIRECTS + 1):
            parts = check_url(url)
            # Credentials go only to the server that they were given for.
            is_first = (parts.scheme, parts.hostname, parts.port) == (
                first.scheme,
                first.hostname,
                first.port,
            )
            with _request(parts, first if is_first and not parts.username else parts, deadline) as reply:
                if reply.status in (301, 302, 303, 307, 308) and (location := reply.getheader("Location")):
                    url = urljoin(url, location)
                    continue
                return _save(reply, target, keep_going)
        raise FetchFailed(f"it redirects more than {MAX_REDIRECTS} times")
    except http.client.HTTPException:
        raise FetchFailed("the reply is cut off, or is not HTTP") from None
    except OSError as error:
        raise FetchFailed(error.strerror or "the server did not answer in time") from None
    except ValueError:
        raise FetchFailed("it redirects to an address that is link-local, or not HTTP or HTTPS") from None


def _is_forbidden(host: str) -> bool:
    try:
        address = ip_address(host.partition("%")[0])
    except ValueError:
        return False
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _TRANSLATED):
        address = IPv4Address(address.packed[-4:])
    return any(address in network for network in _FORBIDDEN)


def _connect(host: str, port: int) -> socket.socket:
    """To an address that was checked, so that a second answer of the name server cannot lead elsewhere."""
    addresses = [str(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if any(map(_is_forbidden, addresses)):
        raise FetchFailed(_LINK_LOCAL)
    for address in addresses[:-1][:3]:
        with suppress(OSError):
            return socket.create_connection((address, port), MAX_SILENT_SECONDS)
    return socket.create_connection((addresses[-1], port), MAX_SILENT_SECONDS)


@contextmanager
def _request(parts: SplitResult, login: SplitResult, deadline: float) -> Iterator[http.client.HTTPResponse]:
    host, port = str(parts.hostname), parts.port or _PORTS[parts.scheme]
    headers = {"User-Agent": "Foretaste", "Accept": "*/*"}
    if login.username:
        secret = unquote_to_bytes(f"{login.username}:{login.password or ''}")
        headers["Authorization"] = f"Basic {b64encode(secret).decode()}"
    target = quote((parts.path or "/") + f"?{parts.query}" * bool(parts.query), safe="%/?&=:;,@+$!*'()[]")
    connection = http.client.HTTPConnection(host, port)
    connection.default_port = _PORTS[parts.scheme]
    with closing(connection), _connect(host, port) as plain, plain.dup() as handle:

        def cut() -> None:  # a time limit for each read would let a server drip for ever
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

        (timer := Timer(deadline - time.monotonic(), cut)).start()
        try:
            is_secure = parts.scheme == "https"
            connection.sock = (
                ssl.create_default_context().wrap_socket(plain, server_hostname=host) if is_secure else plain
            )
            connection.request("GET", target, headers=headers)
            with connection.getresponse() as reply:
                yield reply
        finally:
            timer.cancel()
            if time.monotonic() >= deadline:
                raise FetchFailed(f"it took more than {MAX_SECONDS:g} seconds") from None


def _save(reply: http.client.HTTPResponse, target: Path, keep_going: Callable[[], None]) -> None:
    if reply.status != 200:
        raise FetchFailed(f"the server answered with status {reply.status}")
    with target.open("wb") as file:
        while file.tell() + (reply.length or 0) <= MAX_BYTES:
            if not (data := reply.read1(1 << 20)):
                if reply.length:
                    raise FetchFailed("the reply is cut off")
                return
            file.write(data)
            keep_going()
    raise FetchFailed(f"it is larger than {MAX_BYTES / 2**30:g} GB")
