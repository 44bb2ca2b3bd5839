"""One mail: its charset, parts, history and marks, and the limits on it."""

import base64
import stat
from datetime import UTC, datetime
from email.message import EmailMessage

import pytest

from tests.support.desk import eml
from tickets.mail import attachments
from tickets.mail.reading import body, headers, html, mime, subjects
from tickets.mail.reading.file_names import safe_name
from tickets.mail.reading.parse import parse
from tickets.operations import intake
from tickets.settings import DeskSettings
from tickets.util.errors import DeskError

TOP = b"From: ana@example.org\nSubject: Help\n"


def multipart(*parts, kind="mixed"):
    inside = b"".join(b"--b\n" + part + b"\n" for part in parts)
    return TOP + b"Content-Type: multipart/%s; boundary=b\n\n" % kind.encode() + inside + b"--b--\n"


def new_text(text, subject="Re: Help"):
    return parse(eml(text, subject)).mail.text


@pytest.mark.parametrize("label", ["", "utf-8", "us-ascii", "no-such-charset"])
@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Grüße, it’s 5 €", "utf-8"),
        ("Grüße, it’s 5 €", "cp1252"),
        ("José", "cp1252"),
        ("Très bien, déjà reçu à Noël", "cp1252"),
        ("Здравствуйте, мой заказ не пришёл", "cp1251"),
        ("Здравствуйте, мой заказ не пришёл", "koi8-r"),
        ("注文した商品がまだ届きません。", "shift_jis"),
        ("我的订单还没有发货，请帮忙查询", "gbk"),
        ("Grüße aus Köln", "utf-16"),
    ],
)
def test_text_survives_a_missing_label(text, codec, label):
    assert mime.text_of(text.encode(codec), label) == text


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("it’s 5 €", "cp1252", "ISO-8859-1"),
        ("Grüße", "utf-8", "ISO-8859-1"),
        ("ještě nepřišla", "cp1250", "windows-1250"),
        ("注文した商品", "iso2022_jp", "ISO-2022-JP"),
        ("①注文", "cp932", "Shift_JIS"),
        ("주문", "cp949", "ks_c_5601-1987"),
    ],
)
def test_text_is_read_as_its_label_is_meant(text, codec, label):
    assert mime.text_of(text.encode(codec), label) == text


def test_a_raw_header_is_read_in_the_charset_of_the_body():
    raw = "From: Юля <j@example.org>\nSubject: Счёт\nContent-Type: text/plain; charset=koi8-r\n\nДа".encode("koi8-r")
    mail = parse(raw).mail
    assert (mail.sender_name, mail.subject, mail.text) == ("Юля", "Счёт", "Да")


@pytest.mark.parametrize(
    ("value", "people"),
    [
        ("Silva, Ana <ana@example.org>", [("Silva, Ana", "ana@example.org")]),
        ('"ben@example.net" <ana@example.org>', [("ben@example.net", "ana@example.org")]),
        ("ben@example.net <ana@example.org>", [("", "ana@example.org")]),
        ("ana@example.org (Ana); o'neil@example.org", [("Ana", "ana@example.org"), ("", "o'neil@example.org")]),
        ("Team: a@example.org, B <b@example.org>;", [("", "a@example.org"), ("B", "b@example.org")]),
        ('"Ana <ana@example.org>', [('" Ana', "ana@example.org")]),
        ('"ana silva"@example.org', [("", '"ana silva"@example.org')]),
        ("Gus <gus(work)@example.org (main)>", [("Gus", "gus@example.org")]),
        ("gus(work)@example.org", [("", "gus@example.org")]),
        ("undisclosed-recipients:;", []),
    ],
)
def test_addresses(value, people):
    assert headers.people(value) == people


@pytest.mark.parametrize(
    "value", ["Tue, 10 Mar 2026 04:00:00 EST", "10 Mar 2026 10:00 GMT+0100", "10 Mar 26 10:00:00 +01:00 (CET)"]
)
def test_dates(value):
    assert headers.date(value) == datetime(2026, 3, 10, 9, tzinfo=UTC)


def test_a_date_that_cannot_be_stored_is_no_date():
    assert headers.date("Fri, 31 Dec 9999 23:59:59 -2359") is None


def test_authentication_results_are_kept_as_written_and_only_for_one_sender():
    results = b"Authentication-Results: mx; =?utf-8?q?dmarc=3Dpass?=\n"
    assert parse(results + TOP).mail.authentication == ["mx; =?utf-8?q?dmarc=3Dpass?="]
    assert parse(results + b"From: eve@example.net\n" + TOP).mail.authentication == []


