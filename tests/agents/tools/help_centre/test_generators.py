"""Each site generator's syntax leaves its prose, and nothing else."""

# ruff: noqa: E501

import pytest

from agents.tools.help_centre.articles import LONGEST, read_article


def parts(text, source="a.mdx", folder=None):
    return [(passage.heading, passage.text) for passage in read_article(source, text, folder).passages]


def text_of(text, **where):
    return "\n\n".join(text for _, text in parts(text, **where))


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        # Docusaurus
        ("import A from '@theme/A';\nimport {\n  B,\n  C,\n} from \"b\"\n\nimport your data first.", "import your data first."),
        ("export const Box = ({a}) => (\n  <b>\n\n{a}</b>\n);\n\nSave.", "Save."),
        ("export const days = 30;\n\nWithin {days} days, at /users/{id}.", "Within 30 days, at /users/{id}."),
        ("{/* ask\n\nlegal */}\n\nSave.\n\n[//]: # (ask (Bo) first)", "Save."),
        (":::danger[Last chance]\nIt goes.\n:::", "Last chance:\n\nIt goes."),
        ("::::note\nOne.\n:::warning\nTwo.\n:::\n::::", "One.\n\nWarning: Two."),
        ('<Tabs values={[{a: 1}]}>\n  <TabItem value="w" label="Web">\n    Click **Save**.\n  </TabItem>\n</Tabs>', "Web:\n\nClick Save."),
        ("<img src={require('./a.png').default} style={{width: 5}} />\n\nSave.", "Save."),
        ('<Cta\n  onClick={() => go("a > b")}\n/>\n\nUse <Badge color="red">Pro</Badge>{" "}plans.', "Use Pro plans."),
        ("<head>\n  <title>Other</title>\n</head>\n\nSave.", "Save."),
        ("Add:\n\n```jsx\nimport A from 'a';\n<A>{{ b }}</A>\n```", "Add:\n\n    import A from 'a';\n    <A>{{ b }}</A>"),
        ("Add:\n\n    <Location />\n    {% a %}", "Add:\n\n    <Location />\n    {% a %}"),
        ("Type `<Name>` or `{{ a }}`, then <YOUR_KEY>.", "Type <Name> or {{ a }}, then <YOUR_KEY>."),
        # Mintlify
        ('<Steps>\n  <Step title="Open">\n    Go in.\n  </Step>\n  <Step title="Run">\n    ```sh\n    go\n    ```\n  </Step>\n</Steps>', "1. Open\n   Go in.\n2. Run\n       go"),
        ("<Warning>It is **final**.</Warning>\n<Note>Or not.</Note>", "Warning: It is final.\n\nOr not."),
        ('1. Open it.\n\n   <Tip>Be quick.</Tip>\n\n2. Save.', "1. Open it.\n   Be quick.\n2. Save."),
        ('<ParamField path="limit" type="int">\n  At most 9.\n</ParamField>', "limit:\n\nAt most 9."),
        ("{user.groups?.includes('staff') && <Note>Override it.</Note>}\n\nPay.", "Pay."),
        ("{ isBeta ? (\n  <p>New.</p>\n) : null }\n\n{plans.map((x) => <li key={x}>{x}</li>)}\n\nPay {a, b}.", "Pay {a, b}."),
        # Hugo
        ('See [plans]({{< ref "a.md" >}}) first, or not.\n\nPay.\n\n{{< youtube a1 >}}', "Pay."),
        ('{{< tabs >}}\n{{% tab "Mac" %}}\nDrag it.\n{{% /tab %}}\n{{< /tabs >}}', "Mac:\n\nDrag it."),
        ('+++\n[params]\nfee = "$5"\n+++\nIt costs {{< param fee >}}.{{/* ask */}}', "It costs $5."),
        ("{{< highlight sh >}}\n# a\n{{< /highlight >}}", "    # a"),
        ("{{< comment >}}Staff only.{{< /comment >}}Pay.", "Pay."),
        # Jekyll
        ("{% comment %}\nStaff only.\n{% endcomment %}\nPay [now]({{ site.baseurl }}/pay).\n{: .note }", "Pay now."),
        ('{% include note.html content="Keep **it**." %}', "Keep it."),
        ("{% if site.pro %}Call.{% else %}Write.{% endif %}", "Call."),
        ("{% if false %}Old.{% endif %}New.", "New."),
        ("Type {% raw %}{{ name }}{% endraw %} or {{first_name}}.", "Type {{ name }} or {{first_name}}."),
        ("* TOC\n{:toc}\n\nOpen {{ site.product_name }}.", "Open [product name]."),
        ('{% if jekyll.environment == "development" %}Test.{% else %}Pay.{% endif %}', "Pay."),
        ('{% unless jekyll.environment == "production" %}Test.{% endunless %}Pay.', "Pay."),
        ('{% case page.os %}{% when "mac" %}Drag.{% when "win" %}Run.{% endcase %} Pay.', "Drag. Pay."),
        ("{% capture tip %}Keep **it**.{% endcapture %}\n{% include note.html content=tip %}", "Keep it."),
        ("1. TOC\n{:toc}\n\nPay.", "Pay."),
        # MkDocs
        ('!!! warning\n\n    It is final.\n\n    Really.\n\nPress ++ctrl+s++ :material-check:', "Warning: It is final.\n\nReally.\n\nPress Ctrl+S"),
        ('=== "Mac"\n\n    1. Drag.\n\n=== "Linux"\n\n    Run it.', "Mac:\n\n1. Drag.\n\nLinux:\n\nRun it."),
        ("[Pay](a.md){ .md-button } now. {# ask #}", "Pay now."),
        # VitePress
        ("---\nfee: $5\n---\n<script setup>\nimport A from './A.vue'\n</script>\n\n[[toc]]\n\nPay {{ $frontmatter.fee }}.", "Pay $5."),
        ("::: code-group\n```sh [npm]\nnpm i\n```\n:::", "npm:\n\n    npm i"),
        ('<template v-if="isStaff">Override.</template>\n\n<p v-if="false">Old.</p>\n\nPay.', "Pay."),
        ("```js\ngo() // [!code focus]\n```", "    go()"),
        # GitBook
        ("{% if visitor.claims.isStaff %}\nOverride it.\n{% endif %}\nPay.", "Pay."),
        ("<table><thead><tr><th>Plan</th><th data-hidden>Cost</th><th>Price</th></tr></thead><tr><td>Solo</td><td>$1</td><td>$9</td></tr></table>", "Plan / Price:\n- Solo: $9"),
        ('{% hint style="danger" %}\nIt is final.&#x20;\n{% endhint %}', "Danger: It is final."),
        ("{% stepper %}\n{% step %}\n### Open\nGo in.\n{% endstep %}\n{% step %}\nSave.\n{% endstep %}\n{% endstepper %}", "1. Open\n   Go in.\n2. Save."),
        ('Pay.\n\n{% content-ref url="a.md" %}\n[a.md](a.md)\n{% endcontent-ref %}', "Pay."),
        # HTML in any of them
        ("<table><tr><th>Plan</th><th>Seats</th><th>Price</th></tr><tr><th>Solo</th><td>1</td><td>$12</td></tr></table>", "- Solo (Seats: 1; Price: $12)"),
        ("<table>\n  <tr>\n\n    <td rowspan=2>EU</td><td>5</td>\n  </tr>\n\n    <tr><td>6</td></tr>\n</table>", "- EU: 5\n- EU: 6"),
        ("<div hidden>Staff only.</div>\n\nPay.", "Pay."),
    ],
)  # fmt: skip
def test_only_the_prose_is_left(written, plain):
    assert text_of(written) == plain


