import re

from generate import generated
from kit import ROOT
from steadygate.cli import cli

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def test_generated_files_are_current():
    for path, text in generated().items():
        assert path.read_text("utf-8") == text, f"run `make generate` to refresh {path.name}"


def test_every_link_leads_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else [""]
            assert anchor in [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
            ]


def test_every_documented_command_takes_the_options_shown():
    for page in PAGES:
        for name, rest in re.findall(
            r"(?m)^steadygate (\w+)((?:.*\\\n)*.*)", page.read_text("utf-8")
        ):
            known = {
                flag
                for part in cli.commands[name].params
                for flag in part.opts + part.secondary_opts
            }
            assert set(re.findall(r"(?<!\S)--[a-z-]+", rest)) <= known, (page.name, name)
