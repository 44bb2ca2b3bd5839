"""Seeded properties of the readers: what is written is read back, and no input crashes them."""

import csv
import io
import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from email import policy
from email.message import EmailMessage
from pathlib import Path
from unittest.mock import patch

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tickets.importers import dates, mails, objects, tables
from tickets.importers.base import Source
from tickets.importers.run import import_paths
from tickets.mail import compose
from tickets.mail.reading import quotes
from tickets.mail.reading.file_names import safe_name
from tickets.mail.reading.parse import parse
from tickets.models import Mail
from tickets.util.errors import DeskError

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)

LETTERS = "abz AZ09é€Ж中,;\t\"'>=?\\{}[]:.-"
line = st.text(LETTERS, max_size=60)
text = st.text(LETTERS + "\n", max_size=200)
json_value = st.recursive(
    st.none() | st.booleans() | st.integers() | text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(line, inner, max_size=3),
    max_leaves=6,
)
SAMPLES = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("cases/*/*.eml"))]
SPLINTERS = [b"\n", b"\n\n", b"\0", b"\xff", b"=?", b'"', b"(", b"<", b"--", b";", b"*0*=", b"\x1b", b"@", b",", b"["]


@st.composite
def damaged(draw, samples):
    data = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 5))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(st.sampled_from(SPLINTERS)) + data[at + draw(st.integers(0, 20)) :]
    return data


@seeded
@given(text, st.lists(st.binary(min_size=1), max_size=3), st.sampled_from(["8bit", "base64", "quoted-printable"]))
def test_what_the_email_package_writes_is_read_back(body, files, encoding):
    message = EmailMessage(policy.SMTP)
    message["From"] = "ana@example.org"
    message.set_content(body, cte=encoding)
    for data in files:
        message.add_attachment(data, "application", "pdf", filename="Überweisung " * 9 + ".pdf")
    arrival = parse(message.as_bytes())

    assert (arrival.mail.full_text or arrival.mail.text, arrival.files) == (body.strip(), files)
    assert all(file.name.startswith("Überweisung Über") for file in arrival.mail.attachments)


@seeded
@given(line, text)
def test_a_rendered_reply_is_read_back(subject, body):
    mail = parse(compose.render(Mail(sender="a@example.org", sender_name=subject, subject=subject, text=body))).mail
    assert (mail.sender, mail.subject) == ("a@example.org", " ".join(subject.split()))
    assert (mail.full_text or mail.text) == body.strip()


@settings(seeded, max_examples=300)
@given(damaged(SAMPLES))
def test_a_damaged_mail_is_read_or_refused_and_can_be_stored_and_answered(raw):
    with suppress(DeskError):
        mail = parse(raw).mail
        assert Mail.model_validate_json(mail.model_dump_json()) == mail
        assert b"\nBcc" not in compose.render(mail)


@seeded
@given(st.lists(st.sampled_from(["> quoted", ">> older", "", "On 2 March 2026, Ben wrote:", "--", "ANSWER"])))
def test_folding_marked_history_keeps_every_line_of_the_writers(lines):
    assert quotes.new_text("\n".join(lines)).count("ANSWER") == lines.count("ANSWER")


@seeded
@given(st.text(LETTERS + "/\0\n\u202e\u200b", max_size=300))
def test_a_safe_name_is_one_visible_file_name(name):
    safe = safe_name(name)
    assert re.fullmatch(r"[^./\\\x00-\x1f-][^/\\\x00-\x1f]*", safe)
    assert len(safe.encode()) <= 200


@seeded
@given(st.lists(text, min_size=1, max_size=4), st.integers(1, 200))
def test_an_mbox_is_split_the_same_wherever_its_chunks_end(tmp_path, bodies, chunk):
    raws = [f"Subject: x\n\n{body}\nFrom here 10:00 on\nTo: you\n".encode() for body in bodies]
    path = tmp_path / "a.mbox"
    escaped = (raw.replace(b"\nFrom ", b"\n>From ") for raw in raws)
    path.write_bytes(b"".join(b"From a Mon Mar  2 09:00:00 2026\n" + raw + b"\n" for raw in escaped))
    with patch.object(mails, "_CHUNK", chunk):
        assert [arrival.raw for arrival in mails.read_mbox(Source(path))] == raws


@seeded
@given(
    st.lists(st.tuples(text, text), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_csv_writes_is_read_back(tmp_path, rows, delimiter, codec, quoting):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, quoting=quoting).writerows([("Email", "Plan"), *rows])
    path = tmp_path / "a.csv"
    path.write_bytes(written.getvalue().encode(codec))

    expected = [{"email": a.strip(), "plan": b.strip()} for a, b in rows if (a + b).strip()]
    assert [row for _, row in tables.read_table(path)] == expected


@seeded
@given(
    st.lists(st.dictionaries(line, json_value, max_size=3), max_size=4), st.sampled_from([None, 1]), st.integers(1, 99)
)
def test_what_json_writes_is_read_back(tmp_path, rows, indent, chunk):
    rows = [row | {"long": '\\"' * 1500} for row in rows]
    path = tmp_path / "a.json"
    path.write_text(json.dumps(rows, indent=indent, ensure_ascii=False), "utf-8")
    with patch.object(objects, "_CHUNK", chunk):
        assert [found for _, found in objects.read(Source(path))] == rows


@seeded
@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2060, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(["%d/%m/%Y %H:%M", "%d.%m.%y %H:%M", "%b %d, %Y %I:%M %p", "%A, %d %B %Y %H:%M", "%Y/%m/%d %H:%M"]),
)
def test_dates_are_read_back(moment, form):
    assert dates.parse(moment.strftime(form), "dmy") == moment.replace(second=0, microsecond=0)


KEYS = "id from subject body date status messages comments via requester_id direction to attachments data public author"
odd_ticket = st.recursive(
    json_value,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=6),
    max_leaves=10,
)


@seeded
@given(st.dictionaries(st.sampled_from(KEYS.split()), odd_ticket, min_size=1, max_size=6))
def test_any_json_object_is_imported_or_rejected(desk, tmp_path, record):
    path = tmp_path / "a.jsonl"
    path.write_text(json.dumps(record))
    report = import_paths(desk.store, desk.config.desk, [path])
    assert report.messages + report.duplicates + len(report.rejected) >= 1


@seeded
@given(damaged([b'from,body,date\na@example.org,"One, two",2026-03-02\nb@example.org,Three,\n']))
def test_a_damaged_table_is_never_passed_over_in_silence(desk, tmp_path, data):
    path = tmp_path / "a.csv"
    path.write_bytes(data + b"\nc@example.org,The last\n")
    report = import_paths(desk.store, desk.config.desk, [path])
    assert report.messages + report.duplicates + len(report.rejected) >= 1