def test_every_text_part_is_read_even_below_history():
    first = b"\nSee this.\n\nOn 2 March 2026, Ben wrote:\n> Old"
    mail = parse(multipart(first, b"Content-Type: image/png\n\nPNG", b"Content-Type: text/html\n\n<p>And this.")).mail
    assert (mail.text, [file.name for file in mail.attachments]) == ("See this.\n\nAnd this.", ["attachment.png"])


@pytest.mark.parametrize("plain", [b"", b"Please use an HTML mail reader."])
def test_html_is_read_when_the_plain_form_says_nothing(plain):
    raw = multipart(b"\n" + plain, b"Content-Type: text/html\n\n<p>Refund me", kind="alternative")
    assert parse(raw).mail.text.endswith("Refund me")


def test_an_attached_mail_is_read_as_well_as_kept():
    inner = eml("Code D-51", "Declined", "cards@example.net")
    arrival = parse(multipart(b"\nWhy?", b"Content-Type: message/rfc822\n\n" + inner))
    assert "Subject: Declined" in arrival.mail.text
    assert arrival.mail.text.endswith("Code D-51")
    assert (arrival.mail.attachments[0].name, arrival.files) == ("Declined.eml", [inner])


@pytest.mark.parametrize(
    "raw",
    [
        TOP + b"Content-Type: multipart/mixed; boundary=never\n\nReal text",
        TOP + b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nReal text",
        TOP + b"Content-Transfer-Encoding: base64\n\n" + base64.b64encode(b"Real") + base64.b64encode(b" text")[:-1],
        TOP + b"a fold with no indent\nContent-Transfer-Encoding: quoted-printable\n\nReal=\n text",
        TOP + b"Content-Type: text/plain; format=flowed\n\nReal \ntext",
        TOP + b"Content-Type: text/plain; format=flowed; delsp=yes\n\nReal te \nxt",
        TOP + b"Content-Type: text\n\nReal text",
        TOP + b"Real text",
        b"\xef\xbb\xbf" + TOP.replace(b"\n", b"\r") + b"\rReal text",
    ],
)
def test_broken_and_odd_structure_loses_no_text(raw):
    assert parse(raw).mail.text == "Real text"


def test_html_keeps_links_and_whatever_follows_its_end():
    page = '<body><p>See <a href="https://example.org/a">this</a><img src="x"></body></html><p>P.S. 5 &lt; 6'
    assert html.to_text(page) == "See this <https://example.org/a>\n\nP.S. 5 < 6"
    assert html.to_text("<div>" * 5000 + "Deep") == "Deep"


@pytest.mark.parametrize("top", ["<title/>", '<style type="text/css"/>', '<p style="display:none">Preview'])
def test_html_that_is_never_closed_hides_no_text(top):
    assert html.to_text(f"{top}<div>Refund me</div>") == "Refund me"


def test_html_from_outlook_keeps_its_lines():
    lines = "".join(f"<p class=MsoNormal>{line}</p>" for line in ("Hi", "<o:p>&nbsp;</o:p>", "One", "Two"))
    assert html.to_text(f'{lines}<ol><li value="²" style="margin-top: 9999em">Three') == "Hi\n\nOne\nTwo\n\n1. Three"


def test_html_keeps_the_address_of_a_mail_link():
    assert html.to_text('<a href="mailto:new@example.org">Here</a>') == "Here <mailto:new@example.org>"


def test_named_text_that_is_shown_inline_is_read_as_well_as_kept():
    mail = parse(multipart(b"\nSee:", b"Content-Disposition: inline; filename=log.txt\n\nError 51")).mail
    assert (mail.text, mail.attachments[0].name) == ("See:\n\nError 51", "log.txt")


@pytest.mark.parametrize(
    "quote",
    [
        '<div>On 2 Mar 2026, Ben wrote:</div><blockquote class="gmail_quote">Old</blockquote>',
        "<div>On 2 Mar 2026, Ben wrote:</div><blockquote>Old</blockquote>",
        '<div class="yahoo_quoted"><div>On 2 Mar 2026, Ben wrote:</div><div>Old</div></div>',
    ],
)
def test_history_in_html_is_folded(quote):
    page = f"<div>Thanks</div>{quote}"
    mail = parse(TOP + b"Content-Type: text/html\n\n" + page.encode()).mail
    assert (mail.text, mail.full_text.endswith("> Old")) == ("Thanks", True)


