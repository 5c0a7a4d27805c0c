"""Downloads models and tables from object stores or the web. Workers never download them."""

import contextlib
import re
import tempfile
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from steadygate.system.errors import GateError
from steadygate.system.extras import require_extra
from steadygate.system.secrets import redact

# Scheme: the module that fsspec needs for it.
SCHEMES = {"s3": "s3fs", "gs": "gcsfs", "az": "adlfs", "https": "aiohttp", "http": "aiohttp"}
STALLED_SECONDS = 120
# Splits a URL into scheme, login, path, query and column, as in `preds.csv?signature=1:score`.
_PARTS = re.compile(r"(\w+://)([^/?#]*@)?([^?#]*)(\?.*?)?(:(?!\d\d(?:Z|$))[^:&=%/]+)?", re.DOTALL)
_fetched: ContextVar[tuple[str, dict[str, Path]]] = ContextVar("fetched")


class Address(str):
    """A URL whose string value omits the login and query, since those may hold credentials."""

    login: str
    query: str

    def moved_to(self, name: str) -> "Address":
        """Return another URL on the same server, with this one's login and query."""
        other = Address(name)
        other.login, other.query = self.login, self.query
        return other

    def reveal(self) -> str:
        return self.replace("://", f"://{self.login}", 1) + self.query


def is_remote(name: str) -> bool:
    return "://" in name and name.partition("://")[0].lower() in SCHEMES


def hide_signature(name: str) -> str:
    """Return a remote name as an `Address`, and any other as it is."""
    parts = (
        _PARTS.fullmatch(name.strip())
        if is_remote(name) and not isinstance(name, Address)
        else None
    )
    if parts is None:
        return name
    address = Address(parts[1] + parts[3] + (parts[5] or ""))
    address.login, address.query = parts[2] or "", parts[4] or ""
    return address


def keep_signature(name: str, like: str) -> str:
    """Return `name` with the hidden login and query of `like`, if that is an `Address`."""
    return like.moved_to(name) if isinstance(like, Address) else name


@contextlib.contextmanager
def keeping_downloads() -> Iterator[None]:
    """Fetch each file only once inside this block, and remove them all at its end."""
    with tempfile.TemporaryDirectory(prefix="steadygate-", ignore_cleanup_errors=True) as folder:
        token = _fetched.set((folder, {}))
        try:
            yield
        finally:
            _fetched.reset(token)


def fetch_address(name: str, purpose: str) -> Path:
    scheme, whole = (
        name.partition("://")[0].lower(),
        name.reveal() if isinstance(name, Address) else name,
    )
    require_extra(SCHEMES[scheme], f"{purpose}: {name}")
    import fsspec

    settings: dict[str, Any] = {}
    if scheme.startswith("http"):
        import aiohttp

        # aiohttp re-encodes a URL unless it is marked as encoded, which breaks its signature.
        timeout = aiohttp.ClientTimeout(sock_connect=STALLED_SECONDS, sock_read=STALLED_SECONDS)
        settings = {
            "encoded": "%" in whole,
            "client_kwargs": {"timeout": timeout, "trust_env": True},
        }
    with _explaining(name, purpose):
        system, inside = fsspec.url_to_fs(whole, skip_instance_cache=True, **settings)
    # Keep files from one remote folder together, since a model may need its sibling files.
    folder, _, file = whole.partition("?")[0].rstrip("/").rpartition("/")
    return download(
        system, inside, (f"{folder}?{urlsplit(whole).query}", unquote(file)), name, purpose
    )


def download(system: Any, inside: str, place: tuple[str, str], name: str, purpose: str) -> Path:
    """Copy a file or folder from an fsspec file system. `place` holds its folder and name."""
    scratch, folders = _fetched.get((_lasting_scratch().name, {}))
    if place[0] not in folders:
        folders[place[0]] = Path(tempfile.mkdtemp(dir=scratch))
    target = folders[place[0]] / (PurePosixPath(place[1]).name.strip(".") or "download")
    if target.exists():
        return target
    with _explaining(name, purpose):
        # A presigned URL allows only GET, so skip listing. The HTTP client checks the length.
        listed = {inside: {}} if "http" in system.protocol else _list_files(system, inside)
        for path, about in listed.items():
            copy = target / PurePosixPath(path).relative_to(inside)
            if ".." in copy.relative_to(target).parts:
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            system.get_file(path, str(copy))
            if about.get("size") not in {None, copy.stat().st_size}:
                raise OSError(f"got {copy.stat().st_size:,} of {about['size']:,} bytes")
    return target


def _list_files(system: Any, inside: str) -> dict[str, dict[str, Any]]:
    about = system.info(inside)
    if about["type"] != "directory":
        return {inside: about}
    return {
        path: one
        for path, one in system.find(inside, detail=True).items()
        if not path.endswith("/")
    }


@contextlib.contextmanager
def _explaining(name: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # The cause is left out of the chain, since its text may hold the signature.
        said = redact(f"{type(error).__name__}: {error}")[:1000]
        fault = "does not exist" if isinstance(error, FileNotFoundError) else "could not be fetched"
        raise GateError(f"{purpose}: {name} {fault}.", detail=said) from None


@cache
def _lasting_scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="steadygate-", ignore_cleanup_errors=True)
