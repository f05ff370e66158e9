"""Pages that people write to each other and keep."""

from PIL import Image

from nightdesk_ml.generate import figures
from nightdesk_ml.generate.sheet import GREY, WHITE, Sheet, mix


def letter(sheet: Sheet) -> None:
    words = sheet.words
    if sheet.chance(0.85):
        figures.letterhead(sheet)
    sheet.write(words.date(), align=words.pick("l l r"))
    sheet.skip()
    sheet.lines([words.person(), words.company(), *words.address()])
    sheet.skip(1.5)
    if sheet.chance(0.4):
        sheet.write(f"Re: {words.phrase(3, 6)}", bold=True)
        sheet.skip()
    sheet.write(f"Dear {words.pick(f'{words.person()}|Sir or Madam|Customer')},")
    sheet.skip()
    sheet.paragraphs(2, 4, words.pick("l l j"))
    sheet.write(words.pick("Sincerely,|Yours sincerely,|Kind regards,|Yours faithfully,"))
    if sheet.room > 80:
        name = words.person()
        sheet.put(sheet.left, name, 2.2, colour=(20, 40, 120), face=sheet.typeface("hand"))
        sheet.skip(2.6)
        sheet.lines([name, words.phrase(1, 2)])
    figures.footer(sheet)


def memo(sheet: Sheet) -> None:
    words = sheet.words
    if sheet.chance(0.5):
        figures.letterhead(sheet)
    title = words.pick("MEMORANDUM|Memorandum|MEMO|Memo|INTEROFFICE MEMORANDUM|Internal Memo")
    sheet.heading(title, sheet.random.uniform(1.5, 3), words.pick("l l m"))
    case, sheet.leading = sheet.random.choice([str.upper, str.title]), sheet.leading + 0.6
    values = (words.person(), words.person(), words.date(), words.phrase(3, 6))
    labels = [case(label) for label in ("to:", "from:", "date:", words.pick("subject: re:"))]
    sheet.pairs(list(zip(labels, values, strict=True)))
    sheet.leading -= 0.6
    sheet.rule()
    sheet.skip()
    for _ in sheet.times(1, 3):
        sheet.paragraphs(1, 2)
        sheet.bullets(-3, 4, indent=20)
        sheet.skip(0.5)


def email(sheet: Sheet) -> None:
    words, subject = sheet.words, sheet.words.phrase(3, 6)
    sheet.face, sheet.size = sheet.typeface("sans"), sheet.size * 0.9
    sheet.write(words.pick(f"{subject}|{words.person()}|Mail - {words.mailbox()}"), 1.4, True)
    for number in sheet.times(1, 3):
        if sheet.room < 250:
            break
        sheet.rule(colour=GREY if number else None)
        sheet.skip(0.5)
        sender = f"{words.person()} <{words.mailbox()}>"
        sent = f"{words.pick('Monday Tuesday Friday')}, {words.date()} 10:{words.digits(1)}5 AM"
        fields = [("From:", sender), (words.pick("Sent: Date:"), sent), ("To:", words.mailbox())]
        fields.append(("Subject:", words.pick("RE: |FW: |") + subject))
        sheet.pairs(fields, gap=sheet.random.uniform(5, 12))
        sheet.skip(1.5)
        sheet.write(f"{words.pick('Hi Hello')} {words.person().split()[0]},")
        sheet.skip()
        sheet.paragraphs(1, 2)
        sheet.lines([words.pick("Thanks,|Best,|Regards,"), words.person(), words.company()])
        sheet.skip(2)


