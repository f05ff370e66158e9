"""Pages of tables, fields and boxes."""

from nightdesk_ml.generate import figures
from nightdesk_ml.generate.sheet import WHITE, Sheet

INVOICE_TERMS = (
    "INVOICE|Invoice no.|Date|Bill to|Description|Qty|Unit price|Amount|Subtotal|Tax|Total due",
    "Invoice|Number|Due date|Customer|Item|Quantity|Rate|Total|Net|VAT 20%|Total",
    "Tax Invoice|Invoice #|Issued|Sold to|Service|Hours|Price|Line total|Subtotal|GST|Balance",
    "Rechnung|Rechnungsnr.|Datum|An|Bezeichnung|Menge|Preis|Betrag|Netto|MwSt.|Gesamt",
    "FACTURE|Facture n°|Date|Client|Désignation|Qté|Prix|Montant|Total HT|TVA|Total TTC",
    "Factura|Número|Fecha|Cliente|Concepto|Cant.|Precio|Importe|Base|IVA|Total",
)
FIELDS = (
    "First name|Last name|Date of birth|Address|City|State|Postal code|Telephone|Email|Employer|"
    "Account number|Identification number|Signature|Date|Country|Occupation|Reference"
)


def invoice(sheet: Sheet) -> None:
    words = sheet.words
    title, number, date, client, *terms = sheet.random.choice(INVOICE_TERMS).split("|")
    sheet.size *= sheet.random.uniform(0.8, 1)
    title_first = sheet.chance(0.4)
    if title_first:
        sheet.heading(title, sheet.random.uniform(1.6, 3.2), words.pick("l r m"))
    if sheet.chance(0.85):
        figures.letterhead(sheet)
    top = sheet.y
    facts = [(number, f"{words.year()}-{words.digits(5)}"), (date, words.date())]
    facts += [(words.phrase(1, 1), words.digits(7)) for _ in sheet.times(0, 3)]
    sheet.pairs(facts, start=0.58, gap=8)
    sheet.y = top
    for party in [client, words.phrase(1, 1)][: sheet.random.randint(1, 2)]:
        sheet.write(party, bold=True)
        sheet.lines([words.company(), words.person(), *words.address()])
        sheet.skip(sheet.random.uniform(1, 3))
    if not title_first:
        sheet.heading(
            f"{title} {words.pick(words.digits(6) + '|')}", sheet.random.uniform(1.2, 2.2)
        )
    items = [
        [str(line + 1), words.phrase(2, 4), words.digits(1), words.money(), words.money(4)]
        for line in sheet.times(1, sheet.random.choice([4, 12]))
    ]
    sheet.table([["#", *terms[:4]], *items], [0.5, 4.5, 1.3, 1.7, 1.8], "llrrr")
    for label in terms[4:]:
        if sheet.room > 20:
            sheet.put(sheet.across(0.62), label, bold=label == terms[-1])
            sheet.write(words.money(4), bold=label == terms[-1], align="r")
            sheet.skip(0.3)
    sheet.skip(2)
    sheet.lines([words.sentence(), f"IBAN {words.digits(18)}"][: sheet.random.randint(0, 2)], 0.9)
    figures.footer(sheet)


def budget(sheet: Sheet) -> None:
    words, year = sheet.words, sheet.words.year()
    sheet.margins(sheet.random.uniform(40, 80))
    sheet.size *= 0.85
    title = words.pick("Budget|Annual Budget|Operating Budget|BUDGET SUMMARY|Expense Forecast")
    sheet.heading(f"{title} {year}", 1.9, align := words.pick("l m"))
    sheet.write(words.company(), align=align)
    sheet.skip()
    columns = words.pick(
        f"Budget,Actual,Variance|Q1,Q2,Q3,Q4,Total|{year - 1},{year},{year + 1},Change|"
        "Jan,Feb,Mar,Apr,May,Jun,Total"
    ).split(",")
    for part in ["Income", "Expenses", "Personnel", "Capital"][: sheet.random.randint(2, 4)]:
        labels = [*(words.phrase(1, 2) for _ in sheet.times(4, 14)), "Total"]
        rows = [[label, *(f"{int(words.digits(5)):,}" for _ in columns)] for label in labels]
        sheet.table([[part, *columns], *rows], [2.6] + [1] * len(columns), "l" + "r" * len(columns))


def _fields(sheet: Sheet, style: str, filled: bool) -> None:
    count, height = sheet.random.randint(1, 3), sheet.size * 2.7
    top, width = sheet.y, (sheet.right - sheet.left) / count
    for column in range(count):
        x, sheet.y = sheet.left + column * width, top + 2
        sheet.put(x + 3, sheet.words.pick(FIELDS), 0.8)
        if style == "cells":
            sheet.box(x, top, width, height)
        elif style == "lines":
            sheet.box(x, top + height - 6, width - 14, 0.4)
        else:
            shade = sheet.tint if style == "shaded" else None
            sheet.box(x + 3, top + sheet.size * 1.1, width - 14, height / 2, shade)
        if filled:
            sheet.y = top + sheet.size * 1.15
            sheet.put(x + 12, sheet.words.person(), colour=(20, 35, 130))
    sheet.y = top + height


