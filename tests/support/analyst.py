"""Three whole briefs on invented subjects: sources, claims and drafts, written as a capable model would."""

# ruff: noqa: E501

import re
from dataclasses import dataclass

from support import briefs, documents


@dataclass
class Case:
    question: str
    files: dict
    pages: dict
    tasks: dict
    """For each task, its claims as (text, file or page, quote...)."""
    draft: str
    statements: int

    def furnish(self, machine, server):
        """Gives the `--source` options, and each task's claims as a researcher would write them."""
        where = {name: str(machine.write(f"deal room/{name}", data)) for name, data in self.files.items()}
        where |= {name: server.page(name, html) for name, html in self.pages.items()}
        tasks = {
            id: [briefs.claim(text, where[name], *quotes) for text, name, *quotes in claims]
            for id, claims in self.tasks.items()
        }
        return ["deal room", *(where[name] for name in self.pages)], tasks

    def with_planted(self, *sentences):
        return f"{self.draft}\n" + "\n\n".join(sentences) + "\n"

    def script(self, tasks, verification=None, **stages):
        stages = {"synthesis": self.draft, "verification": verification or self.verifier, **stages}
        return briefs.crew(tasks, **stages)

    def verifier(self, request):
        """It fails a statement with a figure that the draft lacks, as the one that tests it has."""
        known = set(re.findall(r"\d+(?:[.,]\d+)*", self.draft))
        return briefs.judging(request, lambda text: set(re.findall(r"\d+(?:[.,]\d+)*", text)) <= known)


def page(title, date, *paragraphs):
    head = f'<title>{title}</title><meta property="article:published_time" content="{date}T09:00:00Z">'
    body = "".join(each if each.startswith("<") else f"<p>{each}</p>" for each in paragraphs)
    return f"<html><head>{head}</head><body><nav><a href='/'>Home</a></nav><article>{body}</article></body></html>"


