"""Links lead somewhere, and every page can be found."""

import re

import pytest
from pages import PAGES, ROOT, read_prose


def list_links(page):
    text = re.sub("`[^`\n]*`", "code", read_prose(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]


def list_anchors(page):
    headings = re.findall("^#+ (.*)", read_prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_paths_lead_somewhere(page):
    broken = []
    for link in list_links(page):
        path, _, anchor = link.partition("#")
        file = page.parent / path if path else page
        if not file.exists() or (anchor and anchor not in list_anchors(file)):
            broken.append(link)
    folders = "benchmarks|cmake|docs|examples|include/graft|lib/[A-Z]|python|runtime|scripts|test"
    paths = re.findall(rf"`((?:{folders})\w*/[\w./-]*)[` ]", read_prose(page))
    broken += [path for path in paths if not (ROOT / path).exists()]
    assert not broken


def test_the_readme_lists_every_page():
    listed = {ROOT / link.partition("#")[0] for link in list_links(ROOT / "README.md")}
    assert not set(PAGES[1:]) - listed