@pytest.mark.parametrize(
    "written",
    [
        "##\xa0Can I pay?\n\nYes.",
        "**Can I pay?**\n\nYes.",
        "**Q: Can I pay?**\nA: Yes.",
        "<details>\n<summary>Can I <b>pay</b>?</summary>\nYes.\n</details>",
        "<details><summary>\n\n### Can I pay?\n\n</summary>\n\nYes.\n\n</details>",
        '<AccordionGroup>\n  <Accordion title="Can I pay?">\n    Yes.\n  </Accordion>\n</AccordionGroup>',
        '??? question "Can I pay?"\n    Yes.',
        "::: details Can I pay?\nYes.\n:::",
        '{{% expand "Can I pay?" %}}Yes.{{% /expand %}}',
        "<dl><dt>Can I pay?</dt><dd>Yes.</dd></dl>",
    ],
)
def test_a_question_is_a_heading_however_it_is_written(written):
    assert parts(f"# FAQ\n\n{written}") == [("Can I pay?", "Yes.")]


def test_what_follows_an_accordion_is_not_under_it():
    written = "# T\n\n## Cards\n\n<details><summary>Amex</summary>No.</details>\n\nOthers work."
    assert parts(written) == [("Cards › Amex", "No."), ("Cards", "Others work.")]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("As noted above, exports take a day.", "Exports take a day."),
        ("As noted in the steps above, it is slow. The options are listed in the first section above.", "It is slow."),
        ("Choose Save, as shown in the screenshot below.", "Choose Save."),
        ("Choose Save (see the image below). See the screenshot for more.", "Choose Save."),
        ("Choose Save. It looks like this:\n\n![](a.png)\n\nThen wait.", "Choose Save.\n\nThen wait."),
        ("Choose Save:\n\n![](a.png)", "Choose Save."),
        ("Choose Save. See [exports](exports.md) for more.", "Choose Save."),
        ("The addresses are listed [here](/dns).", "The addresses are listed on our website."),
        ("Choose Save. Still stuck? [Contact us](https://a.example/contact).", "Choose Save."),
        ("Choose Save. If you have any questions, please contact our support team.", "Choose Save."),
        ("If it still fails, restart the app or contact us.", "If it still fails, restart the app."),
        ("To move your plan, [contact us](/c) with the new name.", "To move your plan, reply to this email with the new name."),
        ("If it persists, contact us with your logs.", "If it persists, reply to this email with your logs."),
        ("For a quote, email us at sales@a.example.", "For a quote, email us at sales@a.example."),
        ("Attach a screenshot. Sizes above 5 MB fail.", "Attach a screenshot. Sizes above 5 MB fail."),
        ("It is easy. Follow these steps:\n\n{% include lost.md %}", "It is easy."),
        ("Pay.\n\nRead on:\n\n- [One](a.md)\n- [Two](b.md)\n\nOr wait a while, and pay on the day.", "Pay.\n\nOr wait a while, and pay on the day."),
    ],
)  # fmt: skip
def test_a_passage_stands_alone(written, plain):
    assert text_of(written) == plain


