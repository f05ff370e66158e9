"""Pages made for an audience."""

from collections.abc import Iterator

from nightdesk_ml.generate import figures
from nightdesk_ml.generate.sheet import GREY, WHITE, Sheet, mix


def _columns(sheet: Sheet, count: int, gutter: float = 22) -> Iterator[int]:
    """Move the sheet to the top of each column in turn."""
    left, right, top = sheet.left, sheet.right, sheet.y
    step = (right - left + gutter) / count
    for column in range(count):
        sheet.left, sheet.y = left + column * step, top
        sheet.right = sheet.left + step - gutter
        yield column
    sheet.left, sheet.right = left, right


def _passage(sheet: Sheet, kind: str) -> None:
    words = sheet.words
    if kind == "formula":
        sheet.write(words.sentence(5, 40, ":"), align="j")
        sheet.skip(0.7)
        if sheet.room > 30:
            sheet.put(
                sheet.across(0.47), words.formula()[:46], align="m", face=sheet.typeface("italic")
            )
            sheet.write(f"({words.digits(2)})", align="r")
        sheet.skip(0.7)
    elif kind == "figure":
        figures.figure(sheet, sheet.random.uniform(140, 330))
        sheet.write(f"Figure {words.digits(1)}: {words.prose(1, 3)}", 0.88, align="j")
        sheet.skip()
    elif kind == "table":
        sheet.write(f"Table {words.digits(1)}: {words.sentence()}", 0.88, align="m")
        figures.numbers(sheet, 3, 9)
    elif kind == "reference":
        source = f"{words.person()} and {words.person()}. {words.sentence(5, 12)}"
        sheet.write(f"[{words.digits(2)}] {source} J. {words.phrase(1, 2)}, {words.year()}.", 0.9)
        sheet.skip(0.3)
    else:
        if sheet.chance(0.25):
            sheet.heading(f"{words.digits(1)}.{words.digits(1)} {words.phrase()}", 1.1)
        sheet.write(words.prose(2, 8), align="j")
        sheet.skip(0.3)


def scientific_publication(sheet: Sheet) -> None:
    words, uniform, count = sheet.words, sheet.random.uniform, sheet.random.randint(1, 2)
    words.topic, sheet.accent, sheet.tint = "science", sheet.ink, WHITE
    sheet.face = sheet.typeface("journal" if sheet.chance(0.8) else "serif")
    sheet.margins(uniform(60, 90) if count == 2 else uniform(90, 180))
    sheet.size = uniform(12, 14) if count == 2 else uniform(13.5, 16.5)
    sheet.leading = uniform(1.15, 1.7 if count == 1 and sheet.chance(0.3) else 1.28)
    sheet.bottom -= uniform(0, 80)
    if sheet.chance(0.6):
        sheet.put(sheet.right, words.digits(2), 0.85, align="r")
        sheet.write(words.pick(f"Journal of {words.phrase()}|{words.person()} et al."), 0.85)
    sheet.skip(uniform(1, 3))
    if sheet.chance(0.25):
        sheet.heading(words.sentence(6, 12, "").title(), 1.6, "m")
        sheet.lines([f"{words.person()}, {words.person()}", words.company()], align="m")
        sheet.heading("Abstract", 1, "m")
        sheet.write(words.prose(4, 7), 0.9, align="j")
        sheet.skip(1.5)
    mixes = "text formula|formula formula text|text text figure|text table figure formula|"
    kinds = words.pick(mixes + "text|text formula figure|reference|figure")
    for _ in _columns(sheet, count):
        while sheet.room > 20:
            _passage(sheet, words.pick(kinds))


def scientific_report(sheet: Sheet) -> None:
    words = sheet.words
    words.topic = words.pick("science technical")
    figures.letterhead(sheet)
    kind = words.pick("Technical Report|Laboratory Report|Study Report|RESEARCH PROGRESS REPORT")
    cover = sheet.chance(0.3)
    sheet.skip(9 * cover)
    sheet.heading(kind, 2, align := "m" if cover else words.pick("l m"))
    sheet.write(words.sentence(5, 10, "").title(), 1.3, align=align)
    sheet.skip(1 + 5 * cover)
    facts = [("Report no.", words.digits(6)), ("Author", words.person()), ("Date", words.date())]
    sheet.pairs(facts, start=0.3 * cover)
    for number, title in enumerate([] if cover else ["Summary", "Method", "Results", "Conclusion"]):
        sheet.heading(f"{number + 1}. {title}")
        sheet.paragraphs(1, 1)
        if title == "Results":
            _passage(sheet, words.pick("figure table"))
    figures.footer(sheet)


