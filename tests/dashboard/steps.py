"""What a user does in any view."""

from playwright.sync_api import expect


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def follow(tab, name):
    tab.get_by_role("link", name=name).first.click()


def visit(tab, address):
    """As a link would, which is far cheaper than loading Streamlit again."""
    go = "to => { history.pushState(null, '', to); dispatchEvent(new PopStateEvent('popstate')) }"
    tab.evaluate(go, address)


def box(tab, label):
    return tab.get_by_label(label, exact=True)


def tab_to(tab, target):
    """Presses Tab until the target has the focus."""
    expect(target).to_be_visible()
    for _ in range(200):
        if target.evaluate("element => element === document.activeElement"):
            return
        tab.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {target}")


def enter_on(tab, role, name):
    tab_to(tab, tab.get_by_role(role, name=name, exact=True))
    tab.keyboard.press("Enter")


def expect_state(tab, state):
    expect(tab.locator("h1 .badge")).to_have_text(state)


def expect_result(tab, text):
    expect(tab.locator(".result")).to_contain_text(text)
    expect(tab.locator(".result")).to_be_in_viewport()


def assert_fits_the_width(tab):
    too_wide = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).length"
    assert tab.locator(".stMain, .trawline, .table").evaluate_all(too_wide) == 0