BY_A_RULE = {"Auto_Submitted": "auto-generated", "X_MS_Exchange_Generated_Message_Source": "Mailbox Rules Agent"}
US = "Support <support@example.com>"
OUTLOOK = "From: Support <support@example.com>\nSent: Monday, 2 March 2026 09:00\nSubject: Re: Help\n\nWhich model?"


@pytest.mark.parametrize(
    "history",
    [
        "On Mon, 2 Mar 2026 at 09:00, Support\n<support@example.com> wrote:\n\n> Which model?",
        "Le 2 mars 2026 à 09:00, Support <support@example.com> a écrit :\n> Which model?\n>> Older",
        "2026年3月2日(月) 9:00 Support <support@example.com>:\n> Which model?",
        "> Which model?",
        "________________________________\n" + OUTLOOK,
        "-----Original Message-----\n" + OUTLOOK,
        f"On Monday, March 2, 2026 at 09:00:00 AM EST, {US} wrote:\n \n Which model?",
        f"---- On Mon, 02 Mar 2026 09:00:00 +0000 {US} wrote ---\n\nWhich model?",
        f">>> {US} 3/2/2026 9:00 AM >>>\nWhich model?",
        f"Gesendet: Montag, 02. März 2026 um 09:00 Uhr\nVon: {US}\nBetreff: Re: Help\nWhich model?",
        f"---- 回复的原邮件 ----\n| 发件人 | {US} |\n| 日期 | 2026年03月02日 |\n| 主题 | Re: Help |\nWhich model?",
        f"{US} schrieb am Mo., 2. März 2026,\n09:00:\n\n> Which model?",
        "пн, 2 мар. 2026 г. в 09:00, Support <\nsupport@example.com>:\n\n> Which model?",
        "\u202bבתאריך 2 במרץ 2026 ב-9:00 מאת <\u202asupport@example.com\u202c\u200f>:\u202c\n\n> Which model?",
        f"De la: {US}\nTrimis: luni, 2 martie 2026\nSubiect: Re: Help\n\nWhich model?",
        "De : Support\nEnvoyé : lundi 2 mars 2026\nÀ : Ana\nObjet : Re: Help\n\nWhich model?",
    ],
)
def test_history_is_folded_and_kept(history):
    mail = parse(eml(f"The LP-420.\n\n{history}", "Re: Help")).mail
    assert (mail.text, mail.full_text) == ("The LP-420.", f"The LP-420.\n\n{history}")


@pytest.mark.parametrize(
    "text",
    [
        "On 2 March 2026, Support wrote:\n> Which model?\n\nThe LP-420.",
        "Hi\n\n> Which model?\nThe LP-420.\n> Which colour?\nRed.",
        "It prints this:\n> Error 51",
        "Look.\n\nBegin forwarded message:\n\n> From: cards@example.net\n> Code D-51",
        f"Look.\n\n---------- Forwarded message ----------\n{OUTLOOK}",
        f"My answers are below, in red.\n\n{OUTLOOK} The LP-420.",
        f"{OUTLOOK}\n\nThe LP-420.",
        "Hi\n\nFrom: Support\nSent: Monday\nSubject: Help\n\n> Which model?\n\nThe LP-420.",
        "My trip:\nFrom: Oslo\nTo: Bergen\nDate: 2 March\nPlease refund it.",
        "> Only a quote",
        f"Sent from my iPhone\n\n{OUTLOOK}\n\nThe LP-420.",
        f"CAUTION: This email originated from outside of the organization.\n\n{OUTLOOK}\n\nThe LP-420.",
        f"Seguem as respostas abaixo.\n\n{OUTLOOK} The LP-420.",
        "Replied inline.\n\nOn 2 March 2026, Support wrote:\n> Which model? The LP-420.",
        f"Hi\n\nOn 3/2/26, 9:00 AM, {US} wrote:\n\n    Which model?\n\nThe LP-420.",
        "From my bank.\n\nFrom: Bank <cards@example.net>\nSent: Monday\nSubject: Declined\n\nCode D-51",
        "From my bank.\n\nOn 2 March 2026 at 09:00, Bank <cards@example.net> wrote:\n\nCode D-51",
        "It fails like this.\n\n>>> import desk\n>>> desk.run()",
        "You asked how many users we have\n> 500",
    ],
)
def test_answers_and_forwards_are_never_folded(text):
    assert new_text(text) == text