def _numbered_line(sheet: Sheet, number: int, ticks: bool) -> None:
    right, sheet.right = sheet.right, sheet.right - 150
    sheet.put(sheet.left + 4, str(number), bold=True)
    sheet.write(sheet.words.sentence(4, 24, " ." * sheet.random.randint(0, 14)), indent=28)
    sheet.right, step = right, sheet.size * sheet.leading
    sheet.skip(-1)
    if ticks:
        for x, answer in ((right - 110, "Yes"), (right - 50, "No")):
            sheet.box(x, sheet.y + 2, 10, 10)
            sheet.put(x + 14, answer)
    else:
        sheet.put(right - 124, str(number), bold=True, align="m")
        sheet.box(right - 138, sheet.y - 2, 28, step + 3)
        sheet.box(right - 110, sheet.y - 2, 110, step + 3)
    sheet.y += step + 3


def form(sheet: Sheet) -> None:
    words, official = sheet.words, sheet.chance(0.55)
    style, filled = words.pick("cells lines shaded boxes"), sheet.chance(0.3)
    title = f"{words.phrase(1, 3).title()} {words.pick('Application Request Claim Return')}"
    if official:
        sheet.margins(sheet.random.uniform(35, 60))
        sheet.face, sheet.size, sheet.y = sheet.typeface("sans"), sheet.size * 0.78, 50
        sheet.accent, style = sheet.ink, "cells"
        sheet.put(sheet.left, f"Form {words.digits(3)}", 1.9, True)
        sheet.put(sheet.right, str(words.year()), 1.9, True, align="r")
        sheet.write(title, 1.5, True, align="m")
        sheet.write(words.sentence(6, 9), align="m")
    else:
        if sheet.chance(0.6):
            figures.letterhead(sheet)
        sheet.heading(f"{title} Form", 1.7, words.pick("l m"))
    number, fill = 0, sheet.random.choice([sheet.accent, sheet.tint])
    for part in sheet.times(2, 8):
        if sheet.room < 90:
            break
        sheet.skip(0.4)
        sheet.box(sheet.left, sheet.y - 1, sheet.right - sheet.left, sheet.size * 1.3, fill)
        label = f"{'Part' if official else 'Section'} {part + 1}: {words.phrase()}"
        sheet.write(label, 1, True, WHITE if fill == sheet.accent else None, indent=4)
        sheet.skip(0.3)
        numbered, ticks = part and sheet.chance(0.8 if official else 0.2), sheet.chance(0.3)
        for _ in sheet.times(4, 14) if numbered else sheet.times(2, 5):
            if sheet.room > 50 and numbered:
                _numbered_line(sheet, number := number + 1, ticks)
            elif sheet.room > 50:
                _fields(sheet, style, filled)
        if sheet.chance(0.3):
            sheet.write(words.prose(1, 4), 0.9)


def questionnaire(sheet: Sheet) -> None:
    words, round_marks = sheet.words, sheet.chance(0.5)
    kind = words.pick("Survey|Questionnaire|Feedback Survey|Satisfaction Survey")
    sheet.heading(f"{words.phrase(1, 2).title()} {kind}", 1.8, words.pick("l m"))
    sheet.write(f"Please tick one answer for each question. {words.sentence()}")
    scales = "Yes,No,Not sure|Poor,Fair,Good,Excellent|Never,Rarely,Often,Always|1,2,3,4,5|"
    bold, stacked = sheet.chance(0.5), sheet.random.random()
    for number in range(1, 16):
        if sheet.room < 130:
            break
        sheet.skip(0.8)
        opening = words.pick("How often|Do you|How satisfied are you with|Which|Would you")
        sheet.write(f"{number}. {opening} {words.sentence(3, 10, '?').lower()}", bold=bold)
        sheet.skip(0.3)
        answers, down = (
            words.pick(scales + "Agree,Neutral,Disagree").split(","),
            sheet.chance(stacked),
        )
        for place, answer in enumerate(answers):
            x = sheet.across(0.04 + (0 if down else place / len(answers)))
            mark = sheet.draw.ellipse if round_marks else sheet.draw.rectangle
            mark([sheet.px(v) for v in (x, sheet.y + 2, x + 12, sheet.y + 14)], outline=sheet.ink)
            sheet.put(x + 20, answer)
            sheet.skip(down or place == len(answers) - 1)


def specification(sheet: Sheet) -> None:
    words = sheet.words
    words.topic, sheet.size = "technical", sheet.size * 0.9
    if sheet.chance(0.6):
        figures.letterhead(sheet)
    kind = "Product Specification|TECHNICAL DATA SHEET|Specifications|SAFETY DATA SHEET"
    sheet.heading(words.pick(kind), 1.9, words.pick("l m"))
    sheet.pairs([("Product", words.phrase()), ("Part no.", words.digits(7)), ("Revision", "B")])
    for number in sheet.times(3, 6):
        sheet.heading(f"{number + 1}. {words.phrase(1, 3)}", 1.1)
        if sheet.chance(0.2):
            sheet.bullets(2, 5)
        elif sheet.chance(0.15) and sheet.room > 150:
            figures.diagram(sheet, 130)
        else:
            rows = [[words.phrase(1, 3), words.measure(), f"± {words.digits(1)}"] for _ in range(8)]
            head = [words.pick("Parameter Property"), "Value", "Tolerance"]
            sheet.table([head, *rows[: sheet.random.randint(3, 8)]], [3, 2, 1], "llm")
    figures.footer(sheet)
