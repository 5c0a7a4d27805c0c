"""The headline figures for later CI steps, as step outputs, dotenv and OpenMetrics."""

from steadygate.core.report import Report, Verdict
from steadygate.page.escape import one_line

# Output: its description, its measure and the measure's field.
FIGURES = {
    "candidate-score": ("The candidate's primary metric.", "candidate.primary", "value"),
    "baseline-score": ("The baseline's primary metric.", "baseline.primary", "value"),
    "gain": ("The gain in the primary metric.", "gain.primary", "value"),
    "gain-low": ("The lower end of the gain's interval.", "gain.primary", "low"),
    "gain-high": ("The upper end of the gain's interval.", "gain.primary", "high"),
    "match-rate": ("The share of unchanged decisions.", "consistency.match_rate", "value"),
    "kappa": ("Kappa between the two models.", "consistency.kappa", "value"),
    "spearman": ("The rank correlation of their scores.", "consistency.spearman", "value"),
    "mad": ("The mean absolute difference of their scores.", "consistency.mad", "value"),
}


def list_headline(report: Report) -> dict[str, str]:
    """Return the verdict and the figures. One that the run does not have is empty."""
    found = {
        output: getattr(report.measures.get(name), key, None)
        for output, (_, name, key) in FIGURES.items()
    }
    figures = {output: "" if value is None else f"{value:.6g}" for output, value in found.items()}
    return {
        "verdict": report.verdict.value,
        "metric": one_line(report.primary or ""),
        "waived": str(len(report.waived)),
        **figures,
    }


def render_dotenv(report: Report) -> str:
    pairs = [
        (name.upper().replace("-", "_"), value) for name, value in list_headline(report).items()
    ]
    return "".join(f"STEADYGATE_{name}={value}\n" for name, value in pairs if value)


def render_metrics(report: Report) -> str:
    """Return OpenMetrics text. The label keeps several gates in one pipeline apart."""
    name = one_line(report.name or "").replace("\\", "\\\\").replace('"', '\\"')
    figures = {
        key: value
        for key, value in list_headline(report).items()
        if key in {*FIGURES, "waived"} and value
    }
    figures = {"passed": str(int(report.verdict in {Verdict.PASS, Verdict.WARN}))} | figures
    lines = [
        f'steadygate_{key.replace("-", "_")}{{gate="{name}"}} {value}\n'
        for key, value in figures.items()
    ]
    return "".join(lines) + "# EOF\n"
