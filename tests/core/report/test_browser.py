"""The page as a lead uses it."""

import pytest
from playwright.sync_api import expect

from labelquorum.report.build import build_report
from labelquorum.report.page import render_html
from tests.core.report.projects import config, connected, task, team, vote, voted
from tests.support.browser import screenshot
from tests.support.pipeline import analysis_of, task_with
from tests.support.simulated import CASES, result

pytestmark = pytest.mark.browser

# Nothing listens here: the tests answer for Label Studio inside the browser.
STUDIO = "http://studio.invalid"
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="32" height="24"><rect width="32" height="24"/></svg>'


@pytest.fixture
def show(page, tmp_path):
    """Opens an analysis's report from a file. The test fails if the page raised an error or called out."""

    def open_report(analysis):
        file = tmp_path / "report.html"
        file.write_text(render_html(analysis, build_report(analysis)), "utf-8")
        page.goto(file.as_uri())

    refusals = []
    page.on("console", lambda message: "Content Security Policy" in message.text and refusals.append(message.text))
    yield open_report
    assert (page.errors, page.blocked, refusals) == ([], [], [])


def column(page, table, number):
    return page.locator(f"#{table}-table tbody td:nth-child({number})").all_inner_texts()


def open_first_task(page):
    page.locator("#queue-table tbody button").first.click()
    return page.locator("#task-view")


def test_the_first_screen_answers_the_five_questions(page, show):
    show(analysis_of(config(), team()))
    for words in ("Can I trust", "Which tasks do I review", "Who needs coaching", "are confused?", "worth it?"):
        expect(page.get_by_text(words).first).to_be_in_viewport()
    expect(page.locator(".answers .answer").nth(1)).to_have_text("dee")
    painted = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
    assert [canvas.evaluate(painted) for canvas in page.locator("canvas").all()] == [True] * 3
    screenshot(page, "report-labels", full_page=True)


def test_the_queue_sorts_filters_and_links_to_label_studio(page, show):
    rows = ["Cat Cat Cat"] * 3 + ["Cat Dog", "Bird Bird Dog Bird Bird", "Cat Dog Bird"]
    show(connected(analysis_of(config(), voted(*rows), label_method="majority"), STUDIO))
    queue = page.locator("#queue-table")
    assert column(page, "queue", 1) == ["#6", "#4"]
    expect(queue.get_by_label("Open task 4")).to_have_attribute("href", f"{STUDIO}/projects/7/data?task=4")
    queue.get_by_label("Show").select_option("Any doubt")
    queue.get_by_role("button", name="Task", exact=True).click()
    assert column(page, "queue", 1) == ["#4", "#5", "#6"]
    queue.get_by_role("button", name="Task").click()
    assert column(page, "queue", 1) == ["#6", "#5", "#4"]
    queue.get_by_label("Annotator").select_option("cy")
    assert column(page, "queue", 1) == ["#6", "#5"]
    queue.get_by_label("Find").fill("cat")
    assert column(page, "queue", 1) == ["#6"]


def test_a_long_queue_comes_in_pages(page, show):
    show(analysis_of(config(), voted(*["Cat Dog"] * 12)))
    page.locator("#queue-table").get_by_role("button", name="Next").click()
    assert column(page, "queue", 1) == ["#11", "#12"]


def test_a_confused_pair_opens_its_example_even_under_a_very_long_id(page, show):
    number = 1_234_567_890_123_456_789
    show(analysis_of(config(), [task(number, vote("ann", "Cat"), vote("bob", "Dog"))]))
    page.locator("#agreement").get_by_role("button", name=f"#{number}").click()
    expect(page.locator("#task-title")).to_have_text(f"Task {number}")


def test_the_keyboard_alone_steps_through_the_queue(page, show):
    show(analysis_of(config(), voted("Cat Dog", "Dog Cat")))
    first = page.locator("#queue-table tbody button").first
    first.press("Enter")
    expect(page.locator("#task-title")).to_have_text("Task 1")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#task-title")).to_have_text("Task 2")
    expect(page.locator("#task-view tr", has_text="ann")).to_contain_text("Dog")
    page.keyboard.press("Escape")
    expect(page.locator("#task-view")).to_be_hidden()
    expect(first).to_be_focused()


def test_an_annotator_s_view_leads_to_examples_of_their_mistake(page, show):
    show(analysis_of(config(), team()))
    page.get_by_role("button", name="dee").click()
    mistake = page.locator("#annotator-view .mistakes tbody tr").first
    expect(mistake.locator(".chip")).to_have_text(["Cat", "Dog"])
    screenshot(page, "report-annotator")
    mistake.get_by_role("button").first.click()
    expect(page.locator("#task-view .own td")).to_have_text("Cat")
    expect(page.locator("#task-view .consensus td")).to_have_text("Dog")


