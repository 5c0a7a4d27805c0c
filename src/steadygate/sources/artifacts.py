"""Reads a model file's format and library versions from its bytes, without running it."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from steadygate.errors import GateError

CHUNK = 1 << 22
OVERLAP = 1024
VERSION = rb"\d{1,3}\.\d{1,3}(?:\.\d{1,3})?(?:(?:a|b|rc|\.post|\.dev)\d{1,3})?"
# After the key come a memo opcode, a string opcode with its length, and the version.
_PICKLED_SKLEARN = re.compile(
    rb"_sklearn_version.{0,40}?(?:\x8c.|X.\0\0\0|\nV)(" + VERSION + rb")(?![\d.])", re.DOTALL
)
_SKOPS_SKLEARN = re.compile(
    rb'_sklearn_version": \{[^}]{0,800}?"content": "\\"(' + VERSION + rb')\\""'
)
_XGBOOST = re.compile(
    rb"\x07version\[#L\0{7}\x03i(.)i(.)i(.)|\"version\":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)\s*\]",
    re.DOTALL,
)
# Module: the package that provides it. Only these are ever installed unasked.
PACKAGES = {
    "sklearn": "scikit-learn",
    "xgboost": "xgboost",
    "lightgbm": "lightgbm",
    "catboost": "catboost",
    "imblearn": "imbalanced-learn",
    "category_encoders": "category-encoders",
    "feature_engine": "feature-engine",
    "cloudpickle": "cloudpickle",
}
_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"]\0\0": lzma.open,
}
_ZLIB = (b"x\x01", b"x^", b"x\x9c", b"x\xda")
# The formats that are only data.
_FORMAT_PACKAGES = {
    "skops": {"skops"},
    "onnx": {"onnx", "onnxruntime"},
    "xgboost": {"xgboost"},
    "lightgbm": {"lightgbm"},
    "catboost": {"catboost"},
}


@dataclass(frozen=True)
class Artifact:
    """A model to load: the `packages` that it uses, and the `versions` that it must run under.

    `folders` hold its own code, and `features` are names that its wrapping records.
    """

    format: str
    path: str
    packages: frozenset[str] = frozenset()
    versions: dict[str, str] = field(default_factory=dict)
    folders: tuple[str, ...] = ()
    features: tuple[str, ...] = ()

    @property
    def runs_code(self) -> bool:
        return self.format not in _FORMAT_PACKAGES or bool(self.folders)


def inspect_file(path: Path, label: str) -> Artifact:
    kind = _detect_format(path, label)
    packages = set(_FORMAT_PACKAGES.get(kind, ()))
    versions: dict[str, str] = {}
    try:
        for chunk in (
            _read_overlapping(path, kind) if kind in {"pickle", "skops", "xgboost"} else ()
        ):
            if kind != "xgboost":
                packages |= {
                    name for module, name in PACKAGES.items() if f"{module}.".encode() in chunk
                }
                pattern = _SKOPS_SKLEARN if kind == "skops" else _PICKLED_SKLEARN
                if "scikit-learn" not in versions and (found := pattern.search(chunk)):
                    versions["scikit-learn"] = found[1].decode()
            if "xgboost" in packages and (found := _XGBOOST.search(chunk)):
                parts = map(ord, found.groups()[:3]) if found[1] else map(int, found.groups()[3:])
                versions["xgboost"] = ".".join(map(str, parts))
    except (EOFError, OSError, KeyError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise GateError(f"{label} is truncated or damaged. Copy or save it again.") from error
    return Artifact(kind, str(path.resolve()), frozenset(packages), versions)


def _detect_format(path: Path, label: str) -> str:
    with path.open("rb") as file:
        head = file.read(64)
    ending = path.suffix.lower()
    if head.startswith(b"PK") and ending not in {".pt", ".pth", ".keras"}:
        return "skops"
    if head.startswith(b"CBM1"):
        return "catboost"
    if re.match(rb"(\xef\xbb\xbf)?tree\r?\nversion=", head):
        return "lightgbm"
    if re.match(rb'\{(L\0{7}|\s*")', head) or head.startswith(b"binf"):
        return "xgboost"
    if ending == ".onnx":
        return "onnx"
    pickled = (b"\x80", b"ccopy_reg\n", b"\x04\x22\x4d\x18", *_COMPRESSED, *_ZLIB)
    if head.startswith(pickled):
        return "pickle"
    raise GateError(
        f"{label} is not a model file that Steadygate knows: a pickle, joblib, skops, ONNX, "
        "XGBoost, LightGBM or CatBoost file, or an MLflow folder. Load anything else in a factory "
        "(python:module:function), and end a table of predictions in .csv or .parquet."
    )


def _read_overlapping(path: Path, kind: str) -> Iterator[bytes]:
    tail = b""
    for chunk in _read_plain(path, kind):
        yield tail + chunk
        tail = (tail + chunk[-OVERLAP:])[-OVERLAP:]


def _read_plain(path: Path, kind: str) -> Iterator[bytes]:
    """Yield the content in chunks, decompressed."""
    if kind == "skops":
        with zipfile.ZipFile(path) as archive, archive.open("schema.json") as schema:
            yield from iter(partial(schema.read, CHUNK), b"")
        return
    with path.open("rb") as file:
        head = file.peek(8)
        if head.startswith(_ZLIB):
            inflater = zlib.decompressobj()
            while packed := inflater.unconsumed_tail or file.read(CHUNK):
                yield inflater.decompress(packed, CHUNK)
            yield inflater.flush()
            if not inflater.eof:
                raise EOFError
            return
        opener = next(
            (opener for magic, opener in _COMPRESSED.items() if head.startswith(magic)), None
        )
        yield from iter(partial((opener(file) if opener else file).read, CHUNK), b"")
