"""Drawings for generated pages. Each fills the sheet's column to a height, and moves below it."""

import math

from PIL import Image, ImageDraw, ImageFilter

from nightdesk_ml.generate.sheet import WHITE, Sheet, mix


def logo(sheet: Sheet, x: float, side: float = 46) -> None:
    centre = (sheet.px(x + side / 2), sheet.px(sheet.y + side / 2))
    for radius, fill in ((side / 2, sheet.accent), (side / 4, sheet.tint)):
        corners, turn = sheet.random.choice([3, 4, 6, 30]), sheet.random.choice([0, 45, 90])
        sheet.draw.regular_polygon((*centre, sheet.px(radius)), corners, turn, fill)


def picture(sheet: Sheet, height: float) -> None:
    """A landscape of hills under a sun, in place of a photograph."""
    uniform = sheet.random.uniform
    size = (sheet.px(sheet.right - sheet.left), sheet.px(height))
    sky, ground = sheet.colour(uniform(0.6, 0.85)), sheet.colour(0.2)
    scene = Image.new("RGB", size, sky)
    draw = ImageDraw.Draw(scene)
    draw.circle((uniform(0, size[0]), size[1] * 0.3), size[1] * 0.14, mix(sky, WHITE, 0.8))
    for depth in (0.35, 0.5, 0.65, 0.82):
        ridge = [(size[0] * i / 8, size[1] * (depth + uniform(-0.12, 0.12))) for i in range(9)]
        draw.polygon([*ridge, size, (0, size[1])], mix(sky, ground, depth + 0.15))
    sheet.image.paste(
        scene.filter(ImageFilter.BoxBlur(1)), (sheet.px(sheet.left), sheet.px(sheet.y))
    )
    sheet.y += height + 8


def chart(sheet: Sheet, height: float) -> None:
    uniform, top = sheet.random.uniform, sheet.y
    left, width = sheet.across(0.12), sheet.across(0.92) - sheet.across(0.12)
    sheet.box(left, top, width, height)
    for tick in range(5):
        sheet.y = top + height * tick / 4.3
        sheet.put(left - 5, str(100 - 25 * tick), 0.65, align="r")
    kind = sheet.words.pick("bars curves curves dots")
    for series in sheet.times(1, 3):
        colour, pace, phase = sheet.colour(0.45), uniform(1, 7), uniform(0, 6)
        count = 7 if kind == "bars" else 40
        for step in range(count):
            x, next_x = (left + width * (step + i) / count for i in (0, 1))
            y, next_y = (
                top + height * (0.5 + 0.4 * math.sin(phase + pace * (step + i) / count))
                for i in (0, 1)
            )
            if kind == "bars":
                sheet.box(x + width * (series + 0.5) / 30, y, width / 32, top + height - y, colour)
            elif kind == "dots":
                sheet.box(x, y + uniform(-0.08, 0.08) * height, 3, 3, colour)
            else:
                sheet.draw.line([sheet.px(v) for v in (x, y, next_x, next_y)], colour, 2)
    sheet.y = top + height + 14


def diagram(sheet: Sheet, height: float) -> None:
    top, columns, rows = sheet.y, sheet.random.randint(2, 4), sheet.random.randint(1, 3)
    step = (sheet.right - sheet.left) / columns
    fill = sheet.random.choice([None, sheet.colour(0.55)])
    for row in range(rows):
        for column in range(columns):
            x, y, tall = sheet.left + column * step, top + row * height / rows, height / rows * 0.6
            sheet.box(x, y, step * 0.75, tall, fill)
            if column:
                sheet.box(x - step * 0.25, y + tall / 2, step * 0.25, 1, sheet.ink)
            sheet.y = y + tall / 2 - sheet.size / 2
            sheet.put(x + step * 0.375, sheet.words.phrase(1, 1)[:9], 0.75, align="m")
    sheet.y = top + height


def figure(sheet: Sheet, height: float) -> None:
    """Any of the drawings, if there is room for it."""
    if sheet.room > height + 20:
        sheet.random.choice([chart, chart, chart, diagram, picture])(sheet, height)


def numbers(sheet: Sheet, least: int, most: int) -> None:
    """A table of measurements."""
    columns, words = sheet.random.randint(2, 4), sheet.words
    head = [words.phrase(1, 1) for _ in range(columns + 1)]
    body = [
        [words.phrase(1, 2), *(words.measure() for _ in range(columns))]
        for _ in sheet.times(least, most)
    ]
    sheet.table([head, *body], [2] + [1] * columns, "l" + "m" * columns)


def letterhead(sheet: Sheet) -> None:
    name, style = sheet.words.company(), sheet.words.pick("band left right right centre")
    if style == "band":
        sheet.box(0, 0, sheet.width, sheet.y + 55, sheet.accent)
        sheet.write(name, 2, True, WHITE)
        sheet.skip(1.5)
    elif style == "centre":
        sheet.write(name, 1.8, True, sheet.accent, "m")
        sheet.write(", ".join(sheet.words.address()), 0.8, align="m")
    else:
        if sheet.chance(0.7):
            logo(sheet, sheet.right - 46 if style == "left" else sheet.left)
        sheet.write(name, 1.5, True, sheet.accent, style[0])
        sheet.lines([*sheet.words.address(), sheet.words.mailbox()], 0.8, style[0])
    sheet.skip(0.5)
    if style != "band" and sheet.chance(0.5):
        sheet.rule(colour=sheet.accent)
    sheet.skip(1.5)


def footer(sheet: Sheet) -> None:
    """A page number, or the small print of a company. Nothing more can be written after it."""
    words, small_print = sheet.words, sheet.chance(0.5)
    sheet.y = sheet.bottom + 6
    if not small_print:
        sheet.put(sheet.across(0.5), words.pick("1|2|Page 1 of 2|"), 0.8, align="m")
        return
    sheet.rule(colour=sheet.accent)
    for text in (words.company, words.mailbox):
        sheet.skip(0.6)
        for share in (0, 0.36, 0.72):
            sheet.put(sheet.across(share), text(), 0.65)
