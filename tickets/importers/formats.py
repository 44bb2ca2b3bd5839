"""Recognises a file's format, and says what to export instead of one that cannot be read."""

import re
from collections.abc import Callable

from tickets.importers import mails, rows
from tickets.importers.base import Readings, Source
from tickets.util.errors import DeskError

Format = Callable[[Source], Readings]

_BY_ENDING: dict[str, Format] = {
    ".eml": mails.read_eml,
    ".mbox": mails.read_mbox,
    ".json": rows.read_json,
    ".jsonl": rows.read_json,
    ".ndjson": rows.read_json,
    ".csv": rows.read_csv,
    ".tsv": rows.read_csv,
}
_SPREADSHEET = "It is a spreadsheet; save it as CSV and import that."
_ARCHIVE = "It is a compressed archive; unpack it and import what is inside."
_OUTLOOK = "It is in Outlook's own format; export the mail as mbox or as .eml files instead."
_INSTEAD = dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods", ".numbers"), _SPREADSHEET)
_INSTEAD |= dict.fromkeys((".pst", ".ost", ".msg", ".olm"), _OUTLOOK)
_INSTEAD |= dict.fromkeys((".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".tar", ".7z"), _ARCHIVE)
_INSTEAD |= {".xml": "It is XML; export JSON or CSV instead (from Zendesk JSON, from Freshdesk CSV)."}
_SIGNATURES = {b"\x1f\x8b": _ARCHIVE, b"!BDN": _OUTLOOK, b"\xd0\xcf\x11\xe0": _SPREADSHEET, b"PK\x03\x04": _ARCHIVE}
_UNKNOWN = "Its format is not one that desk reads; export mail as mbox, Maildir or .eml, and tickets as CSV or JSON."
_MAIL = re.compile(r"(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)*?(?:from|received|message-id|subject):", re.I)


def reader_for(source: Source) -> Format:
    """By what the file holds where that is plain, else by its name."""
    ending = source.path.suffix.lower()
    if ending in _INSTEAD:
        raise DeskError(_INSTEAD[ending])
    with source.path.open("rb") as file:
        start = file.read(2**14)
    for signature, instead in _SIGNATURES.items():
        if start.startswith(signature):
            raise DeskError(_SPREADSHEET if b"[Content_Types].xml" in start or b"xl/" in start else instead)
    if ending == ".eml":
        return mails.read_eml
    if not start or mails.SEPARATOR.match(start.lstrip(b"\xef\xbb\xbf\r\n")):
        return mails.read_mbox
    with source.open_text() as opened:
        text = opened.read(2**14).lstrip()
    if re.match(r'\{\s*+"|\[\s*+\{', text):
        return rows.read_json
    if ending in _BY_ENDING:
        return _BY_ENDING[ending]
    if _MAIL.match(text):
        return mails.read_eml
    if ending in ("", ".txt", ".tab", ".dat") and "\0" not in text and re.search(r"[,;\t|]", text[:1000]):
        return rows.read_csv
    raise DeskError(_UNKNOWN)