VANS = Case(
    "We replace 20 delivery vans in 2026. Should we buy the Voltra E3 or the Norden Cargo? Our longest route matters most.",
    {
        "voltra-offer.pdf": documents.pdf(
            [(16, "Voltra E3 fleet offer"), "", "The Voltra E3 costs $48,000 per van, delivered."],
            [
                "The Voltra E3 has a rated range of 310 km.",
                "Its battery is covered by a warranty of 8 years.",
                "Delivery takes 26 weeks from the order.",
            ],
            foot="Page {page}",
        ),
        "norden-quote.docx": documents.word(
            "# Price",
            "The Norden Cargo costs $42,500 per van, delivered.",
            "# Specification",
            "The Norden Cargo has a rated range of 250 km. The battery warranty runs for 5 years.",
            "Norden delivers within 12 weeks of an order.",
        ),
        "routes.xlsx": documents.workbook(
            {
                "Routes": [
                    ["Route", "Daily distance (km)", "Vans"],
                    ["City", 90, 11],
                    ["Suburbs", 140, 5],
                    ["Coast", 205, 4],
                ]
            }
        ),
    },
    {
        "/winter-test": page(
            "Electric vans in the cold",
            "2025-02-11",
            "<h2>Results</h2>",
            "In our winter test the Voltra E3 covered 242 km on one charge.",
            "The Norden Cargo managed 181 km in the same test.",
            "<h2>Method</h2>",
            "We drove one van of each model, half loaded. Neither maker took part in the test.",
        )
    },
    {
        "t1": [
            ("The Voltra E3 costs $48,000 per van, delivered.", "voltra-offer.pdf"),
            ("The Voltra E3 has a rated range of 310 km.", "voltra-offer.pdf"),
            (
                "The Voltra E3's battery warranty is 8 years.",
                "voltra-offer.pdf",
                "Its battery is covered by a warranty of 8 years.",
            ),
            (
                "Voltra delivers 26 weeks after the order.",
                "voltra-offer.pdf",
                "Delivery takes 26 weeks from the order.",
            ),
        ],
        "t2": [
            ("The Norden Cargo costs $42,500 per van, delivered.", "norden-quote.docx"),
            ("The Norden Cargo has a rated range of 250 km.", "norden-quote.docx"),
            (
                "The Norden Cargo's battery warranty is 5 years.",
                "norden-quote.docx",
                "The battery warranty runs for 5 years.",
            ),
            ("Norden delivers within 12 weeks of an order.", "norden-quote.docx"),
        ],
        "t3": [
            ("The Coast route is 205 km a day and uses 4 vans.", "routes.xlsx", "Coast | 205 | 4"),
            ("The Suburbs route is 140 km a day and uses 5 vans.", "routes.xlsx", "Suburbs | 140 | 5"),
            ("The City route is 90 km a day and uses 11 vans.", "routes.xlsx", "City | 90 | 11"),
            (
                "In a winter test the Voltra E3 covered 242 km on one charge.",
                "/winter-test",
                "In our winter test the Voltra E3 covered 242 km on one charge.",
            ),
            (
                "The Norden Cargo managed 181 km in the winter test.",
                "/winter-test",
                "The Norden Cargo managed 181 km in the same test.",
            ),
            (
                "The winter test used one half-loaded van of each model.",
                "/winter-test",
                "We drove one van of each model, half loaded.",
            ),
        ],
    },
    """\
# Voltra for the coast, Norden for the rest

**Split the order.** Buy the Voltra E3 for the Coast route, and the cheaper Norden Cargo for the other routes. \
The Coast route is 205 km a day [t3.1]. In an independent winter test the Voltra covered 242 km on one charge, \
and the Norden only 181 km [t3.4, t3.5].

## How the vans compare

| | Voltra E3 | Norden Cargo |
|---|---|---|
| Price per van | $48,000 [t1.1] | $42,500 [t2.1] |
| Rated range | 310 km [t1.2] | 250 km [t2.2] |
| Winter range | 242 km [t3.4] | 181 km [t3.5] |
| Battery warranty | 8 years [t1.3] | 5 years [t2.3] |
| Delivery | 26 weeks [t1.4] | 12 weeks [t2.4] |

Two differences decide the matter:

1. **Range.** In winter the Norden falls 24 km short of the Coast route [t3.1, t3.5] [= 205 - 181]. \
The Voltra has 37 km to spare [t3.1, t3.4] [= 242 - 205].
2. **Price.** The Voltra costs $5,500 more per van [t1.1, t2.1] [= 48,000 - 42,500]. \
That is a premium of 12.9% [t1.1, t2.1] [= (48,000 - 42,500) / 42,500 * 100].
   - The Suburbs route is 140 km a day and the City route 90 km [t3.2, t3.3].
   - The extra range would go unused on those routes.

## Recommendation

Order Voltras for the Coast route first, since they take longer to arrive. \
Putting Nordens on the other 16 vans' routes saves $88,000 [t1.1, t2.1, t3.2, t3.3] \
[= (48,000 - 42,500) * (11 + 5)] [= 11 + 5].

## What is uncertain

The winter test used one half-loaded van of each model [t3.6]. A fully loaded van may do worse, so try a Voltra \
on the Coast route before signing. The sources say nothing about the cost of servicing a mixed fleet.
""",
    21,
)

