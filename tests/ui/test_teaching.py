"""Staff review pages, correct them, and teach the office's own categories."""

import re

from playwright.sync_api import expect
from sqlalchemy import select, update
from tests.ui import office
from tests.ui.office import page_of

from nightdesk.catalog.tables import pages, scans
from nightdesk.teaching import accuracy


def make_unsure(archive, folder, unsure):
    """Whatever the shipped weights think of these pages."""
    theirs = pages.c.document.in_(select(scans.c.document).where(scans.c.folder == folder))
    with archive.catalog.write() as db:
        db.execute(update(pages).where(theirs).values(unsure=unsure, guess_unsure=unsure))


def test_fifty_pages_of_one_kind_take_four_clicks_and_one_to_undo(clerk, archive):
    make_unsure(archive, "claims/", True)
    clerk.arrive("reviewer", "/review?folder=claims/")
    clerk.sees_heading("50 unsure pages")
    clerk.page.get_by_label("Category to file as").select_option("Budget")
    clerk.press("Save")
    clerk.sees("Filed 50 pages as Budget.")
    clerk.sees("Nothing waits for review")
    assert page_of(archive, "claims/07.jpg").category == "budget"
    clerk.press("Undo", ".notice")
    clerk.sees_heading("50 unsure pages")

    clerk.press("Tick none")
    clerk.press("Save")
    clerk.sees("Tick at least one page")
    clerk.cards.first.locator("img").click()
    clerk.page.get_by_role("button", name="Save").dblclick(delay=150)
    clerk.sees_heading("49 unsure pages")
    clerk.press("Undo", ".entry")
    clerk.sees_heading("50 unsure pages")


def test_a_correction_shows_at_once_with_its_author_and_can_be_undone(clerk, archive):
    letter = page_of(archive, office.LETTER)
    clerk.arrive("reviewer", f"/page?id={letter.id}&category=file_folder&folder=copies/")
    clerk.page.get_by_label("Category to file as").select_option("File folder")
    clerk.press("Save")
    clerk.sees_heading("File folder Set by staff")
    clerk.sees("reviewer,", "aside")
    clerk.follow("Back to the list")
    clerk.sees("File folder 1", ".facets")
    clerk.cards.first.click()
    clerk.press("Undo", "aside")
    clerk.sees("undone", "aside")
    assert page_of(archive, office.LETTER) == letter


def test_spot_checks_give_the_offices_own_accuracy(clerk, archive):
    make_unsure(archive, "claims/", False)
    clerk.arrive("reviewer", "/review")
    clerk.follow("Spot checks")
    clerk.sees("drawn at random")
    drawn = clerk.cards.count()
    clerk.cards.first.get_by_role("combobox").select_option("Blank")
    clerk.press("Confirm all")
    clerk.sees(f"Checked {drawn} page")
    clerk.follow("Operations")
    clerk.sees(f"Staff agreed with {drawn - 1} of {drawn} page")


def test_an_admin_starts_a_category_from_examples_refits_and_rolls_back(clerk, archive):
    clerk.arrive("admin", "/categories")
    clerk.type("New category", "Cuttings")
    clerk.follow("Pick examples", "form[aria-label=Cuttings]")
    clerk.choose("Folder", "press/")
    expect(clerk.cards).to_have_count(12)
    for number in range(6):
        clerk.cards.nth(number).locator("img").click()
    clerk.press("Add as examples")
    clerk.sees("6 examples so far")

    clerk.follow("More like them")
    clerk.sees("Accept the ticked")
    cuttings = clerk.cards.filter(has=clerk.page.locator("[title^='press/']"))
    offered, right = clerk.cards.count(), cuttings.count()
    for card in cuttings.all():
        card.get_by_role("checkbox").check()
    clerk.press("Accept the ticked, reject the rest")
    clerk.sees(f"Accepted {right} and rejected {offered - right}.")
    clerk.sees(f"{6 + right} examples so far")
    assert right > 0

    clerk.follow("Back to Categories")
    clerk.press("Refit now")
    clerk.sees("In use")
    clerk.press("Roll back")
    clerk.sees("Rolled back by admin")
    expect(clerk.page.get_by_role("button", name="Refit now")).to_be_visible()

    title = clerk.page.locator("form[aria-label=Cuttings]").get_by_label("Title")
    title.fill(office.ODD)
    title.press("Enter")
    clerk.sees("Renamed.")
    clerk.press("Retire", ".category:has(.tag)")
    clerk.sees("Retired", ".category")
    clerk.follow("Archive", ".bar")
    clerk.sees(f"{office.ODD} {6 + right}", ".facets")


def test_an_admin_sees_what_an_accepted_error_costs_before_saving_it(clerk, archive):
    clerk.arrive("admin", "/categories")
    clerk.page.get_by_role("slider").press("ArrowRight")
    clerk.sees(re.compile(r"At 6%, about \d+% of pages go to review"))
    assert accuracy.accepted_error(archive) == 0.05
    clerk.press("Save")
    expect(clerk.page.get_by_role("button", name="Save")).to_be_disabled()
    assert accuracy.accepted_error(archive) == 0.06