def resume(sheet: Sheet) -> None:
    words, align = sheet.words, sheet.words.pick("l m")
    sheet.size *= 0.9
    if sheet.chance(0.35):
        top, shade = sheet.y, sheet.random.choice([sheet.tint, mix(sheet.accent, WHITE, 0.6)])
        sheet.box(0, 0, 260, sheet.height, shade)
        sheet.left, sheet.right = 35, 240
        figures.logo(sheet, 70, 120)
        sheet.y += 140
        for title in ("CONTACT", "SKILLS", "LANGUAGES", "INTERESTS"):
            sheet.heading(title)
            sheet.lines([words.phrase(1, 2) for _ in sheet.times(3, 6)])
        sheet.left, sheet.right, sheet.y, align = 290, sheet.width - 50, top, "l"
    sheet.write(words.person(), sheet.random.uniform(1.8, 3), True, sheet.accent, align)
    sheet.write(words.pick(f"Curriculum Vitae|{words.mailbox()} / {words.digits(9)}"), align=align)
    case, ruled = sheet.random.choice([str.upper, str.title]), sheet.chance(0.6)
    for title in ("profile", words.pick("experience|work history"), "education", "skills"):
        sheet.heading(case(title))
        if ruled and sheet.room > 0:
            sheet.rule(colour=sheet.accent)
        sheet.skip(0.3)
        if title in ("profile", "skills"):
            sheet.write(words.prose(1, 3))
            continue
        for _ in sheet.times(2, 3):
            if sheet.room > 40:
                sheet.put(sheet.right, f"{(year := words.year()) - 3} - {year}", align="r")
            sheet.write(words.company(), bold=True)
            sheet.bullets(1, 4, indent=10)
            sheet.skip(0.4)


def handwritten(sheet: Sheet) -> None:
    uniform, words = sheet.random.uniform, sheet.words
    sheet.face, sheet.size = sheet.typeface("hand"), uniform(26, 40)
    sheet.ink = sheet.random.choice([(20, 35, 130), (30, 30, 35), (80, 80, 85)])
    sheet.box(0, 0, sheet.width, sheet.height, mix(WHITE, (255, 245, 170), uniform(-0, 0.6)))
    if sheet.chance(0.65):
        top = sheet.y
        while sheet.room > -40:
            sheet.skip()
            sheet.box(0, sheet.y - 5, sheet.width, 0.4, (160, 185, 220))
        sheet.box(sheet.left - 12, 0, 0.4, sheet.height, (225, 140, 140))
        sheet.y = top
    for _ in sheet.times(5, 12):
        sheet.write(words.sentence(3, 18), uniform(0.94, 1.06), indent=uniform(0, 40))
        sheet.skip(sheet.random.choice([0, 0, 1]))
    # A gentle warp takes the regularity out of the typeface.
    cells, (width, height) = 9, sheet.image.size
    knots = {
        (i, j): (width * i / cells + uniform(-5, 5), height * j / cells + uniform(-5, 5))
        for i in range(cells + 1)
        for j in range(cells + 1)
    }
    mesh = [
        (
            (
                width * i // cells,
                height * j // cells,
                width * (i + 1) // cells,
                height * (j + 1) // cells,
            ),
            (*knots[i, j], *knots[i, j + 1], *knots[i + 1, j + 1], *knots[i + 1, j]),
        )
        for i in range(cells)
        for j in range(cells)
    ]
    bilinear = Image.Resampling.BILINEAR
    sheet.image = sheet.image.transform(
        (width, height), Image.Transform.MESH, mesh, bilinear, fillcolor=WHITE
    )


def file_folder(sheet: Sheet) -> None:
    uniform = sheet.random.uniform
    card = sheet.random.choice([(232, 205, 150), (240, 222, 175), sheet.colour(0.7)])
    tab, top = uniform(20, sheet.width - 360), uniform(70, 110)
    sheet.box(tab, top - 55, 340, 60, mix(card, GREY, 0.15))
    sheet.box(15, top, sheet.width - 30, sheet.height - top - 15, card)
    sheet.box(15, top + 14, sheet.width - 30, 1, mix(card, GREY, 0.7))
    sheet.box(tab + 20, top - 46, 300, 40, WHITE)
    sheet.y, sheet.face = top - 42, sheet.typeface(sheet.words.pick("hand sans mono"))
    sheet.put(tab + 30, f"{sheet.words.phrase(1, 2)} {sheet.words.year()}", 1.4, True)
