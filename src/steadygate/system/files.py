"""Locates, checks, decodes and hashes input files."""

import hashlib
from pathlib import Path

from steadygate.system.downloads import fetch_address, is_remote
from steadygate.system.dvc_files import POINTER_ENDING, fetch_from_dvc, is_in_dvc
from steadygate.system.errors import GateError, suggest
from steadygate.system.revisions import LFS_POINTER, PREFIX, fetch_revision, find_in_repository

TABLE_ENDINGS = {
    "delimited": (".csv", ".tsv", ".tab"),
    "parquet": (".parquet", ".pq", ".parq"),
    "lines": (".jsonl", ".ndjson"),
    "workbook": (".xlsx", ".xlsm", ".xls", ".ods"),
}
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
COMPRESSED_ENDINGS = (".gz", ".bz2", ".zst", ".lz4")


def table_format(path: Path) -> str | None:
    """Return the kind of table that a path's ending stands for."""
    path = Path(path.name.removesuffix(POINTER_ENDING))
    ending = path.suffix.lower()
    if ending in COMPRESSED_ENDINGS:
        ending = Path(path.stem).suffix.lower()
    return next((kind for kind, endings in TABLE_ENDINGS.items() if ending in endings), None)


def require_file(name: str, purpose: str) -> Path:
    """Return a local path, fetching it if needed. Refuse empty files and LFS or DVC pointers."""
    path = _locate(name, purpose)
    if not path.exists():
        others = [other.name for other in path.parent.glob("*")]
        raise GateError(
            f"{purpose}: there is no file {name}.{suggest(path.name, others)} "
            "Paths are relative to the working directory."
        )
    if path.is_dir():
        return path
    if not path.is_file():
        raise GateError(f"{purpose}: {name} is a pipe or a device. Save its content to a file.")
    try:
        with path.open("rb") as file:
            head = file.read(64)
    except OSError as error:
        raise GateError(f"{purpose}: cannot read {name}: {error.strerror}.") from error
    if not head:
        raise GateError(f"{purpose}: {name} is empty. Check the step that writes it.")
    if head.startswith(LFS_POINTER):
        raise GateError(
            f"{purpose}: {name} is a Git LFS pointer, not the file itself. Run `git lfs pull`, or "
            "check out with `lfs: true`."
        )
    if head.startswith((b"outs:\n", b"outs:\r\n")):
        raise GateError(
            f"{purpose}: {name} is a DVC pointer outside a repository. Run `dvc pull`, and name "
            "the file that it fetches."
        )
    return path


def _locate(name: str, purpose: str) -> Path:
    """Return where a file is, after fetching it if it is kept elsewhere."""
    if is_remote(name):
        return fetch_address(name, purpose)
    if name.startswith(PREFIX):
        return fetch_revision(name, purpose)
    path = Path(name).expanduser()
    if not path.exists() or (path.suffix == POINTER_ENDING and path.is_file()):
        inside = (find_in_repository(name) or "").removesuffix(POINTER_ENDING)
        if inside and is_in_dvc(inside, None):
            return fetch_from_dvc(inside, None, name, purpose)
    return path


def to_utf8(name: str, content: bytes) -> bytes:
    from charset_normalizer import from_bytes

    # Tables look like noise to the detector, so a high threshold turns off its mess check.
    match = from_bytes(
        content, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False
    ).best()
    if match is None or b"\0" in (text := match.output())[:4096]:
        raise GateError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, or give it "
            "the ending of its real format, such as .parquet, .xlsx or .csv.gz."
        )
    return text


def measure_path(path: Path) -> int:
    """Return the size in bytes of a file, or of a folder's files."""
    return sum(part.stat().st_size for part in (_list_files(path) if path.is_dir() else [path]))


def _list_files(folder: Path) -> list[Path]:
    return [
        part for part in folder.rglob("*") if part.is_file() and "__pycache__" not in part.parts
    ]


def hash_path(path: Path) -> str:
    """Return the SHA-256 of a file, or of the names and hashes of a folder's files."""
    if path.is_dir():
        parts = sorted((part.relative_to(path).as_posix(), part) for part in _list_files(path))
        listing = "".join(f"{hash_path(part)}  {name}\n" for name, part in parts)
        return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
