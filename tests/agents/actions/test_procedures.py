"""Procedures, and the records that they read."""

import re
from datetime import UTC, datetime

import pytest

from agents.checks import statements
from agents.tools import Query
from agents.tools.procedures.procedure import Procedures
from agents.tools.records.tables import Records
from agents.workers import load_workers
from tickets.util import clock
from tickets.util.errors import DeskError

ASK = "Please refund my charge"
HEAD = f'worker = "billing"\nexamples = ["{ASK}"]\n'


@pytest.fixture
def look_up(tmp_path, monkeypatch):
    """Ana asks for a refund on 20 March 2026."""
    monkeypatch.setattr(clock, "now", lambda: datetime(2026, 3, 20, 12, tzinfo=UTC))

    def look_up(procedure, table, **more):
        (tmp_path / "refund.toml").write_text(HEAD + procedure)
        (tmp_path / "charges.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
        records = Records(tmp_path)
        records.refresh()
        procedures = Procedures(tmp_path, records)
        procedures.refresh(load_workers(tmp_path / "workers"))
        for fault in (*records.faults, *procedures.faults):
            raise fault
        return procedures.look_up(Query(**{"customer": "ana@example.org", "worker": "billing", "text": ASK} | more))

    return look_up


def applies(found):
    return any(evidence.kind == "procedure" for evidence in found)


def holds(look_up, condition, cell, other=""):
    table = f"email;id;x\nana@example.org;1;{cell}\nbo@example.net;2;{other}\n"
    return applies(look_up(f'record = "charges"\nwhen = ["{condition}"]\nreply = "Yes."', table))


@pytest.mark.parametrize(
    ("condition", "true_of", "false_of"),
    [
        ("x = paid", ["Paid"], ["unpaid", ""]),
        ("x != paid", ["failed", ""], ["PAID"]),
        ("x = yes", ["TRUE", "1", "y"], ["no", ""]),
        ("x = no", ["FALSE", "0", ""], ["yes", "maybe"]),
        ("x is set", ["0"], [""]),
        ("x contains pro", ["Team Pro (yearly)"], ["Team"]),
        ("x = 49.5", ["49,50", "$49.50"], ["4950", "n/a"]),
        ("x<=50", ["9", "49,99", "50,00 €", "USD 7"], ["100", "1.000,00", "1,000.00", "", "unlimited"]),
        ("x < 5000", ["1.200"], []),
        ("x >= 2026-03-01", ["2026-03-01T10:00:00Z", "1.3.2026"], ["28 Feb 2026"]),
        ("x within 30 days", ["2026-02-18", "19/03/26", "3/19/2026 9:14", "March 5, 2026", "5-Mar-26"], []),
        ("x within 30 days", ["1773000000", "Thu, 19 Mar 2026 10:00"], ["2026-02-17", "2026-06-01", "1/2/2020", ""]),
        ("x older than 30 days", ["2026-02-17"], ["2026-02-18", ""]),
    ],
)
def test_conditions(look_up, condition, true_of, false_of):
    assert [cell for cell in true_of + false_of if holds(look_up, condition, cell)] == true_of


def test_the_rest_of_the_column_settles_an_ambiguous_cell(look_up):
    assert holds(look_up, "x within 30 days", "03/01/2026", other="02/27/2026")
    assert not holds(look_up, "x within 30 days", "03/01/2026", other="27/02/2026")
    assert holds(look_up, "x > 50", "1.200", other="49,50")
    assert not holds(look_up, "x > 50", "1.200", other="49.50")


@pytest.mark.parametrize(
    ("condition", "cell", "why"),
    [
        ("x within 30 days", "03/01/2026", "could be 2026-01-03 or 2026-03-01"),
        ("x > 50", "1.200", "could be 1.200 or 1200"),
        ("x within 30 days", "week 12", "is not a date"),
        ("x > 50", "5 or 6", "is not a number"),
    ],
)
def test_a_cell_is_never_guessed_at(look_up, condition, cell, why):
    with pytest.raises(DeskError, match=f"charges, line 2: its x, .*{why}"):
        holds(look_up, condition, cell)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_newest_row_that_fits_fills_the_reply_and_the_action(look_up, encoding):
    table = (
        "Email;ID;Date;Amount;Status\r\n"
        "ana@example.org;a;2026-03-01;10,00 €;paid\r\n"
        "Ana Silva <Ana@Example.org>;b;2026-03-02;49,50 €;paid\r\n"
        "ana@example.org;c;2026-03-03;20,00 €;failed\r\n"
        "bo@example.net;d;2026-03-04;30,00 €;paid\r\n"
    )
    procedure = 'record = "charges"\nwhen = ["status = paid"]\nreply = "{Amount} of {date}."\n'
    filled, row = look_up(procedure + 'action = "refund"\namount = "{amount}"', table.encode(encoding))

    assert (filled.text, row.fields["id"]) == ("49,50 € of 2 March 2026.", "b")
    assert (filled.action.kind, filled.action.target, filled.action.amount) == ("refund", row.id, "49,50 €")


@pytest.mark.parametrize(
    "more",
    [
        {"customer": "cy@example.org"},
        {"customer": "bo@example.net"},
        {"customer": ""},
        {"worker": "account"},
        {"rejected": ["procedure:refund"]},
        {"text": "How do I export a board?"},
    ],
)
def test_when_a_procedure_does_not_apply(look_up, more):
    """Cy has no row, and Bo's lacks the amount."""
    procedure, table = (
        'record = "charges"\nreply = "{amount}"',
        "email,amount\nana@example.org,5\nbo@example.net,\n,7\n",
    )

    assert applies(look_up(procedure, table))
    assert not applies(look_up(procedure, table, **more))


REFUND = 'record = "charges"\nwhen = ["date within 30 days"]\nreply = "Done."\naction = "refund"'
CHARGES = """email,id,order,date,amount
ana@example.org,ch_a1,INV-1001,2026-01-09,30.00
ana@example.org,ch_b2,INV-1002,2026-03-05,18.50
ana@example.org,ch_c3,INV-1003,2026-03-12,64.00
"""


@pytest.mark.parametrize(
    ("words", "charge", "warning"),
    [
        ("of £18.50 from 5 March.", "ch_b2", ""),
        ("of 18,50.", "ch_b2", ""),
        ("from March 5th.", "ch_b2", ""),
        ("from 05/03/2026.", "ch_b2", ""),
        ("ch_b2.", "ch_b2", ""),
        ("for inv-1002.", "ch_b2", ""),
        ("for order #1002.", "ch_b2", ""),
        ("from 5 March, not the one from 12 March.", "ch_b2", ""),
        ("from 5 March. The one from 12 March was fine.", "ch_b2", ""),
        (", the last one.", "ch_c3", ""),
        (".", "ch_c3", "Several records fit"),
        ("from March.", "ch_c3", "Several records fit"),
        (". I paid on 5 March.", "ch_b2", "Several records fit"),
        ("from 2 February.", "ch_c3", "2 February, which is not the date of ch_c3"),
        ("ch_b2. Just £11 of it.", "ch_b2", "names £11, but this pays 18.50"),
        ("ch_b2, but only half.", "ch_b2", "only a part"),
    ],
)
def test_the_row_is_the_one_that_the_mail_names_and_a_doubt_is_told(look_up, words, charge, warning):
    filled, row = look_up(REFUND, CHARGES, text=f"{ASK} {words}")

    # Whether the request itself is in doubt is the network's to say, and is tested with it.
    about_the_row = re.sub(r"Check that the customer is asking for this: “.*?”", "", filled.fields.get("warning", ""))
    assert (row.fields["id"], bool(about_the_row.strip())) == (charge, bool(warning))
    assert warning in about_the_row


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("of £30", "ch_a1 fails “date within 30 days” (its date is 2026-01-09)"),
        ("from January", "ch_a1 fails"),
        ("for INV-1001", "ch_a1 fails"),
        ("for INV-2000", "INV-2000 is not among"),
        ("for order 2000", "2000 is not among"),
        ("ch_b2 and ch_c3", "names several records"),
        ("of £18.50 from 12 March", "names several records"),
    ],
)
def test_no_other_row_stands_in_for_the_one_named(look_up, words, why):
    (unmet,) = look_up(REFUND, CHARGES, text=f"{ASK} {words}")

    assert (unmet.kind, unmet.action) == ("unmet", None)
    assert why in unmet.text


