"""GitHub Actions: the step summary, the step's outputs and its annotations."""

import os
from collections.abc import Iterator
from pathlib import Path

from steadygate.core.report import Report
from steadygate.page.escape import for_log, one_line
from steadygate.render.findings import list_findings
from steadygate.render.headline import list_headline
from steadygate.render.markdown import render_markdown

# GitHub's limits: it drops a larger summary, and shows only this many annotations per level.
MOST_SUMMARY_BYTES = 1 << 20
MOST_ANNOTATIONS = 10
MOST_MESSAGE = 4000
_LEVELS = {"BLOCK": "error", "WARN": "warning", "WAIVED": "notice"}


def write_step_files(report: Report, path: Path | None) -> None:
    """Append the outputs and the summary. `path` is that of report.json."""
    outputs = list_headline(report) | {"report": one_line(path.as_posix()) if path else ""}
    if name := os.environ.get("GITHUB_OUTPUT"):
        _append(Path(name), "".join(f"{key}={value}\n" for key, value in outputs.items()))
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        used = Path(name).stat().st_size if Path(name).exists() else 0
        _append(
            Path(name), "\n" * bool(used) + render_markdown(report, MOST_SUMMARY_BYTES - used - 1)
        )


def list_annotations(report: Report) -> Iterator[str]:
    if report.error:
        for spot in report.error.spots[:MOST_ANNOTATIONS]:
            yield annotate("error", spot.text, "policy", spot.file, spot.line)
        if not report.error.spots:
            yield annotate("error", report.error.message, "the gate could not run")
        return
    findings = list_findings(report)
    for label, level in _LEVELS.items():
        for found in [found for found in findings if found.label == label][:MOST_ANNOTATIONS]:
            message = f"{label}: {found.text} {found.advice or ''}".strip()
            yield annotate(level, message, found.rule, found.file, found.line)


def annotate(
    level: str, message: str, title: str, file: str | None = None, line: int | None = None
) -> str:
    properties = {"title": f"Steadygate: {title}"}
    if file and line and (inside := _in_workspace(file)):
        properties = {"file": inside, "line": str(line)} | properties
    listed = ",".join(
        f"{key}={_escape(value).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{level} {listed}::" + "%0A".join(map(_escape, message[:MOST_MESSAGE].splitlines()))


def _escape(text: str) -> str:
    return for_log(text).replace("%", "%25")


def _in_workspace(file: str) -> str | None:
    """Return a policy's path from the repository's root, which is how annotations name files."""
    workspace, path = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve(), Path(file).resolve()
    return (
        path.relative_to(workspace).as_posix()
        if path.is_file() and path.is_relative_to(workspace)
        else None
    )


def _append(path: Path, text: str) -> None:
    with path.open("ab") as file:
        file.write(text.encode())
