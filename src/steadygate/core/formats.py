"""The report formats, each with its file and the function that renders it."""

from dataclasses import dataclass
from pkgutil import resolve_name

from steadygate.core.report import GENERATOR, MARKER, Report


@dataclass(frozen=True)
class Format:
    """A report format. `mark` is text near either end that identifies a file the gate wrote.

    The renderer is imported on first use, since some need slow libraries.
    """

    file: str
    renderer: str
    mark: str = MARKER
    default: bool = True

    def render(self, report: Report) -> bytes | None:
        """Return the file's content, or None if this report has nothing for it."""
        content: str | bytes | None = resolve_name(f"steadygate.{self.renderer}")(report)
        return content.encode() if isinstance(content, str) else content


# report.json is last, so that it appears only once the others have.
FORMATS = {
    "md": Format("report.md", "render.markdown:render_markdown"),
    "junit": Format("junit.xml", "render.junit:render_junit"),
    "html": Format("report.html", "render.html:render_html"),
    "pdf": Format("report.pdf", "render.pdf:render_pdf", default=False),
    "changes": Format("changes.csv", "render.sheets:render_changes", '"row","change","baseline'),
    "splits": Format(
        "splits.csv", "render.sheets:render_splits", "seed,train_rows,test_rows,score,error"
    ),
    "card": Format("model-card-section.md", "render.card:render_card"),
    "dotenv": Format("report.env", "render.headline:render_dotenv", "STEADYGATE_VERDICT=", False),
    "metrics": Format("metrics.txt", "render.headline:render_metrics", "steadygate_passed{", False),
    "json": Format("report.json", "core.report:Report.to_json", f'"generator": "{GENERATOR}"'),
}
