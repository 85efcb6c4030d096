"""The catalogue and the manual keep up with the code."""

import ast
import re
from string import Formatter

from qgis.core import QgsApplication

from envirogauge.algorithms.i18n import tr
from envirogauge.scripts import catalogue, reference
from envirogauge.tests.helpers import ROOT


def test_everything_is_translated_with_the_same_fields(chinese):
    def fields(text):
        parts = Formatter().parse(text.replace(":,", ":"))  # Chinese needs no thousands comma
        return {(name, spec) for _, name, spec, _ in parts if name and "|" not in spec}

    entries = {message.id: message.string for message in catalogue.read_catalogue() if message.id}
    assert set(catalogue.marked_strings()) ^ set(entries) == set(), "run scripts.catalogue"
    assert {text: tr(text) for text in entries} == entries, "run scripts.catalogue"
    assert [
        text for text, ours in entries.items() if not ours or fields(text) != fields(ours)
    ] == []


def test_words_agree_with_their_number():
    message = "{count:,} {count:row has|rows have} no indicator, and no class."
    assert [tr(message, count=count)[:15] for count in (0, 1, 1000)] == [
        "0 rows have no ",
        "1 row has no in",
        "1,000 rows have",
    ]


def test_no_message_bypasses_the_catalogue():
    bare = [
        f"{file.name}:{node.lineno}"
        for folder in ("algorithms", "desktop", "processing")
        for file in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Call)
        and node.args
        and (name := getattr(node.func, "id", getattr(node.func, "attr", "")))
        and (
            (name in ("InputError", "warn", "section") and isinstance(node.args[0], ast.Constant))
            or (name in ("InputError", "tr", "mark") and isinstance(node.args[0], ast.JoinedStr))
        )
    ]
    assert bare == []


def test_every_dialog_speaks_chinese(chinese):
    english = []
    for listed in QgsApplication.processingRegistry().providerById("envirogauge").algorithms():
        algorithm = listed.create()
        texts = [algorithm.displayName(), algorithm.group(), algorithm.shortHelpString()]
        for definition in algorithm.parameterDefinitions():
            texts += filter(None, [definition.description(), definition.help()])
        english += [text for text in texts if text.isascii() and not text.isupper()]
    assert english == []


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.reference(), (
        "run scripts.reference"
    )


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_every_picture_is_shown():
    broken, linked = [], set()
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]:
        links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
        for file, anchor in links:
            linked.add(target := (page.parent / file).resolve() if file else page)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []
    assert set((ROOT / "docs" / "images").iterdir()) - linked == set()
