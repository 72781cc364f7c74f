"""Every link in the manual, and every page that the code names, leads to a file and a heading that exist."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [*ROOT.glob("*.md"), *DOCS, ROOT / "tests" / "cases" / "README.md"]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub makes them: `## A buffer's entries` is #a-buffers-entries."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def leads_somewhere(link, source, folder):
    name, _, anchor = link.partition("#")
    target = folder / name if name else source
    return target.exists() and (not anchor or anchor in anchors(target))


class LinksTest(unittest.TestCase):
    def assert_none_broken(self, found):
        self.assertTrue(found)
        self.assertEqual(
            [f"{source}: {link}" for link, source, at in found if not leads_somewhere(link, source, at)], []
        )

    def test_links_between_pages(self):
        self.assert_none_broken([(link, page, page.parent) for page in PAGES for link in links(page)])

    def test_pages_that_the_code_names(self):
        patterns = ("src/**/*.[ch]", "include/**/*.h", "examples/**/*.*", "tests/*.py", "tools/*")
        sources = [path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file()]
        named = re.compile(r"docs/\w+\.md(?:#[\w-]+)?")
        self.assert_none_broken([(link, path, ROOT) for path in sources for link in named.findall(path.read_text())])

    def test_files_that_the_pages_name(self):
        named = re.compile(r"`((?:src|tests|tools|bench|examples|include)/[a-z_/.]+)`")
        pages = [page for page in DOCS if page.stem not in ("tutorial", "install", "inputs")]  # which name users' files
        self.assert_none_broken([(path, page, ROOT) for page in pages for path in named.findall(prose(page))])

    def test_the_architecture_maps_every_folder(self):
        folders = {str(path.parent.relative_to(ROOT / "src")) for path in ROOT.glob("src/**/*.[ch]")}
        mapped = re.findall(r"`([\w/]+)`", prose(ROOT / "docs" / "architecture.md"))
        self.assertEqual(folders - set(mapped), set())

    def test_the_readme_lists_every_page(self):
        listed = {ROOT / link for link in links(ROOT / "README.md")}
        self.assertEqual([page.name for page in DOCS if page not in listed], [])
