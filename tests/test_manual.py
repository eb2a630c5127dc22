"""The manual's links lead somewhere, and its command lines are ones that gazejax takes."""

import re
import shlex
from pathlib import Path

import pytest

from gazejax.cli import commands

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The headings' addresses, as GitHub spells them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Yields the file and the anchor of each link that stays inside the project."""
    for address in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = address.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def command_lines(page):
    """Yields the arguments of each `gazejax` command in a page's shell blocks."""
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        for line in re.split(r"[\n|]", block.replace("\\\n", "")) if language == "sh" else ():
            words = shlex.split(line, comments=True)
            if words[:1] == ["gazejax"]:
                yield words[1:]


@each_page
def test_links_lead_to_a_file_and_to_a_heading_in_it(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_every_page_and_picture_is_linked_from_another_page():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert not {file.resolve() for file in (ROOT / "docs").rglob("[!.]*.*")} - linked


def test_the_command_lines_parse_and_show_every_command(command, monkeypatch):
    for module in commands._COMMANDS:
        monkeypatch.setattr(module, "run", lambda flags: 0)
    lines = [words for page in PAGES for words in command_lines(page)]
    for words in lines:
        assert command(*words) == (0, "", [])
    names = {module.__name__.rpartition(".")[2] for module in commands._COMMANDS}
    assert {words[0] for words in lines} == names


@each_page
def test_the_experiments_that_are_named_exist(page):
    names = re.findall(r"\bexperiments((?:\.[a-z]\w+)+)", page.read_text(encoding="utf-8"))
    places = [ROOT.joinpath("experiments", *name.split(".")) for name in names if name != ".md"]
    assert [at for at in places if not (at.is_dir() or at.with_suffix(".py").exists())] == []
