"""Reads a model file's format and what it needs from its bytes, without running it."""

import bz2
import gzip
import lzma
import mmap
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from steadygate.system.errors import GateError

CHUNK = 1 << 22
OVERLAP = 1024
HEAD_BYTES = 4096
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
# How a file spells the names of modules and classes: pickle from protocol 4 on, and before it.
_WORDS = {
    "pickle": (
        re.compile(rb"\x8c.([A-Za-z_][\w.]*)\x94", re.DOTALL),
        re.compile(rb"c([A-Za-z_][\w.]{0,200}\n\w+)\n"),
    ),
    "skops": (re.compile(rb'"__module__": "([\w.]+)"'),),
}
# The protobuf entry of a tensor that is stored in another file: its key, then its value.
_ONNX_LOCATION = re.compile(rb"\x0a\x08location\x12([\x80-\xff]?[\x01-\x7f])")
# Module name -> its package. Only these are installed without the user listing them.
PACKAGES = {
    "sklearn": "scikit-learn",
    "xgboost": "xgboost",
    "lightgbm": "lightgbm",
    "catboost": "catboost",
    "statsmodels": "statsmodels",
    "imblearn": "imbalanced-learn",
    "category_encoders": "category-encoders",
    "feature_engine": "feature-engine",
    "cloudpickle": "cloudpickle",
    "pyarrow": "pyarrow",
}
# Before pandas 3, a pickle names each of these classes by an inner module.
_PANDAS_2_HOMES = {
    "DataFrame": "pandas.core.frame",
    "Series": "pandas.core.series",
    "StringDtype": "pandas.core.arrays.string_",
    "CategoricalDtype": "pandas.core.dtypes.dtypes",
}
_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"]\0\0": lzma.open,
}
_ZLIB = (b"x\x01", b"x^", b"x\x9c", b"x\xda")
# The packages that load each data-only (non-pickle) format.
_FORMAT_PACKAGES = {
    "skops": {"skops"},
    "onnx": {"onnx", "onnxruntime"},
    "xgboost": {"xgboost"},
    "lightgbm": {"lightgbm"},
    "catboost": {"catboost"},
}
_USE_A_FACTORY = "Load it in a factory (python:module:function)."


@dataclass(frozen=True)
class Artifact:
    """A model to load: the `packages` that it uses, and the `versions` that it must run under.

    `bounds` are further requirements, such as `xgboost<3.1`, and `python` is the version of Python
    that saved it. `words` are the names that the file mentions, modules among them; None if it
    could import anything. `side_files` lie beside it and hold part of it, and `folders` hold its
    own code. `signature` gives the types of the features that its wrapping records, by name;
    it can go without the `optional` ones.
    """

    format: str
    path: str
    packages: frozenset[str] = frozenset()
    versions: dict[str, str] = field(default_factory=dict)
    bounds: tuple[str, ...] = ()
    python: str | None = None
    words: frozenset[str] | None = None
    side_files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    signature: Mapping[str, str] = field(default_factory=dict)
    optional: frozenset[str] = frozenset()

    @property
    def runs_code(self) -> bool:
        return self.format not in _FORMAT_PACKAGES or bool(self.folders)

    @property
    def holds_code(self) -> bool:
        """Whether the model ships its own code, as opposed to only importing modules."""
        return self.words is None or bool(self.folders) or _mentions(self.words, "cloudpickle")


