"""Reading the words and figures of an HTML report, as a person would see them."""

import re
from html.parser import HTMLParser

import pytest

NUMBER = re.compile(r"(?<![\w.])-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?%?")


class Report(HTMLParser):
    """`sections` has the text under each heading, without the rules' own text and the glossaries."""

    def __init__(self, page):
        super().__init__()
        self.sections, self.bars, self.title, self.hidden_by = {"": ""}, {"": []}, "", None
        self.is_heading = False
        self.feed(page[page.index("<body>") :])
        self.sections = {title: " ".join(text.split()) for title, text in self.sections.items()}

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.is_heading = tag == "h2"
        if tag in ("dl", "pre") or attributes.get("class") == "condition" or "colspan" in attributes:
            self.hidden_by = tag
        if "style" in attributes:
            self.bars[self.title].append(float(NUMBER.search(attributes["style"])[0][:-1]) / 100)

    def handle_endtag(self, tag):
        self.is_heading = False
        if tag == self.hidden_by:
            self.hidden_by = None

    def handle_data(self, text):
        if self.is_heading:
            self.title, self.sections[text], self.bars[text] = text, "", []
        elif not self.hidden_by:
            self.sections[self.title] += f" {text}"

    def figures(self, title):
        """Each is equal to any number that rounds to it."""
        return [*map(_rounded, NUMBER.findall(self.sections[title].replace("–", " ")))]

    def numbers(self, title):
        return [each.expected for each in self.figures(title)]


def _rounded(text):
    scale = 0.01 if text.endswith("%") else 1
    digits, _, exponent = text.rstrip("%").replace(",", "").partition("e")
    scale *= 10 ** int(exponent or 0)
    return pytest.approx(float(digits) * scale, rel=0, abs=0.5001 * scale / 10 ** len(digits.partition(".")[2]))