RESULTS = Case(
    "Summarise Halden Foods' 2024 results for the board.",
    {
        "accounts.xlsx": documents.workbook(
            {
                "Income": [
                    ["Halden Foods income statement ($ in millions)"],
                    ["", "2024", "2023"],
                    ["Revenue", 412.6, 350.0],
                    ["Operating profit", 49.5, 45.5],
                    ["Net profit", 31.2, 33.0],
                ],
                "Regions": [
                    ["Revenue by region ($ in millions)"],
                    ["Region", "2024", "2023"],
                    ["Nordics", 268.2, 255.5],
                    ["Germany", 144.4, 94.5],
                ],
            }
        ),
        "annual-report.pdf": documents.pdf(
            [
                (16, "Halden Foods annual report 2024"),
                "",
                "Halden bought the German bakery Korn in March 2024.",
            ],
            ["Korn added $41.0 million to revenue in 2024."],
            [
                "Net debt was $96 million at the end of 2024, against $40 million a year",
                "earlier. Interest costs rose to $7.9 million in 2024.",
            ],
            head="Halden Foods",
            foot="{page}",
        ),
        "cfo-memo.docx": documents.word(
            "# Outlook",
            "Management expects revenue growth of 6% to 8% in 2025.",
            "The forecast assumes that wheat prices stay flat.",
        ),
    },
    {
        "/food-sector": page(
            "Food makers in 2024",
            "2025-03-20",
            "Revenue of listed Nordic food makers grew 4.1% in 2024.",
            "The survey covers the larger firms of the region, and was made in February.",
        )
    },
    {
        "t1": [
            (
                "Halden's revenue was $412.6 million in 2024 and $350 million in 2023.",
                "accounts.xlsx",
                "Revenue | 412.6 | 350",
            ),
            (
                "Halden's operating profit was $49.5 million in 2024 and $45.5 million in 2023.",
                "accounts.xlsx",
                "Operating profit | 49.5 | 45.5",
            ),
            (
                "Halden's net profit was $31.2 million in 2024 and $33 million in 2023.",
                "accounts.xlsx",
                "Net profit | 31.2 | 33",
            ),
            (
                "Revenue in Germany was $144.4 million in 2024 and $94.5 million in 2023.",
                "accounts.xlsx",
                "Germany | 144.4 | 94.5",
            ),
        ],
        "t2": [
            ("Halden bought the German bakery Korn in March 2024.", "annual-report.pdf"),
            ("Korn added $41.0 million to revenue in 2024.", "annual-report.pdf"),
            (
                "Net debt was $96 million at the end of 2024, against $40 million a year earlier.",
                "annual-report.pdf",
            ),
            ("Interest costs rose to $7.9 million in 2024.", "annual-report.pdf"),
            ("Management expects revenue growth of 6% to 8% in 2025.", "cfo-memo.docx"),
            ("The forecast assumes that wheat prices stay flat.", "cfo-memo.docx"),
            ("Revenue of listed Nordic food makers grew 4.1% in 2024.", "/food-sector"),
        ],
    },
    """\
# Halden Foods in 2024: bigger, but less profitable

Halden grew fast in 2024, but it bought much of that growth and kept less of each sale. \
Revenue rose from $350 million in 2023 to $412.6 million in 2024 [t1.1]. \
That is growth of 17.9% [t1.1] [= (412.6 - 350) / 350 * 100]. \
Net profit fell 5.5% [t1.3] [= (31.2 - 33) / 33 * 100].

## The figures

| $ million | 2023 | 2024 | Change |
|---|---|---|---|
| Revenue | 350 | 412.6 | +17.9% [t1.1] [= (412.6 - 350) / 350 * 100] |
| Operating profit | 45.5 | 49.5 | +8.8% [t1.2] [= (49.5 - 45.5) / 45.5 * 100] |
| Net profit | 33 | 31.2 | -5.5% [t1.3] [= (31.2 - 33) / 33 * 100] |

## What drove them

- **An acquisition.** Halden bought the German bakery Korn in March 2024, and Korn added $41.0 million to revenue [t2.1, t2.2]. \
Without Korn, revenue grew 6.2% [t1.1, t2.2] [= (412.6 - 41.0 - 350) / 350 * 100]. \
Listed Nordic food makers grew 4.1% [t2.7]. So the existing business still beat its peers, though by far less than the headline suggests.
- **Germany.** Germany now gives 35% of revenue [t1.1, t1.4] [= 144.4 / 412.6 * 100].
- **Thinner margins.** The operating margin slipped from 13.0% to 12.0% [t1.1, t1.2] [= 45.5 / 350 * 100] [= 49.5 / 412.6 * 100].
- **More debt.** Net debt rose by $56 million, to $96 million [t2.3] [= 96 - 40]. Interest costs rose to $7.9 million [t2.4].

## Outlook

Management expects revenue growth of 6% to 8% in 2025, assuming that wheat prices stay flat [t2.5, t2.6]. \
The board should not take 17.9% as the new normal. Its first question should be how the debt will be paid down.
""",
    18,
)