def test_a_phones_footer_below_history_does_not_keep_it_open():
    assert "model" not in new_text("Yes.\n\nOn 2 March 2026, Support wrote:\n> Which model?\n\nSent from my iPhone")


@pytest.mark.parametrize("subject", ["WG: Declined", "[Acme] FW: Declined"])
def test_a_forward_is_known_by_its_subject(subject):
    mail = parse(eml(f"Look.\n\n{OUTLOOK}", subject, References="<a@example.net>")).mail
    assert mail.text.endswith("Which model?")


@pytest.mark.parametrize("prefix", ["Odp.: ", "Re-2: ", "EXTERNAL: RE: ", "[External Sender] RE: ", "\u200fRe: "])
def test_reply_prefixes(prefix):
    assert (subjects.is_reply(f"{prefix}Help"), subjects.without_prefixes(f"{prefix}Help")) == (True, "Help")


@pytest.mark.parametrize(
    ("sender", "subject", "automated", "bounce"),
    [
        (f"MicrosoftExchange{'3e' * 16}@example.net", "Undeliverable: Re: Help", True, True),
        ("postmaster@example.net", "Onbestelbaar: Re: Help", True, True),
        ("Mail Delivery Subsystem <>", "Returned mail: see transcript for details", True, True),
        ("mailer-daemon@example.net", "Delivery Status Notification (Failure)", True, True),
        ("mailer-daemon@example.net", "Delivery Status Notification (Delay)", True, False),
        ("MAILER-DAEMON (Mail Delivery System)", "Delayed Mail (still being retried)", True, False),
        ("MAILER-DAEMON@example.net", "Successful Mail Delivery Report", True, False),
        ("postmaster@example.net", "Login failure", False, False),
    ],
)
def test_reports_that_have_no_status_part(sender, subject, automated, bounce):
    mail = parse(f"From: {sender}\nSubject: {subject}\n\nSorry.".encode()).mail
    assert (mail.automated, mail.bounce) == (automated, bounce)


@pytest.mark.parametrize(("group", "automated"), [("support@example.com", False), ("users@example.net", True)])
def test_a_support_address_that_is_a_list_still_has_customers(group, automated):
    raw = eml("Hello", Precedence="list", List_Id="<a.example.com>", List_Post=f"<https://a.example>, <mailto:{group}>")
    assert parse(raw, DeskSettings()).mail.automated is automated


@pytest.mark.parametrize(
    ("marks", "automated"),
    [
        ({"Auto_Submitted": "auto-generated (by us)"}, True),
        ({"Precedence": "Bulk"}, True),
        ({"List_Id": "<news.example.net>"}, True),
        ({"List_Unsubscribe": "<mailto:leave@example.net>"}, True),
        ({"X_Autoreply": "yes"}, True),
        ({"Return_Path": "<>"}, True),
        ({"sender": "no-reply@example.net"}, True),
        ({"subject": "Automatische Antwort: Help"}, True),
        ({"subject": "Out of office: Help", "In_Reply_To": "<a@example.com>"}, True),
        ({"subject": "Re: Help (Out of office)", "In_Reply_To": "<a@example.com>"}, True),
        ({"subject": "[Auto-Reply] Re: Help"}, True),
        ({"subject": "AUTO: Ana is out of the office (returning 03/09/2026)"}, True),
        ({"sender": "ne-pas-repondre@example.net"}, True),
        ({"subject": "Out of office: how do I set it?"}, False),
        ({"subject": "Abwesend: Re: Help"}, True),
        ({"sender": "web@example.com", "Auto_Submitted": "auto-generated"}, True),
        ({"sender": "web@example.com", "Reply_To": "ana@example.org", "Auto_Submitted": "auto-replied"}, True),
        ({"sender": "web@example.net", "Reply_To": "ana@example.org", "Auto_Submitted": "auto-generated"}, True),
        ({"sender": "noreply@example.com", "Reply_To": "ana@example.org", "Auto_Submitted": "auto-generated"}, False),
        (
            {"sender": "web@example.com", "Reply_To": "ana@example.org", "List_Unsubscribe": "<https://a.example>"},
            False,
        ),
        ({"Auto_Submitted": "No"}, False),
        ({"Auto_Submitted": "auto-generated", "Resent_From": "<info@example.com>"}, False),
        ({**BY_A_RULE, "X_MS_Exchange_Inbox_Rules_Loop": "info@example.com"}, False),
        ({**BY_A_RULE, "X_MS_Exchange_Inbox_Rules_Loop": "ana@example.org", "Resent_From": "info@example.com"}, True),
        ({"Auto_Submitted": "auto-replied", "Resent_From": "<info@example.com>"}, True),
        ({"X_Auto_Response_Suppress": "All"}, False),
        ({"sender": "bruno.reply@example.org"}, False),
    ],
)
def test_what_counts_as_automated(marks, automated):
    assert parse(eml("Hello", **marks)).mail.automated is automated


