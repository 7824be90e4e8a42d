import dataclasses
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from making import label, run, save, served
from playwright.sync_api import expect, sync_playwright

from shelfread.evaluate.shelves import labelled_photos

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
HOSTILE = "<script>alert(1)<!--"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    page, trouble = browser.new_page(viewport={"width": 1300, "height": 800}), []
    page.on(
        "console",
        lambda message: message.type == "error" and "422" not in message.text and trouble.append(message.text),
    )
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog.message))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("file:", "data:", "blob:", "http://127.0.0.1:")) or trouble.append(request.url)
        ),
    )
    yield page
    page.close()
    assert trouble == []


@pytest.fixture(scope="module")
def report(reader, shelf_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    odd = reader.read(save(label("Honey Bread"), folder / f'"{HOSTILE}.png'))
    words = tuple(
        dataclasses.replace(word, text=text)
        for word, text in zip(odd.words, (f"</script>{HOSTILE}", "=1+1"), strict=True)
    )
    (folder / "odd.jsonl").write_text(dataclasses.replace(odd, words=words).to_json())
    run("report", shutil.copy(shelf_file, folder), folder / "odd.jsonl", "-o", folder / "report.html")
    return folder / "report.html"


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value


def serious_findings(page):
    return [
        finding["id"]
        for finding in Axe().run(page).response["violations"]
        if finding["impact"] in ("serious", "critical")
    ]


def test_hovering_lights_the_copies_and_shows_their_crops(page, report):
    page.goto(report.as_uri())
    page.locator("#stage .words polygon").first.hover()
    expect(page.locator("#caption")).to_contain_text("SOLANA ×6")
    expect(page.locator("#stage .lit polygon")).to_have_count(6)
    expect(page.locator("#crops canvas")).to_have_count(6)


def test_search_sort_slider_layers_and_jump(page, report):
    page.goto(report.as_uri())
    whole = page.locator("#stage").get_attribute("viewBox")
    page.get_by_label("Search").fill("CAFE")
    expect(page.locator("tbody tr")).to_have_count(5)
    page.get_by_label("Search").fill("")
    page.get_by_role("button", name="Prices").click()
    page.get_by_role("button", name="Amount").click()
    expect(page.locator("tbody button")).to_have_text(["1.79", "1.95", "2.49", "2.99", "4.29", "4.79"])
    page.locator("tbody button").first.press("Enter")
    assert page.locator("#stage").get_attribute("viewBox") != whole
    page.locator("#stage").press("0")
    assert page.locator("#stage").get_attribute("viewBox") == whole
    page.get_by_role("checkbox", name="Products").check()
    expect(page.locator("#stage .products polygon").first).to_be_visible()
    page.get_by_label("Least confidence").fill("1")
    expect(page.locator("tbody tr")).to_have_count(0)


def test_a_corrected_group_is_saved_as_labels(page, report):
    page.goto(report.as_uri())
    page.locator("tbody button", has_text="Havre").first.press("F2")
    page.keyboard.type("Havré")
    page.get_by_role("button", name="All its copies").click()
    downloaded(page, "Save labels").save_as(report.with_name("labels.jsonl"))
    shelf, _ = labelled_photos(report.parent)
    assert (shelf.path.exists(), shelf.texts.count("Havré"), "Havre" in shelf.texts) == (True, 3, False)
    assert float(run("eval", "shelves", report.parent).stdout.split()[-2]) > 90


def test_hostile_text_stays_text(page, report):
    page.goto(report.as_uri())
    page.get_by_role("combobox").select_option(index=1)
    expect(page.locator("option").last).to_have_text(f'"{HOSTILE}.png')
    expect(page.locator("tbody button").first).to_have_text(f"</script>{HOSTILE}")
    assert ',"\'=1+1",' in downloaded(page, "Download CSV").path().read_text("utf-8-sig")


@pytest.mark.parametrize(("width", "scheme"), [(1300, "light"), (380, "dark")])
def test_it_is_accessible_and_fits_a_phone(page, report, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    page.goto(report.as_uri())
    assert serious_findings(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_servers_page_reads_an_upload_and_speaks(page, shelf_file):
    page.add_init_script("window.spoken = []; speechSynthesis.speak = (utterance) => spoken.push(utterance.text)")
    with served("--token", "sesame") as (_, client):
        page.goto(f"{client.base_url}/#token=sesame")
        page.get_by_text("Shopping list").click()
        page.get_by_label("One item on each line").fill("oat milk\ntea")
        page.locator("#files").set_input_files(shelf_file)
        found = "oat milk: second shelf from the top, left, 3 facings, 1.95"
        expect(page.locator("#finds li")).to_have_text([found, "tea: not found"], timeout=60_000)
        assert (page.evaluate("spoken"), serious_findings(page)) == ([found], [])
        page.locator("#files").set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"no"})
        expect(page.get_by_role("alert")).to_contain_text("a.jpg: not a picture")
