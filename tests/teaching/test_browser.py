import pytest
from serving import PATIENCE, browser_page, served

from lassodual import course
from lassodual.course.handout import handout

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def page():
    with browser_page() as page:
        yield page


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=1000 * PATIENCE)
    return expect


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def drag(page, start, across, down):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + across, start[1] + down, steps=5)
    page.mouse.up()


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_student_derives_the_dual(tmp_path, page, expect):
    with served(tmp_path, "3", "--present") as (address, _):
        page.goto(address)
        exercise, field = page.locator(".lassodual").first, page.get_by_label("Your step")
        enter(field, "||z - y||^2 + alpha ||x||_1 + <p, z - Ax>")
        expect(exercise.get_by_text("Not yet.")).to_be_visible()
        expect(exercise.get_by_text("the right value")).to_be_visible()
        field.fill("1/2 ||z - y||^2 + alpha ||x||_1 + <p, z - Ax>")
        expect(exercise.get_by_text("Not yet.")).to_be_hidden()
        field.press("Enter")
        expect(exercise).to_contain_text("Step 2 of")
        page.keyboard.type("y - p\n")
        expect(exercise).to_contain_text("Step 3 of")
        exercise.get_by_role("button", name="Show the solution").click()
        expect(exercise).to_contain_text("Shown on request.")
        expect(exercise.locator(".line code")).to_have_count(2)

        answer = page.get_by_label("Your answer")
        enter(answer, "51/8")
        expect(page.get_by_text("Your answer reads as 6.375.")).to_be_visible()


@pytest.mark.parametrize("mode", [(), ("--present",)])
def test_y_is_dragged_and_space_turns(tmp_path, page, expect, mode):
    with served(tmp_path, "4", *mode) as (address, _):
        page.goto(address)
        expect(page.locator(".lassodual")).to_have_count(3)
        plane, space = (page.locator(".lassodual").nth(index) for index in (0, 1))
        # At α = 1, y = (2.4, 1.6) lands on the corner where p₁ = 1 and p₁/2 + p₂ = 1.
        projection, grip = plane.locator("td").first, plane.get_by_title("Drag y")
        expect(projection).to_have_text("(1, 0.5)")
        plane.evaluate("panel => panel.scrollIntoView({block: 'center'})")
        expect(plane).to_be_in_viewport(ratio=1)

        # Typing y = (0, 0) shows where the origin is, and a drag from there must end on y again.
        before = centre(grip)
        for entry in "12":
            enter(plane.get_by_label(f"y, entry {entry}"), "0")
        expect(projection).to_have_text("(0, 0)")
        origin = centre(grip)
        drag(page, origin, before[0] - origin[0], before[1] - origin[1])
        expect(plane.get_by_label("y, entry 1")).to_have_value("2.4")
        expect(plane.get_by_label("y, entry 2")).to_have_value("1.6")
        expect(projection).to_have_text("(1, 0.5)")

        plane.get_by_role("slider").press("End")
        expect(projection).to_have_text("(2.4, 1.6)")
        enter(plane.get_by_label("α, typed"), "9")
        expect(plane.get_by_role("alert")).to_contain_text("“9” was not used")
        expect(plane.get_by_label("α, typed")).to_have_value("3")

        space.evaluate("panel => panel.scrollIntoView({block: 'center'})")
        picture = space.get_by_alt_text("Picture")
        still = picture.get_attribute("src")
        drag(page, centre(picture), -picture.bounding_box()["width"] / 6, 0)
        expect(space.get_by_label("View, entry 1")).to_have_value("60")
        expect(picture).not_to_have_attribute("src", still)


def test_a_handout_needs_no_network(tmp_path, page, expect):
    file, requests = tmp_path / "handout.html", []
    file.write_text(handout(course.source() / "03_derivation.py"), encoding="utf-8")
    page.goto("about:blank")
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text("3. From the primal to the dual")
    assert page.locator("math").first.bounding_box()["width"] > 0
    assert page.get_by_alt_text("Picture").evaluate("image => image.naturalWidth") > 0
    solution = page.get_by_text("The answer is 6.375.")
    expect(solution).to_be_hidden()
    page.get_by_text("Solution", exact=True).last.click()
    expect(solution).to_be_visible()
    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
    page.context.set_offline(False)
