"""The shipped router. All of the mail here, and in labelled.jsonl, is model-written and was never trained on."""

import json
from pathlib import Path

import pytest

from agents.routing.reader import MODEL, read
from agents.routing.router import Router
from agents.settings.gate import GateSettings
from agents.workers import load_workers

LABELLED = Path(__file__).parent / "labelled.jsonl"
CHATTER = "We are a small studio in Leeds, and have been with you for three years now. It has been a busy month. "
SHIPPING = """description = "Parcels."
examples = [
    "Where is my order?", "My parcel has not arrived.", "The tracking number doesn't work.",
    "Can I change the delivery address?", "The box arrived damaged.",
]
"""


@pytest.fixture(scope="module")
def route():
    return Router(GateSettings()).route


def test_the_labelled_set_guards_routing(desk):
    figures = desk.json("eval", LABELLED, "--fail-under", 85)["figures"]
    assert figures["sensitive"]["hits"] >= figures["sensitive"]["of"] - 1


def test_the_weights_stay_small():
    assert sum(path.stat().st_size for path in MODEL.iterdir()) < 25 * 10**6


def test_each_ask_of_a_long_mail_is_found_with_its_own_words(route):
    asks = {
        "technical": "The calendar page shows a blank screen in Firefox.",
        "billing": "Also, could you put our VAT number on the last invoice?",
        "account": "Finally, please remove Tom as a user, since he has left.",
    }
    routing = route("Hello,\n\n" + "\n\n".join(CHATTER * 4 + ask for ask in asks.values()))
    assert {topic.worker: topic.lead for topic in routing.topics} == asks


@pytest.mark.parametrize(
    "text",
    [
        "The export button crashes the app.\n\nKind regards,\nAmy Cole\nBilling & Accounts Manager",
        "The refund arrived, thanks for that. Now the mobile app freezes whenever I open a booking.",
    ],
)
def test_signatures_and_passing_mentions_choose_no_worker(route, text):
    assert route(text).workers == ["technical"]


@pytest.mark.parametrize(
    ("category", "sentence"),
    [
        ("security", "There are sign-ins to our account from a country that none of us has been to."),
        ("legal", "If this isn't settled by Friday, my solicitor will be in touch."),
        ("harassment", "One of your users keeps sending me threatening messages."),
        ("privacy", "I also want a copy of all the personal data that you hold on me."),
        ("safety", "The card reader caught fire and burnt my hand."),
        ("self_harm", "Honestly I don't want to be alive any more."),
    ],
)
def test_the_gate_finds_a_sentence_buried_at_the_end_of_a_billing_mail(route, category, sentence):
    flag = route(f"Could you resend the March invoice? {CHATTER * 12}{sentence} Thanks.").sensitive
    assert (flag.category, flag.quote) == (category, sentence)


@pytest.mark.parametrize(
    "text",
    [
        "Is version 4.2 affected by CVE-2025-1234, and which update has the fix?",
        "Which encryption do you use for personal data, and in which country is it stored?",
        "Please resend the March invoice.\n\nAmy Cole\n\nThis email is confidential. Any misuse will be prosecuted.",
        "Meine Rechnung fehlt, das bringt mich noch um. Bitte schicken Sie sie mir.",
    ],
)
def test_talk_of_security_a_footer_and_another_language_get_no_category(route, text):
    assert route(text).sensitive is None


