import runpy

from kit import ROOT


def test_generated_files_are_current():
    for path, text in runpy.run_path(ROOT / "docs/generate.py")["generated"]().items():
        assert path.read_text("utf-8") == text, f"run `make generate` to refresh {path.name}"
