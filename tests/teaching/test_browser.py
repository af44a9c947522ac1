import pytest
from serving import PATIENCE, browser_page, served

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("mode", [(), ("--present",)])
def test_moving_a_control_changes_the_geometry(tmp_path, mode):
    from playwright.sync_api import expect

    expect.set_options(timeout=1000 * PATIENCE)
    with served(tmp_path, "4", *mode) as (address, _), browser_page(height=4000) as page:
        page.goto(address)
        # At α = 1, y = (2.4, 1.6) lands on the corner where p₁ = 1 and p₁/2 + p₂ = 1.
        projection = page.locator("table td").first
        expect(projection).to_have_text("(1, 0.5)")
        expect(page.get_by_text("Your turn.")).to_be_visible()
        plane, space = (page.get_by_alt_text("Picture").nth(index) for index in (0, 1))
        flat, solid = plane.get_attribute("src"), space.get_attribute("src")

        # At α = 3, C holds y.
        page.get_by_role("slider").and_(page.locator("span")).first.press("End")
        expect(projection).to_have_text("(2.4, 1.6)")
        expect(plane).not_to_have_attribute("src", flat)

        page.get_by_role("slider").and_(page.locator("span")).nth(2).press("ArrowRight")
        expect(space).not_to_have_attribute("src", solid)