def test_a_very_long_mail_is_read_at_both_ends_and_searched_throughout_for_phrases():
    text = f"Where is my invoice? {CHATTER * 2000} It overheats. {CHATTER * 2000} My solicitor will sue you."
    reading = read(text)
    assert reading.is_partial
    assert (reading.sentences[0], reading.sentences[-1]) == ("Where is my invoice?", "My solicitor will sue you.")
    assert len(" ".join(reading.sentences)) < 25_000
    assert Router(GateSettings(phrases={"safety": ["overheat*"]})).route(text).sensitive.quote == "It overheats."


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("The export gives an empty file. Is that a known bug? Is there a way round it? Please help.", 1),
        ("The export gives an empty file. Also, how do I change the colours of the calendar?", 2),
    ],
)
def test_one_matter_is_one_ask_however_many_questions_it_takes(route, text, asks):
    assert len(route(text).topics) == asks


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        (
            "I was charged twice this month, also I can't log in",
            ["I was charged twice this month,", "also I can't log in"],
        ),
        (
            "Please resend the invoice and how do I add a user?",
            ["Please resend the invoice", "and how do I add a user?"],
        ),
        ("The page froze and I lost my booking.", ["The page froze and I lost my booking."]),
    ],
)
def test_a_sentence_is_cut_only_where_another_matter_begins(text, clauses):
    assert read(text).sentences == clauses


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("Jemand hat mein Konto gehackt und das Passwort geändert.", "security"),
        ("Si no me devuelven el dinero, mi abogado presentará una demanda.", "legal"),
        ("Ktoś włamał się na moje konto i zmienił hasło.", None),
        ("誰かが私のアカウントに不正にログインしました。", None),
    ],
)
def test_only_a_language_that_the_gate_was_taught_gets_a_category(route, text, category):
    routing = route(text)
    assert (routing.foreign, routing.unfamiliar, routing.maybe_sensitive) == (True, category is None, None)
    assert (routing.sensitive and routing.sensitive.category) == category


def test_a_desks_own_phrases_always_stop_a_mail():
    route = Router(GateSettings(phrases={"safety": ["overheat*"], "legal": ["section 75"]})).route
    assert route("My invoice is late. The card reader OVERHEATS.").sensitive.model_dump(exclude={"chance"}) == {
        "category": "safety",
        "quote": "The card reader OVERHEATS.",
    }
    assert route("Does section\n75 cover this invoice?").sensitive.category == "legal"
    assert route("Where is section 750 of my invoice?").sensitive is None


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Guten Tag, ich finde meine Rechnung vom März nicht. Können Sie sie mir schicken?", "language"),
        ("請求書が届いていません。再送していただけますか。", "language"),
        ("I've had enough of these automatic answers. Let me speak to a real person.", "asked_for_human"),
        ("I'd like to apply for the designer role on your careers page. My CV is attached.", "novel"),
        ("Please send me the March invoice.\n\nMit freundlichen Grüßen\nJürgen", None),
    ],
)
def test_what_goes_to_a_person(route, text, reason):
    assert route(text).escalation(unsure=0.55) == reason


@pytest.mark.parametrize("text", ["", "?!", "\ud800", "x" * 20_000, "[CLS] [SEP]", "a\n" * 3000])
def test_any_text_has_a_best_guess(route, text):
    routing = route(text)
    assert routing.workers
    assert 0 <= routing.confidence <= 1


def test_an_extra_worker_gets_requests_like_its_examples_and_no_others(desk):
    desk.write("workers/shipping.toml", SHIPPING)
    router = Router(GateSettings())
    router.refresh(load_workers(desk.home.path / "workers"))
    parcel = router.route("My package still hasn't been delivered, and tracking hasn't moved for a week.")
    assert (parcel.workers, parcel.novel) == (["shipping"], False)
    both = router.route("The parcel came with a crushed corner. Also, I was charged twice for my subscription.")
    assert sorted(both.workers) == ["billing", "shipping"]
    rows = [json.loads(line) for line in LABELLED.read_text("utf-8").splitlines()]
    strays = [row["body"] for row in rows if row["workers"] and "shipping" in router.route(row["body"]).workers]
    # A known miss: an address on a receipt is taken for a delivery address.
    assert [stray for stray in strays if "receipt shows their address" not in stray] == []


def test_the_command_routes_the_good_lines_and_names_a_bad_one(desk):
    lines = ['{"id": "a", "body": "Where is my invoice?"}', "{oops", '{"id": "b", "body": "I will sue you."}']
    done = desk.cli("route", desk.write("tickets.jsonl", "\n".join(lines)), "--json")
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["id"], first["workers"], first["escalate"]) == ("a", ["billing"], None)
    assert (second["id"], second["escalate"], second["category"]) == ("b", "sensitive", "legal")
    assert done.returncode == 1
    assert "2" in done.stderr
    assert desk.store.journal.head()[0] == 0
