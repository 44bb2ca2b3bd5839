"""Markdown becomes passages that can be pasted into a plain-text mail."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.language.words import words
from agents.tools.help_centre.articles import read_article


def text_of(markdown):
    return "\n\n".join(passage.text for passage in read_article("a.md", f"# Title\n\n{markdown}").passages)


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ("Open **Settings**, then _Billing_ and `Export`.", "Open Settings, then Billing and Export."),
        ("See [the docs](https://example.com/a).", "See the docs (https://example.com/a)."),
        ("See [refunds](../refunds.md) or <https://example.com>.", "See refunds or https://example.com."),
        ("Write to [help@example.com](mailto:help@example.com).", "Write to help@example.com."),
        ("![A screenshot](a.png)\n\nChoose Save.", "Choose Save."),
        ("Press <kbd>Esc</kbd> &amp; open <hostname>/admin.", "Press Esc & open <hostname>/admin."),
        ("<!-- ask legal -->\n\n<div class='tip'><p>One.</p><p>Two.</p></div>", "One.\n\nTwo."),
        ("<!-- ask legal\n\nabout this -->\n\nIt costs ~~$5~~ $9.", "It costs $9."),
        ("> [!WARNING]\n> This cannot be undone.", "Warning: This cannot be undone."),
        (":::tip\nSave first.\n:::", "Save first."),
        ("* One\n* Two\n    * Inner", "- One\n- Two\n  - Inner"),
        ("1. First\n1. Second\n\n---", "1. First\n2. Second"),
        ("Run:\n\n```sh\n# not a heading\nmake_all *\n```", "Run:\n\n    # not a heading\n    make_all *"),
        ("| Plan | Price |\n|-|-|\n| Solo | $9 |", "Plan / Price:\n- Solo: $9"),
        ("| Plan | Price | Seats |\n|-|-|-|\n| Solo | $9 | 1 |", "- Solo (Price: $9; Seats: 1)"),
        ("This line was wrapped by\nan editor.", "This line was wrapped by an editor."),
        ("Monday: 9 to 5\nSunday: closed", "Monday: 9 to 5\nSunday: closed"),
    ],
)
def test_no_markup_is_left(markdown, plain):
    assert text_of(markdown) == plain


@pytest.mark.parametrize(
    "markdown",
    [
        "# Paying us\n\nBy card.",
        "\ufeff# Paying us\r\n\r\nBy card.\r\n",
        "Paying us\n=====\n\nBy card.",
        "## Paying us {#pay}\n\nBy card.",
        '---\ntitle: "Paying us"\ntags: [a]\n---\n\nBy card.',
        "By card.",
    ],
)
def test_the_title_is_found_however_it_is_written(markdown):
    article = read_article("billing/paying-us.md", markdown)
    assert (article.title, [(p.heading, p.text) for p in article.passages]) == ("Paying us", [("", "By card.")])


def test_a_section_knows_the_headings_above_it():
    article = read_article("a.md", "# T\n\nIntro.\n\n## Phone\n\n### Android\n\nA.\n\n### iOS\n\nB.\n\n## Web\n\nC.")
    assert [passage.heading for passage in article.passages] == ["", "Phone › Android", "Phone › iOS", "Web"]


def test_a_wall_of_text_becomes_short_paragraphs_and_loses_nothing():
    wall = " ".join(f"This is sentence number {number} of a very long paragraph." for number in range(80))
    passages = read_article("a.md", wall).passages
    assert max(len(passage.text) for passage in passages) < 900
    assert max(len(part) for passage in passages for part in passage.text.split("\n\n")) < 450
    assert words(" ".join(passage.text for passage in passages)) == words(wall)


def test_steps_stay_together_and_with_the_line_that_introduces_them():
    steps = "\n".join(f"{number}. Do the thing that comes at this point, and wait for it." for number in range(1, 19))
    passages = read_article("a.md", f"{'Some background. ' * 30}\n\nTo set it up:\n\n{steps}").passages
    assert passages[-1].text.endswith(f"To set it up:\n\n{steps}")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["# ", "- ", "1. ", "> ", "|", "-", "\n", "\n\n", "`", "```", "<p>", "a", "[", ":", " "]))
)
def test_any_markup_gives_passages_with_something_in_them(pieces):
    assert all(passage.text.strip() for passage in read_article("a.md", "".join(pieces)).passages)
