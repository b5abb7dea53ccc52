"""The manual's `sh` and `python` examples run, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import verifybound
from verifybound.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("proofs/**/*.md"))]
OPTIONAL = {
    "plot": "matplotlib",
    "opacus": "opacus",
    "dp_accounting": "dp_accounting",
    "torch": "torch",
}


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def fences(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def need_extras_of(example):
    for word, module in OPTIONAL.items():
        if re.search(rf"\b{word}\b", example):
            pytest.importorskip(module)


def run_line(cli, line):
    need_extras_of(line)
    program, *words = shlex.split(line, comments=True)
    expected = re.search(r"# exit (\d)$", line)
    outcome = cli(*words)
    assert program == "verifybound"
    assert outcome.status == (int(expected[1]) if expected else 0), (line, outcome.err)
    too_wide = [text for text in outcome.out.splitlines() if len(text) > 80]
    assert "--json" in words or all(text.startswith("verifybound ") for text in too_wide), line


@pytest.fixture
def clone(tmp_path, monkeypatch):
    for folder in ("examples", "proofs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "step.claim.toml").write_text(fences(PAGES[0], "toml")[0], "utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if fences(page, "sh")], ids=page_name)
def test_commands_give_the_stated_status_within_80_columns(page, clone, cli):
    for line in "".join(fences(page, "sh")).replace("\\\n", " ").splitlines():
        run_line(cli, line)


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=f"{page_name(page)}-{number}")
        for page in PAGES
        for number, code in enumerate(fences(page, "python"), 1)
    ],
)
def test_python_examples_run(code, clone):
    need_extras_of(code)
    script = clone / "example.py"
    script.write_text(code, "utf-8")
    if "__main__" in code:
        subprocess.run([sys.executable, script], check=True)
        return
    for name, value in runpy.run_path(str(script)).items():
        if name.startswith("test_"):
            value()


def test_the_claim_file_in_the_manual_is_true(clone):
    (clone / "ours.toml").write_text(fences(ROOT / "docs/claims.md", "toml")[0], "utf-8")
    assert verifybound.check("ours.toml", {"lam": 4, "n": 1000, "b": 10, "sigma": 2})


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for target in re.findall(r"\]\(([^)\s]+)\)", prose):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), target


def test_the_manual_names_every_page_command_and_public_function():
    readme, commands, python = (
        (ROOT / name).read_text("utf-8")
        for name in ("README.md", "docs/commands.md", "docs/python.md")
    )
    functions = [name for name in verifybound.__all__ if name.islower() and name != "testing"]
    assert [page for page in ROOT.glob("docs/*.md") if page_name(page) not in readme] == []
    assert [name for name in COMMANDS if f"`{name}`" not in commands] == []
    assert [name for name in functions if f"`{name}" not in python] == []
