"""The refit through real Airflow, and its command."""

from tests.nights import night, scan
from tests.plugins.teaching.staff import correct, pages
from tests.stack import eventually, nightdesk

from nightdesk.archive import Archive
from nightdesk.teaching import refits
from nightdesk_ops.airflow_api import Airflow


def test_a_triggered_refit_promotes_a_head_and_the_command_rolls_it_back(stack):
    archive, airflow = Archive(stack), Airflow(stack)
    archive.inbox.put("refit/a.jpg", scan(91))
    night(archive, prefix="refit/")
    (page,) = pages(archive, "refit")
    correct(archive, [page], page.category)

    run = airflow.trigger("refit")

    eventually(lambda: airflow.run_state("refit", run) in ("success", "failed"), 240)
    assert airflow.run_state("refit", run) == "success"
    promoted = refits.history(archive, 1)[0]
    assert (promoted.outcome, promoted.author) == ("promoted", "admin")
    assert "Rolled back" in nightdesk(stack.home, "refit", "--roll-back").stdout
    assert refits.history(archive, 1)[0].outcome == "rolled back"
