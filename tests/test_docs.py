"""The docs' examples run, and print what the docs say. Their links and their table of settings are whole."""

import os
import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from difftag.config.schema import flatten
from difftag.config.settings import Recipe

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def shell(script):
    done = subprocess.run(
        ["bash", "-ec", f'difftag() {{ "$PYTHON" -m difftag "$@" --threads 1; }}\n{script}'],
        env=os.environ | {"PYTHON": sys.executable, "LC_ALL": "C"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs bash and GNU's tools")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, {})
            assert capsys.readouterr().out.strip(), code
        elif language == "console":
            command, _, shown = code.removeprefix("$ ").partition("\n")
            assert shell(command).split() == shown.split()
        else:
            shell(code)


def test_every_link_leads_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8"))]
    assert len(links) > 30
    for page, link in links:
        name, _, anchor = link.partition("#")
        text = (page.parent / name if name else page).read_text("utf-8")
        headings = [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)
        ]
        assert not anchor or anchor in headings, f"{page.name}: {link}"


def test_every_setting_is_documented():
    text = (ROOT / "docs/recipes.md").read_text("utf-8")
    keys = [
        key.removesuffix(f".{key.rpartition('.')[2]}") if ".hashes." in key else key
        for key in flatten(asdict(Recipe()), "")
    ]
    assert [key for key in keys if not re.search(rf"[`.\n]{key.rpartition('.')[2]}[`.:]", text)] == []