@pytest.mark.parametrize(
    ("given", "safe"),
    [
        ("../../.ssh/authorized_keys", "authorized_keys"),
        ("C:\\Users\\ana\\a.pdf", "a.pdf"),
        ("photo\u202egnp.exe", "photognp.exe"),
        ("--help", "help"),
        ("..", "attachment"),
        ("é" * 300 + ".pdf", "é" * 98 + ".pdf"),
    ],
)
def test_attachment_names(given, safe):
    assert safe_name(given) == safe


def test_an_attachment_is_saved_privately_and_over_nothing(desk, tmp_path):
    message = EmailMessage()
    message["From"] = "ana@example.org"
    message.add_attachment(b"\x00\xff", "application", "pdf", filename="../bill.pdf")
    intake.receive(desk.store, desk.config.desk, parse(message.as_bytes()))
    [stored] = desk.store.messages.conversation(1)
    first, second = (attachments.save(desk.store, stored, 0, tmp_path) for _ in range(2))

    assert (first, second) == (tmp_path / "bill.pdf", tmp_path / "bill (2).pdf")
    assert (first.read_bytes(), stat.S_IMODE(first.stat().st_mode)) == (b"\x00\xff", 0o600)


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: TOP + bytes(mime.LARGEST_MAIL), "larger than 50 MB"),
        (lambda: TOP + b"Content-Type: message/rfc822\n\n" * 100, "more than 40 deep"),
        (lambda: multipart(*[b"\nx"] * 2001), "more than 2,000 parts"),
        (lambda: TOP + b"\n" * mime.MOST_LINES, "more than 2,000,000 lines"),
        (lambda: TOP + b"X: y\n" * 300_000, "header is larger than 1 MB"),
    ],
)
def test_beyond_a_limit_a_mail_is_refused_by_name(make, limit):
    with pytest.raises(DeskError, match=limit):
        parse(make())


def test_a_very_long_text_is_cut_for_reading_and_attached_whole():
    text = b"word " * (body.LONGEST_TEXT // 4)
    arrival = parse(TOP + b"\n" + text)
    assert arrival.mail.text.endswith("all of it is attached.]")
    assert arrival.files == [text]


def test_a_group_that_rewrites_from_still_names_the_customer_unverified():
    marks = {"X_Original_From": "Ana <ana@example.org>", "Authentication_Results": "mx.example.com; dmarc=pass"}
    mail = parse(eml("Hello", sender="Ana via Support <support@example.com>", **marks), DeskSettings()).mail
    assert (mail.sender, mail.sender_name, mail.authentication) == ("ana@example.org", "Ana", [])
    assert parse(eml("Hello", sender="bo@example.net", **marks), DeskSettings()).mail.sender == "bo@example.net"


@pytest.mark.parametrize(
    ("subject", "own", "quoted", "stays"),
    [
        ("Re: Help", "My bank sent me this.", "alerts@bank.example", True),
        ("Declined", "Why?", "alerts@bank.example", True),
        ("Re: Help", "Thanks for this.", "agent@example.net", False),
        ("Re: Help", "You sent me this.", "support@example.com", False),
    ],
)
def test_a_quoted_mail_stays_if_it_is_a_third_partys_and_meant_to_be_read(subject, own, quoted, stays):
    text = f"{own}\n\nOn Mon, 2 Mar 2026 at 09:14, Someone <{quoted}> wrote:\n> A payment of $490 was declined."
    assert new_text(text, subject) == (text if stays else own)


@pytest.mark.parametrize(("about", "stays"), [("Your booking", True), ("RE: Help", False)])
def test_a_pasted_mail_of_ours_on_another_matter_is_not_history(about, stays):
    pasted = f"From: support@example.com\nSent: 2 March 2026 09:14\nTo: bo@example.net\nSubject: {about}\n\nAt ten."
    text = f"See here\n\n{pasted}\n\nPlease cancel my add-on."
    assert new_text(text) == (text if stays else "See here")
