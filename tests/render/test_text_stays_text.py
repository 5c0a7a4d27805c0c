import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kit import scores
from steadygate.page.escape import for_log, for_markdown

HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "a|b **bold** _it_ `code` ~~no~~",
    "[x](https://example.org) @team #12",
    "x\n/close\r\n::error::boom",
    "##[error]boom \x1b[31m",
    "</details> &amp; $x$",
]
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@given(st.text("ab1 _*`[]()<>&;#@!|~\\$:/.", min_size=1))
@settings(max_examples=500)
def test_markdown_reads_back_as_the_same_plain_text(text):
    (inline,) = PARSER.parseInline(f"({for_markdown(text)})")
    assert {token.type for token in inline.children} == {"text"}
    assert "".join(token.content for token in inline.children).replace("\u200b", "") == f"({text})"


@given(st.text(":#[vso\n\r\x1b "))
def test_a_log_line_holds_no_command(text):
    assert not re.search(r"::|##\[|##vso\[|[\n\r\x1b]", for_log(text))


@pytest.mark.parametrize("label", HOSTILE)
def test_hostile_labels_in_every_report(gate, label):
    frame = scores(2000, drop=1)
    frame.assign(y=np.where(frame.y, label, "plain"), region=frame.region + label).to_csv(
        "val.csv", index=False
    )
    run = gate("--slice region --positive", label)
    assert run.code == 1
    assert not re.search(r"::|##\[|\x1b|^\s*/", run.out, re.MULTILINE)
    assert not re.search(r"@\w|#\d|https://|^\s*/", run.markdown, re.MULTILINE)
    page = PARSER.render(run.markdown)
    allowed = "h2 h3 p ul li strong sub table thead tbody tr th td details summary pre code"
    assert set(re.findall(r"</?(\w+)", page)) <= set(allowed.split())
    assert page.count("<code") == 1  # The waiver's.
    html = Path("steadygate-report/report.html").read_text("utf-8")
    assert label not in html or not re.search("[<>&\n]", label)
    assert page.count("<details>") == page.count("</details>")
    assert f"class={label}" in [part["name"] for part in run.report["classes"]]


def test_quoted_cells_stay_out_of_the_markdown(gate):
    scores().assign(y=["Ada Lovelace", "Alan Turing"] * 500).to_csv("val.csv", index=False)
    run = gate()
    assert "Ada Lovelace" in run.err
    assert "Ada" not in run.markdown
