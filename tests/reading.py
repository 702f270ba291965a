"""Reads the reports back, as a person or a program would."""

import re
from xml.etree import ElementTree

import pypdfium2
import tinyhtml5

UNSEEN = ("style", "script")


def pdf_pages(path):
    return [
        " ".join(page.get_textpage().get_text_range().replace("\ufffe", "-").split())
        for page in pypdfium2.PdfDocument(path)
    ]


def parse(path):
    tree = tinyhtml5.parse(path.read_text(encoding="utf-8"), namespace_html_elements=False)
    for element in tree.iter():
        if element.tag in UNSEEN or element.tag is ElementTree.Comment:
            element.text = ""
    return tree


def text_of(element):
    return " ".join("".join(element.itertext()).split())


def html_text(path):
    return " ".join(" ".join(parse(path).itertext()).split())


def reading_grade(sentences):
    """Flesch-Kincaid, counting a syllable for each group of vowels but a silent final e."""
    words = re.findall(r"[a-z]+(?:'[a-z]+)?", " ".join(sentences).lower())
    syllables = sum(
        max(len(re.findall("[aeiouy]+", re.sub("(?<=[^l])e$", "", word))), 1) for word in words
    )
    return 0.39 * len(words) / len(sentences) + 11.8 * syllables / len(words) - 15.59
