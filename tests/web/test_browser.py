from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.tweets import rows


def test_a_team_goes_from_a_new_task_to_settled_labels(served_lite, lite, tab):
    owner = tab(served_lite.link)
    owner.get_by_role("link", name="Tasks").click()
    for name, typed in {"name": "t", "annotators": "аня, боря", "size": "3"}.items():
        owner.fill(f"[name={name}]", typed)
    owner.get_by_role("button", name="Make the task").click()
    links = []
    for person in ("аня", "боря"):
        owner.select_option("[name=person]", person)
        owner.get_by_role("button", name="Apply").click()
        expect(owner.get_by_text(f"Send this to {person}")).to_be_visible()
        links.append(owner.inner_text(".secret"))

    desk = tab(links[0])
    expect(desk.locator("#count")).to_have_text("0 / 3")
    for key in ("n", "z", "c", *"pun", "Enter", "1", "p", "p"):
        desk.keyboard.press(key)
    expect(desk.get_by_text("All is labelled and saved")).to_be_visible()

    phone = tab(links[1], locale="ru-RU", viewport={"width": 375, "height": 667}, has_touch=True)
    for label in ("Негативный", "Позитивный", "Позитивный"):
        phone.get_by_role("button", name=label).tap()
    expect(phone.get_by_text("Всё размечено")).to_be_visible()
    assert phone.evaluate("document.documentElement.scrollWidth") <= 375

    owner.goto(f"{served_lite.origin}/task?name=t")
    owner.get_by_role("link", name="Settle them").click()
    expect(owner.locator("#votes")).to_contain_text("аня: pun")
    owner.keyboard.press("u")
    expect(owner.get_by_text("No dispute is left")).to_be_visible()
    assert sorted(rows(lite, "SELECT label FROM labels WHERE labeller = 't'")) == [
        ("neutral",),
        ("positive",),
        ("positive",),
    ]


def test_answers_outlive_a_stopped_server_and_a_closed_page(served_lite, lite, tab, serve):
    lite.tasks.create("t", "a", where="id = 121 OR id < 4")
    desk = tab(address := served_lite.origin + lite.tasks.link("t", "a"))
    expect(desk.locator("#count")).to_have_text("0 / 4")
    served_lite.process.kill()
    served_lite.process.wait()
    seen = []
    for _ in range(4):
        seen.append(desk.inner_text(".card"))
        desk.keyboard.press("n")
    expect(desk.get_by_text("Saving fails")).to_be_visible()
    expect(desk.locator("#finished")).to_be_hidden()
    assert any("<img src=x" in text and "In answer to" in text for text in seen) and desk.title() != "1"
    again = desk.context.new_page()
    desk.close()
    with serve("corpus.db", "--port", str(urlsplit(address).port)):
        again.goto(address)
        expect(again.get_by_text("All is labelled and saved")).to_be_visible()
    assert rows(lite, "SELECT label FROM annotations") == [("negative",)] * 4


def test_a_word_in_the_plot_leads_to_its_page(served_lite, tab):
    page = tab(served_lite.link)
    page.goto(f"{served_lite.origin}/vocabulary?name=s")
    page.locator(".map text", has_text="кошмар").click()
    expect(page.get_by_role("heading", name="«кошмар» in s")).to_be_visible()
    expect(page.locator("[name=label]")).to_have_value("negative")


def test_a_point_in_the_chart_of_shares_leads_to_its_terms_and_posts(served_lite, tab):
    page = tab(served_lite.link)
    page.get_by_role("link", name="Shares").click()
    page.fill("[name=topics]", "плохое=кошмар OR ненавижу\nпрочее=отвратительно")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_text("These shares are the opinion of distant")).to_be_visible()
    page.locator(".map a[href*='label=negative']").first.dispatch_event("click")
    expect(page.locator("#terms")).to_contain_text("кошмар")
    expect(page.locator("#posts")).to_contain_text("ненавижу")