def test_steps_under_headings_are_one_passage():
    written = "# T\n\nDo this:\n\n## Step 1: Open\n\nGo in.\n\n## Step 2: Save\n\nPress it.\n\n## Limits\n\nNone."
    steps = "Do this:\n\nStep 1: Open\n\nGo in.\n\nStep 2: Save\n\nPress it."
    assert parts(written) == [("", steps), ("Limits", "None.")]


def test_a_section_that_announces_its_subsections_holds_them():
    written = "# T\n\nThere are two ways:\n\n## Card\n\nAt once.\n\n## Bank\n\nIn a day."
    assert parts(written)[0] == ("", "There are two ways:\n\nCard:\n\nAt once.\n\nBank:\n\nIn a day.")


@pytest.mark.parametrize(
    "written",
    [
        "import Fee from './_fee.mdx';\n\n<Fee />",
        "import Fee from '@site/docs/billing/_fee.mdx';\n\n<Fee />",
        "{% include fee.md %}",
        '{% include "../.gitbook/includes/fee.md" %}',
        '--8<-- "docs/_includes/fee.md"',
        "<!--@include: ./_fee.mdx-->",
        '{{% include "fee" %}}',
    ],
)
def test_includes_and_variables_are_filled_in(tmp_path, written):
    for name in ("billing/_fee.mdx", "_includes/fee.md", ".gitbook/includes/fee.md"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("---\na: b\n---\nIt costs **{{ site.fee }}**. <!-- for now -->\n")
    (tmp_path / "_config.yml").write_text("fee: $5")
    article = read_article("billing/a.md", written, tmp_path)
    assert ([passage.text for passage in article.passages], article.missing) == (["It costs $5."], [])
    assert len(article.includes) == 2


@pytest.mark.parametrize("name", ["../outside.md", "internal/notes.md", "staff.md", "lost.md"])
def test_an_include_that_is_outside_internal_or_lost_is_named_and_not_read(tmp_path, name):
    folder = tmp_path / "knowledge"
    (folder / "internal").mkdir(parents=True)
    (tmp_path / "outside.md").write_text("Secret.")
    (folder / "internal/notes.md").write_text("Secret.")
    (folder / "staff.md").write_text("---\ninternal: true\n---\nSecret.")
    article = read_article("a.md", f"Pay.\n\n{{% include {name} %}}", folder)
    assert ([passage.text for passage in article.passages], article.missing) == (["Pay."], [name])


def test_a_file_that_includes_itself_ends(tmp_path):
    (tmp_path / "a.md").write_text(written := "Pay.\n\n{% include a.md %}\n\n{% include a.md %}")
    assert read_article("a.md", written, tmp_path).missing == ["a.md"]


@pytest.mark.parametrize(
    ("source", "written", "why"),
    [
        ("a.md", "---\ndraft: true\n---\nPay.", "it is a draft"),
        ("a.md", "+++\ndraft = true\n+++\nPay.", "it is a draft"),
        ("a.md", "---\ntitle: a: b\npublished: false\n---\nPay.", "it is a draft"),
        ("a.md", "---\ndraft: false\nredirect_from: /b\n---\nPay.", ""),
        ("a.md", "---\nredirect_to: /b\n---\nPay.", "it only redirects to another page"),
        ("a.md", "# A\n\nThis page has moved to [B](b.md).", "it only redirects to another page"),
        ("a.html", '<meta http-equiv="refresh" content="0; url=/b"><p>Wait.', "it only redirects to another page"),
        ("b/_index.md", "# Billing\n\nAll about paying.", "it is an index page"),
        ("all.md", "# All\n\nRead on.\n\n- [Refunds](a.md): how they work\n- [Cards](b.md)", "it is an index page"),
        ("index.mdx", 'Welcome.\n\n<Card title="Pay" href="/pay">How to pay</Card>', "it is an index page"),
        ("refunds/index.md", "# Refunds\n\nWithin 30 days.", ""),
        ("_fee.mdx", "It costs $5.", "it is a part of other pages"),
        ("a.md", "# A\n\n![](a.png)", "it has no text to quote"),
        pytest.param("a.md", "a" * (LONGEST + 1), "it is longer than 2,000,000 characters", id="long"),
        pytest.param("a.md", "<b>" * 3000 + "a", "its markup is nested too deeply", id="deep"),
    ],
)
def test_what_is_no_source_says_why(source, written, why):
    article = read_article(source, written)
    assert (article.left_out, bool(article.passages)) == (why, not why)


@pytest.mark.parametrize(
    ("source", "settings", "link"),
    [
        ("b/my file.mdx", "a: b", "https://a.example/docs/b/my%20file"),
        ("b/index.md", "a: b", "https://a.example/docs/b"),
        ("b/c.md", "slug: pay", "https://a.example/docs/b/pay"),
        ("b/c.md", "slug: /pay", "https://a.example/docs/pay"),
        ("b/c.md", "permalink: /docs/pay/", "https://a.example/docs/pay/"),
        ("b/c.md", "url: /help/pay/", "https://a.example/help/pay/"),
        ("b/c.md", "url: https://b.example/pay", "https://b.example/pay"),
        ("b/c.md", "internal: yes\nurl: https://b.example/pay", ""),
        ("Internal/c.md", "a: b", ""),
    ],
)
def test_a_link_follows_the_articles_own_address_and_only_when_links_are_on(source, settings, link):
    article = read_article(source, f"---\n{settings}\n---\nPay.")
    assert article.link(source, "https://a.example/docs/{slug}") == link
    assert article.internal == (not link)
    assert article.link(source, "") == ""


@pytest.mark.parametrize("main", ["main", "div"])
def test_a_built_page_loses_its_menus(main):
    page = f"""<html><head><title>Refunds | Acme</title><meta name="description" content="Money back"></head><body>
    <header><a href="/">Acme</a> <a href="/in">Sign in to your account</a></header>
    <div class="sidebar"><ul><li><a href="/a">How to change your plan</a></li></ul></div>
    <{main} class="content"><div class="breadcrumbs">Home / Billing</div><h1>Refunds<a class="headerlink">¶</a></h1>
    <p>We refund any plan within thirty days of the payment, to the card that paid for it.</p>
    <h2>Asking for one</h2><ul role="tablist"><li role="tab">Web</li><li role="tab">App</li></ul>
    <div role="tabpanel"><ol><li>Open <code>Billing</code> from the menu.</li><li>Choose Refund.</li></ol></div>
    <div role="tabpanel" hidden><p>Ask the store that sold you the app.</p></div>
    <button>Copy</button></{main}><div class="footer"><p>Copyright Acme, all rights reserved.</p></div></body></html>"""
    article = read_article("a.html", page)
    assert (article.title, article.description) == ("Refunds", "Money back")
    assert [(passage.heading, passage.text) for passage in article.passages] == [
        ("", "We refund any plan within thirty days of the payment, to the card that paid for it."),
        (
            "Asking for one",
            "Web:\n\n1. Open Billing from the menu.\n2. Choose Refund.\n\nApp:\n\nAsk the store that sold you the app.",
        ),
    ]


def test_mdx_takes_variables_from_a_snippet(tmp_path):
    (tmp_path / "vars.mdx").write_text("export const days = 5;")
    article = read_article("a.mdx", "import { days, fee } from '/vars.mdx';\n\nIn {days} days, for {fee}.", tmp_path)
    assert (article.passages[0].text, article.missing) == ("In 5 days, for [fee].", ["fee"])


def test_a_page_for_some_groups_of_readers_is_internal():
    assert read_article("a.mdx", '---\ngroups: ["admin"]\n---\nOverride it.').internal


def test_a_jekyll_collection_is_linked_without_its_underscore():
    assert read_article("_docs/a.md", "Pay.").link("_docs/a.md", "https://a.test/{slug}") == "https://a.test/docs/a"


@pytest.mark.parametrize(("escaped", "title"), [(r"Hi \ud83d\ude00", "Hi 😀"), (r"Hi \UFFFFFFFF", r"Hi \UFFFFFFFF")])
def test_an_escape_in_a_title_does_not_stop_the_indexing(escaped, title):
    assert read_article("a.md", f'---\ntitle: "{escaped}"\n---\nPay.').title == title