def inspect_file(path: Path, label: str) -> Artifact:
    kind = _detect_format(path, label)
    packages = frozenset(_FORMAT_PACKAGES.get(kind, ()))
    artifact = Artifact(kind, str(path.absolute()), packages, words=frozenset())
    if kind == "onnx":
        return replace(artifact, side_files=_list_external_data(path, label))
    if kind == "xgboost" and _is_old_xgboost(_read_head(path)):
        return replace(artifact, bounds=("xgboost<3.1",))  # That release dropped the format.
    try:
        return _scan(artifact) if kind in {"pickle", "skops", "xgboost"} else artifact
    except (EOFError, OSError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise GateError(f"{label} is truncated or damaged. Copy or save it again.") from error


def holds_records(path: Path) -> bool:
    """Whether a JSON file is a list of records, or has one on each line."""
    head = _read_head(path).removeprefix(b"\xef\xbb\xbf")
    return bool(re.match(rb"\s*(\[\s*\{|\{[^\n]*\}\s*\n\s*\{)", head))


def _scan(artifact: Artifact) -> Artifact:
    kind, spelt, versions = artifact.format, set(), {}
    sklearn = _SKOPS_SKLEARN if kind == "skops" else _PICKLED_SKLEARN
    has_xgboost = kind == "xgboost"
    for chunk in _read_overlapping(Path(artifact.path), kind):
        for pattern in _WORDS.get(kind, ()):
            spelt.update(pattern.findall(chunk))
        if "scikit-learn" not in versions and (found := sklearn.search(chunk)):
            versions["scikit-learn"] = found[1].decode()
        has_xgboost = has_xgboost or b"xgboost." in chunk
        if has_xgboost and (found := _XGBOOST.search(chunk)):
            parts = map(ord, found.groups()[:3]) if found[1] else map(int, found.groups()[3:])
            versions["xgboost"] = ".".join(map(str, parts))
    words = frozenset(b"\n".join(spelt).decode().split())
    packages = {name for module, name in PACKAGES.items() if _mentions(words, module)}
    if words & {"xgboost.sklearn", "lightgbm.sklearn"}:
        packages.add("scikit-learn")
    pandas_3 = "pandas" in words and any(
        name in words and home not in words for name, home in _PANDAS_2_HOMES.items()
    )
    return replace(
        artifact,
        packages=artifact.packages | packages,
        versions=versions,
        bounds=("pandas>=3",) if pandas_3 else (),
        words=words,
    )


def _mentions(words: Collection[str], module: str) -> bool:
    prefix = f"{module}."
    return any(word.startswith(prefix) for word in words)


def _read_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _detect_format(path: Path, label: str) -> str:
    head = _read_head(path)
    if head.startswith(b"PK"):
        return _detect_archive(path, label)
    if head.startswith(b"CBM1"):
        return "catboost"
    if re.match(rb"(\xef\xbb\xbf)?tree\r?\nversion=", head):
        return "lightgbm"
    if re.match(rb'\{(L\0{7}|\s*"(learner|version|Config|Model)"\s*:\s*[\[{])', head):
        return "xgboost"
    if re.match(rb'(\xef\xbb\xbf)?\s*[\[{]\s*["\[{\d]', head):
        raise GateError(
            f"{label} is JSON, but neither an XGBoost model nor records of predictions. "
            f"{_USE_A_FACTORY}"
        )
    if path.suffix.lower() == ".onnx":
        return "onnx"
    if _is_old_xgboost(head):
        return "xgboost"
    pickled = (b"\x80", b"ccopy_reg\n", b"\x04\x22\x4d\x18", *_COMPRESSED, *_ZLIB)
    if head.startswith(pickled):
        return "pickle"
    raise GateError(
        f"{label} is not a model file that Steadygate knows: a pickle, joblib, skops, ONNX, "
        "XGBoost, LightGBM or CatBoost file, or an MLflow folder. Load anything else in a factory "
        "(python:module:function), and end a table of predictions in .csv or .parquet."
    )


def _is_old_xgboost(head: bytes) -> bool:
    """Whether it is XGBoost's legacy binary format: a 136-byte header, objective and booster."""
    pattern = rb"(binf)?.{136}.\0{7}[\w:-]+.\0{7}(gbtree|gblinear|dart)"
    return bool(re.match(pattern, head, re.DOTALL))


def _detect_archive(path: Path, label: str) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            names = {PurePosixPath(name).name for name in archive.namelist()}
    except zipfile.BadZipFile as error:
        raise GateError(f"{label} is a truncated zip archive. Copy or save it again.") from error
    if "schema.json" in names:
        return "skops"
    kinds = {"data.pkl": "a PyTorch file", "model.weights.h5": "a Keras file"}
    if kind := next((kind for name, kind in kinds.items() if name in names), None):
        raise GateError(f"{label} is {kind}. {_USE_A_FACTORY}")
    raise GateError(f"{label} is a zip archive, and no skops file. Unpack it, and name the model.")


def _list_external_data(path: Path, label: str) -> tuple[str, ...]:
    names = set()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for found in _ONNX_LOCATION.finditer(content):
            length = sum((byte & 127) << 7 * place for place, byte in enumerate(found[1]))
            names.add(content[found.end() : found.end() + length].decode(errors="replace"))
    if any(name.startswith("/") or ".." in PurePosixPath(name).parts for name in names):
        raise GateError(f"{label} keeps weights outside its own folder. Save them beside it.")
    return tuple(sorted(names))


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