def news_article(sheet: Sheet) -> None:
    words, count = sheet.words, sheet.random.choice([1, 3, 3, 4])
    words.topic, sheet.face, sheet.leading = "news", sheet.typeface("serif"), 1.18
    sheet.margins(sheet.random.uniform(40, 70))
    sheet.size = 15 if count == 1 else 12
    name = f"The {words.company().split()[0]} {words.pick('Times Herald Post News Gazette')}"
    sheet.write(name, sheet.random.uniform(1.5, 4.5), True, align=words.pick("l m"))
    sheet.rule()
    sheet.write(f"{words.date()} / News / Business / Sport / Opinion", 0.85)
    sheet.rule()
    sheet.skip()
    sheet.write(words.phrase(4, 8), sheet.random.uniform(2.4, 4), True)
    sheet.write(f"By {words.person()}, staff reporter", colour=GREY)
    sheet.skip(0.5)
    if sheet.chance(0.7):
        figures.picture(sheet, sheet.random.uniform(160, 340))
    for _ in _columns(sheet, count, 14):
        while sheet.room > 20:
            if sheet.chance(0.1):
                sheet.write(words.phrase(), 1.5, True)
            sheet.write(words.prose(1, 3), align="j" if count > 1 else "l")
            sheet.skip(0.4)


def advertisement(sheet: Sheet) -> None:
    words, uniform, align = sheet.words, sheet.random.uniform, sheet.words.pick("l m m")
    sheet.accent = sheet.colour(0.45)
    if sheet.chance(0.6):
        sheet.box(0, 0, sheet.width, sheet.height, sheet.colour(uniform(0.15, 0.4)))
        sheet.ink = WHITE
    offers = "SALE|Grand Opening|Save 30% today|NEW|Summer Sale|50% OFF|Try it free|Special offer"
    for part in sheet.random.sample(["offer", "picture", "words"], 3):
        if part == "offer":
            sheet.write(words.pick(offers), uniform(4, 7), True, align=align)
        elif part == "picture":
            figures.picture(sheet, uniform(300, 450))
        else:
            sheet.write(words.sentence(3, 7, "!"), uniform(1.8, 2.6), align=align)
        sheet.skip()
    sheet.y = sheet.bottom - 70
    sheet.box(
        sheet.across(0.2), sheet.y - 14, sheet.across(0.8) - sheet.across(0.2), 64, sheet.accent
    )
    call = words.pick(f"Shop now|Call {words.digits(8)}|Only {words.money(2)}|Visit us today")
    sheet.write(call, 2, True, WHITE, "m")


def _theme(sheet: Sheet) -> None:
    uniform, theme = sheet.random.uniform, sheet.words.pick("plain plain dark fade band edge")
    if theme in ("dark", "fade"):
        dark = theme == "dark"
        first = sheet.colour(uniform(0, 0.22) if dark else 0.95)
        second = mix(first, sheet.colour(0.3 if dark else 0.75), sheet.random.choice([0, 1]))
        for y in range(0, sheet.height, 4):
            sheet.box(0, y, sheet.width, 4, mix(first, second, y / sheet.height))
        if dark:
            sheet.ink, sheet.accent, sheet.tint = WHITE, sheet.colour(0.8), mix(first, GREY, 0.4)
    elif theme == "band":
        sheet.box(0, 0, sheet.width, uniform(12, 35), sheet.accent)
        sheet.box(0, sheet.height - uniform(15, 45), sheet.width, 45, sheet.accent)
    elif theme == "edge":
        sheet.box(0, 0, uniform(12, 40), sheet.height, sheet.accent)


def presentation(sheet: Sheet) -> None:
    words, uniform = sheet.words, sheet.random.uniform
    words.topic, sheet.size, sheet.y = (
        words.pick("talk talk office"),
        uniform(22, 34),
        uniform(35, 60),
    )
    sheet.margins(uniform(50, 90))
    _theme(sheet)
    kind = words.pick("title bullets bullets bullets split figure listing listing table")
    align, bold = words.pick("l l m"), sheet.chance(0.5)
    if kind == "title":
        sheet.y = sheet.height * uniform(0.25, 0.45)
    sheet.write(words.phrase(1, 4), uniform(1.4, 2.1), bold, sheet.accent, align)
    if sheet.chance(0.25):
        sheet.rule(colour=sheet.accent)
    sheet.skip(0.7)
    if kind == "title":
        sheet.lines([words.person(), words.date()][: sheet.random.randint(0, 2)], align=align)
    elif kind == "figure":
        figures.figure(sheet, sheet.room - 30)
    elif kind == "table":
        figures.numbers(sheet, 2, 6)
    elif kind == "split":
        for column in _columns(sheet, 2):
            figures.figure(sheet, sheet.room * 0.8) if column else sheet.bullets(2, 5)
    elif kind == "listing":
        sheet.bullets(0, 1)
        sheet.face, size = sheet.typeface("mono"), uniform(0.55, 0.85)
        for _ in sheet.times(4, 18):
            colour = sheet.accent if sheet.chance(0.3) else None
            sheet.write(words.code(), size, colour=colour, indent=sheet.random.choice([0, 40, 80]))
    else:
        for _ in sheet.times(2, 4):
            sheet.bullets(1, 2)
            sheet.bullets(-2, 3, 0.8, 45)
    if sheet.chance(0.6):
        sheet.y = sheet.height - 62
        sheet.put(sheet.left, words.company(), 0.45, colour=GREY)
        sheet.put(sheet.right, words.digits(2), 0.45, colour=GREY, align="r")