def test_a_pair_with_few_shared_tasks_shows_its_count_and_no_colour(page, show):
    show(analysis_of(config(), voted(*["Cat Cat", "Dog Dog"] * 6, "Cat Cat Cat")))
    matrix = page.locator("[data-draw=pairs]")
    expect(matrix.locator("td[style] small")).to_have_text(["13", "13"])
    expect(matrix.locator("td.thin small")).to_have_text(["1"] * 4)


@pytest.mark.parametrize("case", ["boxes", "brush"])
def test_outlines_are_drawn_over_the_image_that_label_studio_serves(page, show, case):
    page.route(f"{STUDIO}/static/samples/*", lambda route: route.fulfill(body=PICTURE, content_type="image/svg+xml"))
    with page.expect_response(f"{STUDIO}/static/samples/sample.jpg"):
        show(connected(analysis_of(CASES[case].config, CASES[case].tasks(12)), STUDIO))
    view = open_first_task(page)
    expect(view.locator(".drawing image")).to_be_visible()
    expect(view.locator("g[data-role=consensus]")).to_be_visible()
    expect(view.locator("g[data-role=vote]:visible")).to_have_count(3)
    screenshot(page, f"report-{case}")
    view.get_by_role("checkbox").nth(1).uncheck()
    expect(view.locator("g[data-role=vote]:visible")).to_have_count(2)


def test_an_image_elsewhere_is_never_requested(page, show):
    case = CASES["boxes"]
    tasks = [one | {"data": {"image": "http://elsewhere.invalid/a.png"}} for one in case.tasks(3)]
    show(connected(analysis_of(case.config, tasks), STUDIO))
    view = open_first_task(page)
    expect(view.locator("g[data-role=consensus]")).to_be_visible()
    expect(view.locator("image, img")).to_have_count(0)


def test_spans_are_highlighted_by_code_point(page, show):
    def span(start, end):
        return [result("labels", {"start": start, "end": end, "labels": ["Cat"]})]

    tasks = [task_with(span(7, 10), span(7, 10), span(3, 10), data={"text": "🙂🙂 old Tom sleeps"})]
    show(analysis_of(CASES["text spans"].config, tasks))
    view = open_first_task(page)
    expect(view.locator(".consensus mark")).to_have_text(["TomCat"])
    expect(view.locator("tr", has_text="annotator 3").locator("mark")).to_have_text(["old ", "TomCat"])
    screenshot(page, "report-spans")


def test_users_text_stays_text(page, show):
    markup = "</script><!--<b id=made>&amp;{{ 7 * 7 }}\"'</b>"
    ballots = [(markup, markup), ("ann", "Dog"), ("bob", "Dog")]
    tasks = [task(n, *(vote(who, label, markup) for who, label in ballots), text=markup) for n in range(1, 13)]
    tasks.append(task(13, vote(markup, markup, markup, was_cancelled=True)))
    show(connected(analysis_of(config((markup, "Dog"), markup), tasks), STUDIO, title=markup))
    expect(page.locator("h1")).to_have_text(markup)
    page.locator("#annotator-table").get_by_role("button", name="made").click()
    expect(page.locator("#annotator-title")).to_have_text(markup)
    page.keyboard.press("Escape")
    expect(open_first_task(page).locator("blockquote")).to_have_text(markup)
    expect(page.locator("#made")).to_have_count(0)


def test_every_kind_of_answer_opens(page, show):
    for case in CASES.values():
        show(analysis_of(case.config, case.tasks(12, votes=4), gold_annotator="5"))
        expect(open_first_task(page)).to_contain_text("Consensus")
        page.keyboard.press("Escape")
        page.locator("#annotator-table tbody button").first.click()
        expect(page.locator("#annotator-view")).to_contain_text("Reliability")


@pytest.mark.parametrize("tasks", [[], voted("Cat", "Dog")])
def test_a_project_with_nothing_to_compare_says_so(page, show, tasks):
    show(analysis_of(config(), tasks))
    expect(page.locator(".verdict h2")).to_contain_text("cannot be measured")
    expect(page.locator("#verdict .notices")).to_be_visible()


def test_a_phone_needs_no_sideways_scrolling(page, show):
    page.set_viewport_size({"width": 390, "height": 800})
    show(analysis_of(config(), team()))
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_printing_unfolds_the_figures_and_drops_the_controls(page, show):
    show(analysis_of(config(), voted(*["Cat Dog"] * 30)))
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("nav")).to_be_hidden()
    expect(page.get_by_text("Fleiss")).to_be_visible()
    assert len(column(page, "queue", 1)) == 25