CHARGE = Case(
    "Should Eastport bring in a congestion charge like Marlow's? What do we know, and how sure is it?",
    {
        "marlow-evaluation.pdf": documents.pdf(
            [
                (16, "The Marlow charge after two years"),
                "",
                "Marlow began its congestion charge on 1 June 2021.",
            ],
            [
                "Car traffic in the zone fell 18% between 2019 and 2023.",
                "Traffic on the ring road rose 6% over the same years.",
                "The study could not separate the charge from the rise in home working.",
            ],
            ['The authors call the effect on shops "small and hard to measure".'],
            foot="Page {page}",
        ),
        "legal-note.docx": documents.word(
            "# Powers",
            "Eastport may not levy a road charge without the consent of the regional council.",
            "# Use of income",
            "Any surplus must be spent on public transport.",
        ),
        "forecast.xlsx": documents.workbook(
            {
                "Forecast": [
                    ["Yearly forecast for Eastport (£ in millions)"],
                    ["Item", "Amount"],
                    ["Income from charges", 14.2],
                    ["Running costs", 5.1],
                ]
            }
        ),
    },
    {
        "/poll": page(
            "What Eastport thinks of a charge",
            "2022-10-03",
            "In a poll of 812 residents, 41% backed a charge and 47% opposed it.",
            "Among night workers, 72% said that no bus runs at the hours when they travel.",
        )
    },
    {
        "t1": [
            ("Marlow began its congestion charge on 1 June 2021.", "marlow-evaluation.pdf"),
            (
                "Car traffic in Marlow's zone fell 18% between 2019 and 2023.",
                "marlow-evaluation.pdf",
                "Car traffic in the zone fell 18% between 2019 and 2023.",
            ),
            (
                "Traffic on Marlow's ring road rose 6%.",
                "marlow-evaluation.pdf",
                "Traffic on the ring road rose 6% over the same years.",
            ),
            (
                "The study could not separate the charge from the rise in home working.",
                "marlow-evaluation.pdf",
            ),
            ('The authors call the effect on shops "small and hard to measure".', "marlow-evaluation.pdf"),
        ],
        "t2": [
            (
                "Eastport may not levy a road charge without the consent of the regional council.",
                "legal-note.docx",
            ),
            ("Any surplus must be spent on public transport.", "legal-note.docx"),
            (
                "Eastport's forecast income from charges is £14.2 million a year.",
                "forecast.xlsx",
                "Income from charges | 14.2",
            ),
            (
                "Eastport's forecast running costs are £5.1 million a year.",
                "forecast.xlsx",
                "Running costs | 5.1",
            ),
            ("In a poll of 812 residents, 41% backed a charge and 47% opposed it.", "/poll"),
            ("Among night workers, 72% said that no bus runs at the hours when they travel.", "/poll"),
        ],
    },
    """\
# A congestion charge for Eastport

**Bottom line:** the evidence supports a trial, but not yet a permanent charge. \
A charge would probably cut traffic and pay for itself. The case rests on a single town, however.

## What happened in Marlow

Marlow began its charge on 1 June 2021 [t1.1]. Car traffic in the zone fell 18% between 2019 and 2023, while \
traffic on the ring road rose 6% [t1.2, t1.3]. Some drivers therefore seem to have gone around the zone rather than \
stayed away. The evaluation calls the effect on shops "small and hard to measure" [t1.5].

## Money and powers

Eastport forecasts £14.2 million of income and £5.1 million of running costs a year [t2.3, t2.4]. \
That leaves a surplus of £9.1 million [t2.3, t2.4] [= 14.2 - 5.1]. Any surplus must be spent on public transport [t2.2]. \
Eastport may not levy a charge without the regional council's consent [t2.1].

## Caveats

Three things call for caution:

- The Marlow study could not separate the charge from the rise in home working [t1.4]. \
The 18% is therefore best read as an upper limit.
- In a poll of 812 residents, 41% backed a charge and 47% opposed it [t2.5]. The poll dates from 2022, and opinion may have moved.
- Among night workers, 72% said that no bus runs when they travel [t2.6]. A charge would fall hardest on people who have no alternative.

## Recommendation

Seek the regional council's consent for a trial, exempt night hours, and count traffic on the roads around the zone from the start.
""",
    19,
)
CASES = {"comparison": VANS, "financial summary": RESULTS, "policy question": CHARGE}
