"""The full report as PDF. Typst gets the page as data, so no text in it is read as markup."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import typst

from steadygate.core.report import MARKER, Report
from steadygate.page.escape import one_line
from steadygate.render.document import compose

LAYOUT = Path(__file__).with_name("page.typ")


def render_pdf(report: Report) -> bytes:
    page = json.dumps(_make_visible(asdict(compose(report))))
    content = typst.compile(LAYOUT.read_bytes(), sys_inputs={"page": page})
    # Mark the file as Steadygate's. A comment placed here changes none of the PDF's byte offsets.
    body, keyword, rest = bytes(content).rpartition(b"startxref")
    return body + f"%{MARKER}\n".encode() + keyword + rest


def _make_visible(part: Any) -> Any:
    if isinstance(part, dict):
        return {key: _make_visible(value) for key, value in part.items()}
    if isinstance(part, tuple):
        return [_make_visible(item) for item in part]
    return one_line(part) if isinstance(part, str) else part