def test_the_last_charge_is_the_last_by_date_even_if_it_does_not_fit(look_up):
    table = "email,id,date,amount\nana@example.org,b,2026-03-12,150\nana@example.org,a,2026-03-05,20\n"
    (unmet,) = look_up(REFUND.replace("date within 30 days", "amount < 99"), table, text="Please refund my last charge")

    assert "b fails “amount < 99”" in unmet.text


def test_a_failed_condition_backs_no_claim(look_up):
    found = look_up('record = "charges"\nwhen = ["x = refunded"]\nreply = "Yes."', "email,x\nana@example.org,paid\n")

    assert statements.unbacked("Your payment has been refunded.", "", found, [])


def test_an_operator_can_name_the_row(look_up):
    assert look_up(REFUND, CHARGES, text=f"{ASK} ch_c3.", hint="Use ch_b2")[1].fields["id"] == "ch_b2"


def test_an_mcp_tool_as_the_action(look_up):
    procedure = 'record = "charges"\nreply = "Done."\naction = "crm__tag"\narguments = { name = "{plan}", days = 3 }'
    filled, _ = look_up(procedure, 'email,plan\nana@example.org,"Pro ""X"""\n')

    assert filled.action.details == '{"name": "Pro \\"X\\"", "days": 3}'


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        ('record = "chargs"', "line 4: there is no records/chargs.csv"),
        ('when = ["plan = pro"]', "line 4: plan needs a record"),
        ('record = "charges"\nwhen = ["plann = pro"]', "line 5: records/charges.csv has no column plann"),
        ('record = "stripe/charges"\nwhen = ["plan = pro"]', "line 5: stripe/charges has no column plan"),
        ('when = ["plan == pro"]', "line 4: .*is not like"),
        ('when = ["date within a month"]', "line 4: .*needs a number of days"),
        ('when = ["amount < 49,50"]', "line 4: .*needs a plain number"),
        ('action = "refnud"', "line 4: there is no action called refnud"),
        ('action = "unlock"', "line 4: only the account worker"),
        ('action = "refund"', "line 4: refund needs a record"),
        ('record = "charges"\naction = "refund"', "line 5: refund needs an id column"),
        ('action = "credit"', "line 4: credit needs an amount"),
        ('action = "credit"\namount = "ten"', "line 5: 'ten' is not an amount"),
        ("amount = 10", "line 4: amount needs an action"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_line(look_up, lines, why):
    with pytest.raises(DeskError, match=f"refund.toml, {why}"):
        look_up(f'reply = "Yes."\n{lines}', "email,plan\nana@example.org,pro\n")


def test_a_file_without_an_email_column(look_up):
    with pytest.raises(DeskError, match=r"charges\.csv.*no email column"):
        look_up('reply = "Yes."', "name,plan\nAna,pro\n")
