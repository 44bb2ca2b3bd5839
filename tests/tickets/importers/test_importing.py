"""desk import, on files as people bring them."""

import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from desk.config import Config
from tests.support.desk import eml
from tickets import actors
from tickets.audit.verify import verify
from tickets.importers import dates, run
from tickets.importers.run import import_paths
from tickets.importers.tables import read_table
from tickets.models import Draft
from tickets.operations import review, triage, work
from tickets.util import clock, toml
from tickets.util.errors import DeskError

CLEAN = (
    "id,from,subject,body,date\n"
    '1,ana@example.org,Charged twice,"Café, 49 €\nTwice",2026-03-02 09:14\n'
    "2,ben@example.org,Login,It’s locked,2026-03-14 17:30\n"
)
TICKETS = [
    ("ana@example.org", "Charged twice", "Café, 49 €\nTwice", datetime(2026, 3, 2, 9, 14, tzinfo=UTC)),
    ("ben@example.org", "Login", "It’s locked", datetime(2026, 3, 14, 17, 30, tzinfo=UTC)),
]
ROWS = [
    {"id": number, "from": sender, "subject": subject, "body": body, "date": date.isoformat()}
    for number, (sender, subject, body, date) in enumerate(TICKETS, 1)
]
US = "support@example.com"


@pytest.fixture
def take(desk, tmp_path):
    def take(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_paths(desk.store, desk.config.desk, [path], **options)

    return take


def tickets(desk):
    return desk.store.tickets.where("true ORDER BY id")


def said(desk, ticket_id=1):
    return [(message.direction, message.text) for message in desk.store.messages.conversation(ticket_id)]


def rejected(report):
    return [(rejection.where.rpartition("/")[2], rejection.why) for rejection in report.rejected]


def with_delimiter(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"Café{delimiter}", "Café,")


SAME = {
    "semicolons.csv": with_delimiter(";"),
    "tabs.txt": with_delimiter("\t").replace("\n", "\r\n").encode("utf-16"),
    "no-mark.csv": CLEAN.encode("utf-16-le"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "sep.csv": "sep=;\n" + with_delimiter(";"),
    "title.csv": "Tickets, March\nExported by: lead@example.com,,,,\n\n" + CLEAN.replace("\n2,", "\n,,,,\n\n2,"),
    "names.CSV": CLEAN.replace("id,from,subject,body,date", "Ticket ID, E-Mail ,SUBJECT,Description,createdAt"),
    "french.csv": CLEAN.replace("id,from,subject,body,date", "ID,Adresse e-mail,Objet,Message,Date de création"),
    "spanish.csv": CLEAN.replace("id,from,subject,body,date", "ID,Correo electrónico,Asunto,Descripción,Fecha"),
    "wrapped-heading.csv": CLEAN.replace("id,from,", 'id,"Customer\nemail",'),
    "time-apart.csv": CLEAN.replace(",date", ",date,time").replace(" 09:", ",09:").replace(" 17:", ",17:"),
    "name-first.csv": CLEAN.replace("ana@example.org", "Ana Silva (ana@example.org)"),
    "day-first.csv": CLEAN.replace("2026-03-02", "02/03/2026").replace("2026-03-14", "14/03/2026"),
    "month-first.csv": CLEAN.replace("2026-03-02 09:14", "3/2/26 9:14 AM").replace("2026-03-14 17", "3/14/26 17"),
    "lines.jsonl": "\n\n".join(map(json.dumps, ROWS)),
    "lines.json": "\r\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS).encode("utf-16"),
    "array.json": json.dumps(ROWS, indent=2),
    "array": json.dumps(ROWS),
    "wrapped.json": json.dumps({"count": 2, "tickets": ROWS, "users": [{"id": 7}], "next": None}),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_same_tickets_as_a_clean_one(desk, take, name):
    assert take(name, SAME[name]).rejected == []
    found = [(t.customer, t.subject, said(desk, t.id)[0][1], t.created_at) for t in tickets(desk)]
    assert found == TICKETS
    assert take("clean.csv", CLEAN).duplicates == 2


@pytest.mark.parametrize(
    "spelt",
    [
        "2026-03-02T10:14:00+01:00",
        "2026-03-02 09:14:00 UTC",
        "2026/03/02 09:14",
        "2.3.2026 09:14",
        "Mon, 2 Mar 2026 04:14:00 EST",
        "March 2nd, 2026 at 9:14 am",
        "02/Mar/26 9:14 AM",
        "2. März 2026 10:14 GMT+0100",
        "mardi 2 mars 2026 09h14",
        "2 Mar 2026 12:14 MSK",
        "02.03.2026 09.14",
        "Mo., 02.03.2026 um 09:14 Uhr",
        "2026年3月2日 9:14",
        "1772442840",
        "1772442840000",
        "46083,38472222",
    ],
)
def test_date_spellings(spelt):
    assert dates.parse(spelt) == datetime(2026, 3, 2, 9, 14, tzinfo=UTC)


def test_an_ambiguous_date_names_the_flag_that_settles_it(desk, take):
    content = "body,date\nHello,01/02/2026\n"
    [(where, why)] = rejected(take("a.csv", content))
    assert (where, "'01/02/2026'" in why, "--dates dmy" in why) == ("a.csv, line 2", True, True)
    take("a.csv", content, date_order="mdy")
    assert desk.ticket().created_at == datetime(2026, 1, 2, tzinfo=UTC)


def test_bad_rows_are_reported_by_line_and_the_rest_are_kept(desk, take):
    rows = [
        "from,date,body",
        'a@example.org,,"Two',
        'lines"',
        "b@example.org,someday,Bad date",
        "c@example.org,,",
        "d@example.org,,One, too many",
        'e@example.org,,"Never closed',
        'f@example.org,,"Export" is grey',
        "g@@example,,Bad sender",
        ",,No sender",
    ]
    report = take("a.csv", "\n".join(rows))

    assert [where for where, _ in rejected(report)] == [f"a.csv, line {line}" for line in (4, 5, 6, 7, 9)]
    assert [said(desk, ticket.id)[0][1] for ticket in tickets(desk)] == ["Two\nlines", "Export is grey", "No sender"]


DEEP = '{"body": "x", "a": ' + "[" * 200 + "]" * 200 + "}"


def test_bad_json_lines_are_reported_by_line_and_the_rest_is_kept(take):
    lines = ['{"body": "One \\ud83d"}', '{"body": oops}', "7", DEEP, '{"body": ["x"]}', '{"body": "Two ]}"}']
    report = take("a.jsonl", ",\n".join(lines))

    assert report.tickets == 2
    assert [where for where, _ in rejected(report)] == [f"a.jsonl, line {line}" for line in (2, 3, 4, 5)]
    assert "more than 100 deep" in report.rejected[2].why


def test_a_json_array_is_read_past_bad_tickets_and_up_to_bad_syntax(take):
    lines = ['{"body": "One \\ud83d"}', "7", DEEP, '{"body": "Two ]}"}', '{"body": oops}', '{"body": "Three"}']
    report = take("a.json", "[" + ",\n".join(lines) + "]")

    assert report.tickets == 2
    assert [where for where, _ in rejected(report)] == [f"a.json, line {line}" for line in (2, 3, 5)]
    assert "more than 100 deep" in report.rejected[1].why
    assert "The rest of the file was not read" in report.rejected[2].why


def test_a_page_of_zendesks_api_names_its_customers_and_its_next_page(desk, tmp_path):
    asked = {"requester_id": 7, "subject": "Refund", "description": "Refund me", "via": {"channel": "web"}}
    page = {
        "tickets": [asked | {"id": 1, "status": "new"}, asked | {"id": 2, "status": "pending"}],
        "users": [{"id": 7, "name": "Ana", "email": "ana@example.org"}],
        "next_page": "https://example.com/tickets.json?page=2",
    }
    (tmp_path / "a.json").write_text(json.dumps(page))

    assert "another page" in desk.cli("import", tmp_path / "a.json").stderr
    assert [(t.customer, t.status) for t in tickets(desk)] == [
        ("ana@example.org", "new"),
        ("ana@example.org", "waiting"),
    ]


def test_a_cut_off_array_keeps_what_is_whole(take):
    report = take("a.json", json.dumps(ROWS)[:-9])
    assert (report.tickets, "cut off" in report.rejected[-1].why) == (1, True)


def test_rows_never_thread_and_ids_of_two_files_do_not_clash(take):
    row = {"id": 1, "from": "ana@example.org", "subject": "Re: Help"}
    assert take("a.jsonl", "\n".join(json.dumps(row | {"body": body}) for body in ("One", "Two"))).tickets == 2


def test_addresses_under_an_unknown_name_are_not_passed_over(desk, take):
    content = "Wer,Text\nana@example.org,Hallo\n"
    assert "--map from=wer" in take("a.csv", content).rejected[0].why
    assert (take("a.csv", content, columns={"from": ""}).tickets, desk.ticket().customer) == (1, "")


def test_another_address_never_stands_in_for_an_empty_sender(desk, take):
    take("a.csv", "Email,Manager email,Body\n,ben@example.org,Hello\n")
    assert desk.ticket().customer == ""


def test_a_databases_word_for_nothing_is_no_date_and_no_reply(desk, take):
    assert take("a.csv", "body,date,reply\nN/A,NULL,NULL\n").rejected == []
    assert said(desk) == [("in", "N/A")]


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        *((status, "resolved") for status in ("Fermé", "Closed - Fixed", "merged", "removed", "Spam")),
        *((status, "waiting") for status in ("Pending", "Waiting on Customer", "awaiting_customer_reply")),
        *((status, "new") for status in ("Unsolved", "Waiting for support", "Pending review")),
    ],
)
def test_the_status_of_a_row_with_no_reply(desk, take, status, expected):
    take("a.csv", f"body,status\nHello,{status}\n")
    assert desk.ticket().status == expected


def test_freshdesk(desk, take):
    take(
        "tickets.csv",
        "Ticket ID,Subject,Description,Status,Created time,Full name,Contact ID,Notes\n"
        "7,Refund,<div>Charged&nbsp;twice</div>,Closed,2026-03-02 09:14:00,Ana Silva,ana@example.org,Goodwill\n"
        "8,Login,Locked out,Open,2026-03-02 09:15:00,Ben,5551234,\n",
    )
    assert [(t.customer, t.customer_name, t.status) for t in tickets(desk)] == [
        ("ana@example.org", "Ana Silva", "resolved"),
        ("", "Ben", "new"),
    ]
    assert said(desk) == [("in", "Charged twice"), ("note", "Goodwill")]


def zendesk(status, *comments):
    who = {"in": (1, True), "out": (2, True), "note": (2, False)}
    return json.dumps(
        {
            "id": 40,
            "subject": "Refund",
            "description": comments[0][1],
            "status": status,
            "requester_id": 1,
            "via": {"source": {"from": {"address": "ana@example.org", "name": "Ana"}}},
            "comments": [
                {"author_id": who[by][0], "public": who[by][1], "body": text, "created_at": f"2026-03-0{day}T09:00:00Z"}
                for day, (by, text) in enumerate(comments, 1)
            ],
        }
    )


TALK = [("in", "Refund me"), ("note", "A good customer"), ("out", "Which order?"), ("in", "The last")]


@pytest.mark.parametrize(
    ("status", "length", "expected"),
    [("solved", 4, "resolved"), ("pending", 3, "waiting"), ("open", 4, "new"), ("open", 2, "new")],
)
def test_zendesk_keeps_replies_notes_and_status(desk, take, status, length, expected):
    take("export.json", zendesk(status, *TALK[:length]))
    assert (said(desk), desk.ticket().status, desk.ticket().customer) == (TALK[:length], expected, "ana@example.org")


def test_a_zendesk_ticket_without_comments_is_the_customers(desk, take):
    take("a.json", json.dumps({"ticket": json.loads(zendesk("open", *TALK)) | {"comments": None}}))
    assert (said(desk), desk.ticket().status) == (TALK[:1], "new")


def test_a_zendesk_ticket_that_the_team_began(desk, take):
    via = {"source": {"from": {"address": US}, "to": {"address": "ana@example.org"}}}
    take("a.json", json.dumps(json.loads(zendesk("open", *TALK[2:])) | {"via": via, "requester_id": "1"}))
    assert (said(desk), desk.ticket().customer) == (TALK[2:], "ana@example.org")


def test_a_later_zendesk_export_adds_only_what_is_new(desk, take):
    take("one.json", zendesk("new", *TALK[:1]))
    report = take("two.json", zendesk("closed", *TALK))
    assert (report.tickets, report.messages, report.duplicates, desk.ticket().status) == (0, 3, 1, "resolved")


def changes_nothing(desk, take, name, content, **options):
    head = desk.store.journal.head()
    take(name, content, **options)
    return desk.store.journal.head() == head and verify(desk.store).damage == []


def row(status, reply="", sender="ana@example.org", subject="Refund"):
    return f"id,from,subject,body,status,reply\n1,{sender},{subject},Refund me,{status},{reply}\n"


def draft(desk):
    claim = work.claim_next(desk.store, "test", "scripted")
    work.hand_in(desk.store, claim, actors.ai("supervisor"), Draft(text="Done."), None)


LOOKING = [("in", "Refund me"), ("out", "We are looking into it")]
UNFINISHED = {
    "new.json": zendesk("new", *LOOKING),
    "open.json": zendesk("open", *LOOKING),
    "hold.json": zendesk("hold", *LOOKING, ("note", "Asked the bank")),
    "notes-alone.json": zendesk("open", ("note", "Ana rang")),
    "row.csv": row("On hold", "We are looking into it"),
}


@pytest.mark.parametrize("name", UNFINISHED)
def test_what_the_team_still_owes_stays_with_the_team(desk, take, name):
    take(name, UNFINISHED[name])
    triage.fire_timers(desk.store, clock.now() + timedelta(days=365))
    assert (desk.ticket().status, "still open" in desk.escalation().detail) == ("escalated", True)
    assert changes_nothing(desk, take, name, UNFINISHED[name])


@pytest.mark.parametrize("status", ["", "Pending", "Open - waiting on customer"])
def test_an_answered_row_waits(desk, take, status):
    take("a.csv", row(status, "Which order?"))
    assert desk.ticket().status == "waiting"


def test_an_old_export_does_not_take_back_a_ticket_that_was_answered_since(desk, take):
    take("one.json", zendesk("open", *LOOKING))
    take("two.json", zendesk("pending", *LOOKING, ("out", "Which order?")))
    assert desk.ticket().status == "waiting"
    assert changes_nothing(desk, take, "one.json", zendesk("open", *LOOKING))


def mailed(sender, to=US):
    return {"via": {"channel": "email", "source": {"from": {"address": sender}, "to": {"address": to}}}}


@pytest.mark.parametrize(
    ("comment", "ticket", "direction"),
    [
        (mailed("col@example.org"), {}, "in"),
        (mailed("col@example.net", "support@shop.zendesk.example"), {}, "in"),
        (mailed("amy@example.com"), {}, "out"),
        (mailed("amy@example.net"), {"assignee_id": 2}, "out"),
        (mailed(US, "ana@example.org"), {}, "out"),
        ({}, {"collaborator_ids": [2]}, "in"),
        ({}, {"collaborator_ids": [2], "collaborator": [{"id": 2, "role": "agent"}]}, "out"),
    ],
)
def test_whose_side_a_zendesk_comment_is_on(desk, take, comment, ticket, direction):
    record = json.loads(zendesk("open", *LOOKING)) | ticket
    record["comments"][1] |= comment
    take("a.json", json.dumps(record))
    assert (said(desk)[1][0], desk.ticket().customer) == (direction, "ana@example.org")


def test_an_agents_opening_message_is_the_teams_in_every_export(desk, take):
    opening = ("out", "Your card expires soon")
    take("one.json", zendesk("new", opening))
    assert (said(desk), desk.ticket().customer) == ([opening], "ana@example.org")
    assert (take("two.json", zendesk("solved", opening)).messages, desk.ticket().status) == (0, "resolved")


@pytest.mark.parametrize(
    ("sender", "subject", "expected"),
    [
        ("MAILER-DAEMON@example.net", "Hello", "parked"),
        ("no-reply@example.net", "Your invoice", "parked"),
        ("ana@example.org", "Automatic reply: Refund", "parked"),
        ("ana@example.org", "Out of office: how do I set it?", "new"),
    ],
)
def test_a_machines_ticket_is_parked_in_every_format(desk, take, sender, subject, expected):
    ticket = {"from": sender, "subject": subject, "status": "open"}
    shapes = [{"body": "One"}, {"requester_id": 1, "description": "Two"}, {"messages": [{"text": "Three"}]}]
    take("a.jsonl", "\n".join(json.dumps(ticket | shape) for shape in shapes))
    take("a.csv", row("Open", sender=sender, subject=subject))
    assert [ticket.status for ticket in tickets(desk)] == [expected] * 4


def test_a_person_who_writes_on_under_a_machines_subject_is_heard(desk, take):
    record = json.loads(zendesk("open", ("in", "I am away"), ("in", "Back now. Refund me")))
    take("a.json", json.dumps(record | {"subject": "Automatic reply: Refund"}))
    assert desk.ticket().status == "new"


@pytest.mark.parametrize(
    ("name", "earlier", "later"),
    [
        ("a.csv", row("Open"), row("Closed")),
        ("a.csv", row("Open", "Soon"), row("Closed", "Soon")),
        ("a.json", zendesk("hold", *TALK[:2]), zendesk("solved", *TALK[:2])),
    ],
)
def test_a_later_export_closes_what_nobody_here_has_touched(desk, take, name, earlier, later):
    take(name, earlier)
    assert (take(name, later).messages, desk.ticket().status) == (0, "resolved")
    assert changes_nothing(desk, take, name, later)
    assert changes_nothing(desk, take, name, earlier)


def test_a_draft_does_not_keep_a_closed_row_open(desk, take):
    take("a.csv", row("Open"))
    draft(desk)
    take("a.csv", row("Closed"))
    assert (desk.ticket().status, desk.draft(), verify(desk.store).damage) == ("resolved", None, [])


@pytest.mark.parametrize(
    "touch",
    [
        lambda desk: triage.assign(desk.store, 1, "sam", "sam"),
        lambda desk: review.take_over(desk.store, 1, "sam"),
        lambda desk: desk.mail("Any news?", subject="Re: Refund"),
    ],
)
@pytest.mark.parametrize("status", ["Open", "Closed"])
def test_an_export_never_closes_what_was_touched_here(desk, take, status, touch):
    content = json.dumps({"from": "ana@example.org", "subject": "Refund", "body": "Refund me", "status": status})
    take("a.jsonl", content)
    touch(desk)
    assert len(tickets(desk)) == 1
    assert changes_nothing(desk, take, "a.jsonl", content.replace("Open", "Closed"))


def test_an_old_export_does_not_close_what_a_later_one_reopened(desk, take):
    take("one.json", zendesk("solved", *TALK[:3]))
    take("two.json", zendesk("open", *TALK))
    assert desk.ticket().status == "new"
    assert changes_nothing(desk, take, "one.json", zendesk("solved", *TALK[:3]))


def test_history_leaves_open_work_open(desk, take):
    take("a.csv", row("Open"))
    assert changes_nothing(desk, take, "a.csv", row("Open"), history=True)


def test_a_subject_alone_is_a_ticket(desk, take):
    ticket = {"from": "ana@example.org", "subject": "Please cancel my plan", "description": ""}
    take("a.csv", "from,subject,description\nben@example.org,Please cancel my plan,\n")
    take("a.jsonl", f"{json.dumps(ticket)}\n{json.dumps(ticket | {'id': 7, 'requester_id': 1})}")
    assert [(ticket.subject, ticket.status) for ticket in tickets(desk)] == [("Please cancel my plan", "new")] * 3


def test_history_is_resolved_and_searchable(desk, take):
    take("export.json", zendesk("open", *TALK), history=True)
    assert [(found["id"], found["status"]) for found in desk.json("list", "order")] == [(1, "resolved")]


@pytest.mark.parametrize("length", [1, 4])
def test_history_is_as_old_as_its_last_message(desk, take, length):
    take("export.json", zendesk("solved", *TALK[:length]), history=True)
    assert desk.ticket().updated_at == datetime(2026, 3, length, 9, tzinfo=UTC)


def mbox(*mails, separator=b"From 17@xxx Mon Mar 02 09:00:00 +0000 2026\n"):
    return b"".join(separator + raw + b"\n" for raw in mails)


def gmail(text, hour, labels="Inbox", thread=1, **headers):
    top = f"X-GM-THRID: {thread}\nX-Gmail-Labels: {labels}\n".encode()
    return top + eml(text, Date=f"Mon, 2 Mar 2026 {hour:02}:00:00 +0000", **headers)


def test_gmail_takeout_newest_first(desk, take):
    content = mbox(
        gmail("Win a prize", 12, "Spam", thread=2, sender="eve@example.net"),
        gmail("Unsent", 11, "Drafts", sender=US, To="ana@example.org"),
        gmail("Done", 10, "=?UTF-8?Q?Messages_envoy=C3=A9s?=", sender="old@example.com", To="ana@example.org"),
        gmail("Refund me\n\n>From my card\nFrom now on, no more", 9),
    )
    take("All mail.mbox", content.replace(b"\n", b"\r\n"))

    assert said(desk) == [
        ("in", "Refund me\n\nFrom my card\nFrom now on, no more"),
        ("out", "Done"),
        ("note", "Unsent"),
    ]
    assert [ticket.status for ticket in tickets(desk)] == ["waiting", "parked"]


def test_gmails_thread_does_not_join_two_users_of_a_contact_form(take):
    forms = [gmail("Hi", 9, sender="form@example.com", Reply_To=f"{name}@example.org") for name in ("ana", "ben")]
    assert take("a.mbox", mbox(*forms)).tickets == 2


def test_a_sender_cannot_write_an_exporters_headers(desk, take):
    take("Inbox", mbox(eml("Hi", X_Desk_Direction="note", X_Desk_Status="resolved", X_Gmail_Labels="Sent")))
    assert (said(desk), desk.ticket().status) == ([("in", "Hi")], "new")


def test_a_bad_mail_in_an_mbox_is_reported_by_line(take):
    good = eml("Hi")
    report = take("a.mbox", mbox(good, b"Nonsense: yes\n", eml("Ho")))
    assert (report.tickets, rejected(report)[0][0]) == (2, f"a.mbox, line {len(good.splitlines()) + 3}")


def test_maildir_with_its_sent_folder(desk, tmp_path):
    ours = eml("Done", sender=US, To="ana@example.org", References="<a@example.org>", Date="2 Mar 2026 10:00 +0000")
    held = {
        ".Sent/cur/1:2,S": ours,
        "cur/2:2,S": eml("Refund me", Message_ID="<a@example.org>", Date="2 Mar 2026 09:00 +0000"),
        "new/3": eml("Hello", sender="ben@example.org"),
        "tmp/4": b"From: half",
        "dovecot-uidlist": b"3 V1",
    }
    for name, raw in held.items():
        (tmp_path / "mail" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mail" / name).write_bytes(raw)

    assert import_paths(desk.store, desk.config.desk, [tmp_path / "mail"]).rejected == []
    assert [ticket.status for ticket in tickets(desk)] == ["waiting", "new"]


def test_a_mail_programs_folder_of_mbox_files(desk, tmp_path):
    thunderbird = b"From - Mon Mar  2 09:00:00 2026\nX-Mozilla-Status: 0009\n"
    held = {
        "Inbox": mbox(eml("Deleted"), separator=thunderbird),
        "Inbox.msf": b"// mork",
        "Sent Messages.mbox/mbox": mbox(eml("Ours", sender="lead@example.com", To="ben@example.org")),
        "Sent Messages.mbox/table_of_contents": b"\0\r",
        "Trash": b"",
    }
    for name, raw in held.items():
        (tmp_path / "mail" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mail" / name).write_bytes(raw)

    assert import_paths(desk.store, desk.config.desk, [tmp_path / "mail"]).rejected == []
    assert [(t.customer, t.status) for t in tickets(desk)] == [
        ("ana@example.org", "resolved"),
        ("ben@example.org", "waiting"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.xlsx", b"PK\x03\x04", "save it as CSV"),
        ("a.csv", b"PK\x03\x04 [Content_Types].xml", "save it as CSV"),
        ("takeout.zip", b"PK\x03\x04", "unpack it"),
        ("a.pst", b"!BDN", "export the mail as mbox"),
        ("a.pdf", b"%PDF-1.7", "export mail as mbox"),
        ("a.csv", "Id,Requester,Requester email,Subject,Status\n1,Ana,a@example.org,Hi,Open\n", "its JSON export"),
        ("a.json", '[{"description": "Hi", "requester_id": 9, "fr_due_by": null}]', "Freshdesk's API"),
        ("a.csv", "a@example.org,Text\nb@example.org,Hello\n", "has no header"),
        ("a.csv", "Wer,Was\na@example.org,Hallo\n", "--map body=COLUMN"),
    ],
)
def test_another_format_is_told_what_to_do_instead(take, name, content, advice):
    [(where, why)] = rejected(take(name, content))
    assert (where, advice in why) == (name, True)


def test_an_interrupted_import_can_be_run_again(desk, take, monkeypatch):
    monkeypatch.setattr(run, "_BATCH_MESSAGES", 2)
    content = "\n".join(json.dumps({"body": f"Number {number}"}) for number in range(5))

    def interrupt(_done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        take("a.jsonl", content, progress=interrupt)
    done = []
    report = take("a.jsonl", content, progress=done.append)
    assert (report.tickets, report.duplicates, len(tickets(desk)), done[-1]) == (3, 2, 5, len(content))


def test_the_command_with_map_and_dry_run(desk, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Wer;Was ist los;Text\nana@example.org;Hallo;ignored\nben@example.org;;ignored\n")
    arguments = ("import", path, "--map", "from=Wer", "--map", "body=was ist los", "--json")
    rehearsed = desk.cli(*arguments, "--dry-run")
    assert tickets(desk) == []
    done = desk.cli(*arguments)

    bad = {"where": f"{path}, line 3", "why": "Its body is empty."}
    assert json.loads(done.stdout) == {"tickets": 1, "messages": 1, "duplicates": 0, "rejected": [bad]}
    assert (rehearsed.stdout, rehearsed.returncode, done.returncode) == (done.stdout, 1, 1)
    assert (desk.ticket().customer, said(desk)) == ("ana@example.org", [("in", "Hallo")])
    assert desk.cli("import", path, "--map", "colour=Wer").returncode == 2


def test_a_pipe_can_be_imported(desk):
    subprocess.run(desk.command("import", "/dev/stdin"), input=CLEAN.encode(), check=True)
    assert len(tickets(desk)) == 2


def test_records_as_a_spreadsheet_saves_them(tmp_path):
    path = tmp_path / "charges.csv"
    path.write_bytes("Charges;;\r\n\r\nE-Mail;Paid On;Amount\r\na@example.org;2.3.2026;49,50 €\r\n".encode("cp1252"))
    assert list(read_table(path)) == [(4, {"email": "a@example.org", "paid_on": "2.3.2026", "amount": "49,50 €"})]


def test_a_record_with_a_cell_too_many_is_never_cut_short(tmp_path):
    path = tmp_path / "charges.csv"
    path.write_text("email,amount\na@example.org,49,50\nb@example.org,9\n")
    with pytest.raises(DeskError, match="line 2: It has 3 cells for 2 columns"):
        list(read_table(path))
    reported = []
    assert ([line for line, _ in read_table(path, reported.append)], len(reported)) == ([3], 1)


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_settings_as_editors_save_them(tmp_path, codec, line_end):
    path = tmp_path / "desk.toml"
    path.write_bytes(f'[desk]{line_end}name = "Café"{line_end}'.encode(codec))
    assert toml.load(path, Config).desk.name == "Café"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[desk]\nname = “Café”", "line 2: .*straight"),
        ("[desk]\nundo_seconds = 2,5", "line 2: .*decimal point"),
        ("[desk]\ndemo = TRUE", "line 2: .*lower case"),
        ("[desk]\nname = Support", "line 2: .*quotation marks"),
        ("[Desk]\nname = 'a'", "line 1: .*did you mean desk"),
        ("[imap]\nhost = 'localhost'\npassword = 'x'", "line 3: imap.password is not a known key"),
        ("[smtp]\nhost = 'mail.example.com'\nsecurity = 'none'", "only for a server on this machine"),
        ("[smtp]\nhost = 'localhost'\nusername = 'desk'", "secret_env or secret_command"),
    ],
)
def test_a_fault_in_settings_names_its_line_and_cause(tmp_path, text, cause):
    path = tmp_path / "desk.toml"
    path.write_text(text, "utf-8")
    with pytest.raises(DeskError, match=cause):
        toml.load(path, Config)
