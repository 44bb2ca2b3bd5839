"""The gist of a mail, and whom a reply greets."""

import pytest

from agents.case.letter import first_name
from agents.language.english import gist


@pytest.mark.parametrize(
    ("mail", "kept"),
    [
        ("Hi there,\n\nWhere is it?\n\nKind regards,\nAna Silva\nSilva Yoga | +44 20 7946 0000", "Where is it?"),
        ("Hello, where is it?\n\nAna", "where is it?"),
        ("Where is it?\nThanks, Ana", "Where is it?"),
        ("Where is it?\n\nThanks\nAna\n\nP.S. The app crashed.", "Where is it?\n\nP.S. The app crashed."),
        ("Export\n\nThanks!\n\nNow it fails with error 12.", "Export\n\nNow it fails with error 12."),
        ("It fails with:\n\nError 500", "It fails with:\n\nError 500"),
        ("Help\n\nCancel", "Help\n\nCancel"),
        ("Thanks!", "Thanks!"),
    ],
)
def test_the_gist_loses_the_greeting_and_signature_and_nothing_else(mail, kept):
    assert gist(mail) == kept


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("Ana Silva", "Ana"),
        ("SILVA, ANA", "Ana"),
        ("Dr. Ana Silva", "Ana"),
        ("van der Meer, Sanne", "Sanne"),
        ("De Luca, Marco", "Marco"),
        ("Ana Silva, PhD", "Ana"),
        ("SILVA Ana", "Ana"),
        ("García López, María", "there"),
        ("Dr. Silva", "there"),
        ("JP Silva", "there"),
        ("山田 太郎", "there"),
        ("Ana Silva (Accounts)", "Ana"),
        ("Accounts Payable", "there"),
        ("Silva Yoga Ltd", "there"),
        ("ana@example.org", "there"),
        ("", "there"),
    ],
)
def test_only_a_person_is_greeted_by_name(header, name):
    assert first_name(header) == name
