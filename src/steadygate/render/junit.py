"""The rules as JUnit XML: one case for each, failed if it blocks."""

from xml.etree.ElementTree import Element, SubElement, tostring

from steadygate.core.report import MARKER, Outcome, Report
from steadygate.page.escape import one_line
from steadygate.render.findings import group_by_rule

MOST_LINES = 50
_TAGS = {
    Outcome.BLOCK: "failure",
    Outcome.SKIPPED: "skipped",
    Outcome.WARN: "system-out",
    Outcome.WAIVED: "system-out",
    Outcome.PASS: "system-out",
}


def render_junit(report: Report) -> str:
    # GitLab drops cases whose names repeat, so each gate has a class name of its own.
    gate = one_line(f"steadygate {report.name or ''}".strip())
    suite = Element("testsuite", name=gate)

    def add_case(name: str, tag: str, lines: list[str]) -> Element:
        case = SubElement(suite, "testcase", classname=gate, name=one_line(name))
        detail = SubElement(
            case, tag, {} if tag == "system-out" else {"message": one_line(lines[0])}
        )
        # GitLab shows an element's text and not its message.
        detail.text = "\n".join(map(one_line, lines[:MOST_LINES]))
        return case

    if report.error:
        add_case("the gate ran", "error", report.error.message.splitlines() or [""])
    for name, results in group_by_rule(report).items():
        lines = [f"{result.outcome.upper()}: {result.sentence}" for result in results]
        case = add_case(name, _TAGS[results[0].outcome], lines)
        if results[0].file:
            case.set("file", one_line(results[0].file))
    counts = {
        "tests": "testcase",
        "failures": "*/failure",
        "errors": "*/error",
        "skipped": "*/skipped",
    }
    suite.attrib |= {key: str(len(suite.findall(path))) for key, path in counts.items()}
    root = Element("testsuites")
    root.append(suite)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{MARKER}\n{tostring(root, "unicode")}\n'
