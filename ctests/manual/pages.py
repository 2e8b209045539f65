#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""The manual is short, its links hold, and a test follows each of its blocks of commands."""
import re
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
PAGES = {str(path.relative_to(TOP)): path.read_text() for path in [TOP / "README.md", *TOP.glob("doc/*.md")]}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)

# These start the tests, so no test can follow them. .ci/run does.
ENTRANCES = {("README.md", "pmuscope"), ("doc/testing.md", "Testing")}


def headings(text):
    return re.findall(r"^#+ (.*)", BLOCK.sub("", text), re.M)


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def is_script(path):
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(7) == b"#!/bin/"


class Manual(unittest.TestCase):
    maxDiff = None

    def test_it_is_short(self):
        self.assertLessEqual(sum(len(text.split()) for text in PAGES.values()), 16000)

    def test_links_hold(self):
        for page, text in PAGES.items():
            for file, place in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", text):
                target = (TOP / page).parent / file if file else TOP / page
                with self.subTest(page=page, link=f"{file}#{place}"):
                    self.assertTrue(target.exists())
                    if place:
                        self.assertIn(place, map(anchor, headings(target.read_text())))

    def test_the_readme_leads_to_every_page(self):
        self.assertEqual([page for page in PAGES if f"({page})" not in PAGES["README.md"]], ["README.md"])

    def test_every_block_says_whether_it_has_commands(self):
        for page, text in PAGES.items():
            with self.subTest(page):
                self.assertLessEqual({kind for kind, _ in BLOCK.findall(text)}, {"sh", "text", "c"})
                self.assertNotRegex(BLOCK.sub("", text), r"\n\n {4}")

    def test_each_block_of_commands_is_followed(self):
        scripts = "".join(path.read_text() for path in TOP.glob("ctests/*/*") if is_script(path))
        followed = set(re.findall(r"\bfollow (\S+\.md) '([^']+)'", scripts))
        blocks = {
            (page, headings(text[: block.start()])[-1])
            for page, text in PAGES.items()
            for block in BLOCK.finditer(text)
            if block[1] == "sh"
        }
        self.assertEqual(blocks, followed | ENTRANCES)


unittest.main()
