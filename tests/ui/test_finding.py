"""A clerk's walk through the archive."""

import csv
import re
import zipfile

from playwright.sync_api import expect
from tests.ui import office, papers
from tests.ui.office import page_of

from nightdesk import search
from nightdesk.filters import Filters


def test_a_link_leads_through_sign_in_which_survives_a_reload_and_ends_with_sign_out(clerk):
    page = clerk.page
    page.goto(f"{clerk.app}/?folder=press/")
    clerk.page.get_by_label("Name").fill("Viewer")
    for password, outcome in [("guess", "do not match"), (office.PASSWORD, "12 pages")]:
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        clerk.sees(outcome)
    page.reload()
    clerk.sees_heading("12 pages")
    clerk.press("Sign out")
    expect(page.get_by_label("Password")).to_be_visible()
    page.goto(clerk.app)
    expect(page.get_by_label("Password")).to_be_visible()


def test_filter_open_and_walk_similar_pages_and_back_without_a_page_load(clerk, archive):
    counts = search.count_categories(archive, Filters())
    category = max(counts, key=counts.get)
    title, total = category.replace("_", " ").capitalize(), sum(counts.values())
    clerk.arrive("viewer")
    expect(clerk.cards).to_have_count(48)
    clerk.sees_picture(".card img")
    clerk.follow("Next", ".pager")
    expect(clerk.cards).to_have_count(total - 48)

    clerk.follow(f"{title} {counts[category]}", ".facets")
    clerk.sees_heading(f"{counts[category]} pages")
    clerk.cards.first.click()
    clerk.sees_heading("Similar pages")
    expect(clerk.page.locator(".card b")).to_have_text([title] * min(24, counts[category] - 1))
    first = clerk.page.locator("h1").inner_text()
    neighbour = clerk.cards.last.locator(".name").inner_text()
    clerk.cards.last.click()
    clerk.sees_heading(neighbour)
    expect(clerk.page.locator("h1")).to_be_in_viewport()

    for heading in (first, f"{counts[category]} pages", f"{total} pages"):
        clerk.page.go_back()
        clerk.sees_heading(heading)
    assert clerk.loads == 1


def test_folder_confidence_and_the_offices_own_days_narrow_the_grid(clerk, archive):
    clerk.arrive("viewer")
    for folder in ("press/", "press/2020/"):
        clerk.choose("Folder", folder)
        expect(clerk.page).to_have_url(re.compile(f"folder={folder.replace('/', '%2F')}$"))
    clerk.sees_heading("12 pages")
    clerk.choose("Confidence", "Unsure")
    unsure = search.count_categories(archive, Filters(folder="press/", unsure=True))
    expect(clerk.page).to_have_url(re.compile("confidence=unsure"))
    expect(clerk.cards).to_have_count(sum(unsure.values()))
    clerk.follow("Clear filters")
    expect(clerk.cards).to_have_count(48)

    clerk.settle()
    for day, found in [("20200302", 1), ("20200301", 0)]:
        clerk.page.locator(".st-key-until").get_by_role("spinbutton").first.click()
        clerk.page.keyboard.type(day)
        clerk.page.locator(".heading h2").click()
        expect(clerk.cards).to_have_count(found)
        clerk.sees("2 Mar 2020" if found else "No page was found")


def test_a_pages_view_tells_all_that_is_known_of_it(clerk, archive):
    clerk.arrive("viewer", f"/page?id={page_of(archive, office.TORN).id}")
    clerk.sees_picture("[alt='The straightened page']")
    clerk.sees_picture("[alt='The original page']")
    expect(clerk.page.locator(".guess")).to_have_count(3)
    clerk.sees("Page 2 could not be read")
    clerk.follow("Next page")
    clerk.sees_heading("page 3 of 3")
    original = clerk.download("Original")
    assert original.suggested_filename == "torn.tif"
    assert original.path().read_bytes() == archive.inbox.get(office.TORN)
    assert clerk.download("Straightened PDF").path().read_bytes().startswith(b"%PDF")

    def open_page(name):
        clerk.follow("Archive", ".bar")
        clerk.choose("Folder", "post/")
        expect(clerk.cards).to_have_count(21)
        clerk.follow(name, ".grid")

    open_page("letter")
    for key in (office.LETTER, office.COPY):
        clerk.sees(key, "aside")
    open_page("long.tif")
    clerk.choose("Go to page", "3")
    clerk.sees_heading("page 3 of 14")
    open_page("gone.jpg")
    clerk.sees("Original missing", ".stage")
    expect(clerk.page.get_by_role("link", name="Original", exact=True)).to_have_count(0)


def test_an_uploaded_photo_finds_its_page_and_a_bad_file_gets_its_reason(clerk):
    def upload(name, data):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        clerk.page.locator("input[type=file]").set_input_files(file)

    clerk.arrive("viewer", "/similar")
    upload("notes.pdf", b"%PDF-1.4 and no more")
    clerk.sees("This file cannot be used")
    upload("mine.jpg", papers.photo("invoice", 5))
    clerk.sees_heading("Pages like mine.jpg")
    expect(clerk.cards.first).to_contain_text("photo")
    clerk.cards.first.click()
    clerk.sees("cut out along the green line")
    clerk.page.go_back()
    clerk.sees_heading("Pages like mine.jpg")


def test_words_find_a_page_are_marked_on_it_and_narrow_similar_pages(clerk):
    clerk.arrive("viewer")
    clerk.sees("searches words only")
    clerk.sees("The words of 2 of")
    clerk.type("Search", "inv-2026/04417")
    expect(clerk.cards.first).to_contain_text("Has your words")
    expect(clerk.cards.first.locator(".snippet")).to_have_text("Invoice INV-2026/04417")
    clerk.cards.first.click()
    clerk.sees_picture("[alt='The straightened page']")
    sheet = clerk.page.locator("[alt='The straightened page']").bounding_box()
    mark = clerk.page.locator(".sheet mark").bounding_box()
    assert abs((mark["x"] - sheet["x"]) / sheet["width"] - office.RARE_WORD.box[0]) < 0.02
    assert abs((mark["y"] - sheet["y"]) / sheet["height"] - office.RARE_WORD.box[1]) < 0.02
    clerk.press("Copy text")
    assert clerk.page.evaluate("navigator.clipboard.readText()") == "Invoice INV-2026/04417"

    clerk.type("Words", "onerror")
    expect(clerk.cards).to_have_count(1)
    with clerk.download("List (CSV)").path().open(encoding="utf-8-sig") as file:
        assert [row["scan"] for row in csv.DictReader(file)] == [office.ODD_SCAN]


def test_a_rescan_is_shown_with_its_sheet(clerk, archive):
    clerk.arrive("viewer", "/?q=photo")
    expect(clerk.cards.locator(".rescan")).to_have_text(["Rescan 1 of 2", "Rescan 2 of 2"])
    clerk.follow("photo.jpg")
    clerk.sees("photo again.jpg", "[aria-label=Rescans]")


def test_an_export_takes_every_screen_of_the_list(clerk):
    clerk.arrive("viewer", "/?folder=claims/")
    with clerk.download("List (CSV)").path().open(encoding="utf-8-sig") as file:
        keys = [row["scan"] for row in csv.DictReader(file)]
    assert sorted(keys) == [f"claims/{n:02}.jpg" for n in range(office.CLAIMS)]
    with zipfile.ZipFile(clerk.download("Originals (ZIP)").path()) as packed:
        assert packed.namelist() == [*keys, "contents.csv"]
