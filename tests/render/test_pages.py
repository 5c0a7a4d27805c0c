import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from pypdf import PdfReader
from sklearn.metrics import roc_auc_score

from gallery import make_reports
from kit import check, scores
from steadygate.core.formats import FORMATS
from steadygate.render.document import compose

FOLDER = Path("steadygate-report")


@pytest.fixture(scope="module")
def reports():
    return make_reports()


def test_every_plot_of_every_report_is_well_formed_and_explained(reports):
    for report in reports.values():
        for figure in (
            figure for section in compose(report).sections for figure in section.figures
        ):
            assert len(ElementTree.fromstring(figure.svg)) > 3
            assert figure.sentence.endswith(".")
            assert not re.search(r"\b(nan|None)\b", figure.svg + figure.sentence)


def test_a_full_report_has_every_plot(reports):
    sections = {section.title: section for section in compose(reports["refits"]).sections}
    assert (len(sections["Random error"].figures), len(sections["Consistency"].figures)) == (10, 5)


@pytest.mark.parametrize("rows", [500, 100_000])
def test_the_curves_agree_with_the_measures(rows):
    data = scores(rows, prevalence=0.1)
    report = check(data)
    roc, match = (report.plots.curves[name] for name in ("candidate.roc", "match_rate"))
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(roc_auc_score(data.y, data.new), abs=0.005)
    assert match.y[match.x.index(0.5)] == pytest.approx(
        report.measures["consistency.match_rate"].value, abs=0.003
    )


def test_the_page_stays_small_and_offline():
    report = check(
        scores(40_000, drop=0.5).assign(
            shop=[f"{'long name ' * 9}{row % 400}" for row in range(40_000)]
        ),
        slice="shop",
    )
    page = FORMATS["html"].render(report)
    assert len(page) < 300_000
    assert not re.search(rb"<script|src=|href=|url\(", page)
    assert report._repr_html_().startswith("<iframe sandbox")


def test_render_makes_the_same_files_from_the_json_alone(gate, cli):
    scores(2000, drop=1).to_csv("val.csv", index=False)
    gate("--slice region")
    assert (
        cli(
            "render steadygate-report/report.json --format md,html,junit,card,json --out again"
        ).code
        == 0
    )
    for path in Path("again").glob("[!.]*"):
        assert path.read_bytes() == (FOLDER / path.name).read_bytes()
    assert "only `check` writes it" in cli("render steadygate-report --format changes").err


def test_the_pdf_has_the_same_content_and_text_stays_text(gate):
    frame = scores(2000, drop=1)
    frame.assign(region=frame.region + ' #panic("x") *b*').to_csv("val.csv", index=False)
    assert gate("--slice region --format pdf").code == 1
    text = " ".join(
        page.extract_text() for page in PdfReader(FOLDER / "report.pdf", strict=True).pages
    )
    for words in ("BLOCK", "Random error", "Consistency", "ROC curve", '#panic("x") *b*'):
        assert words in text
    assert gate("--target absent --format pdf").code == 2
    assert "ERROR" in PdfReader(FOLDER / "report.pdf").pages[0].extract_text()
    gate()
    assert not (FOLDER / "report.pdf").exists()
