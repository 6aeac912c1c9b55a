"""Opens the HTML report of a command in a browser, and reads it as a user would."""

import functools
import json
import tempfile
from pathlib import Path

from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

from product import ROOT, run

# WebDriver gives no access to Firefox's console, so the page itself keeps its errors and the loads that were refused.
ERROR_LOG = """<script>window.errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));</script>"""
IS_IN_VIEW = """const box = arguments[0].getBoundingClientRect();
const top = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
return arguments[0].contains(top);"""
# Each row of a table, item of a list, paragraph and heading, once all of them are unfolded.
EVERY_PASSAGE = """const done = arguments[0];
const showMore = () => { for (let more; (more = document.querySelector("#panels .more:not([hidden])")); ) more.click(); };
showMore();
for (const fold of document.querySelectorAll("details")) fold.open = true;
const read = () => {
  if (document.querySelector("details:not(:has(.table, p))")) return setTimeout(read);
  showMore();
  done([...document.querySelectorAll("header, #panels :is(h2, li, p, tr)")].map((each) => each.innerText));
};
read();"""


@functools.cache
def output_of(arguments, text):
    """Both browsers are given the same reports, so each command runs once."""
    result = run(*arguments, cwd=ROOT, input=text)
    assert result.stdout, result.stderr
    return result


class ReportCase:
    """A base for a TestCase whose `open_browser` starts the browser."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.browser = cls.enterClassContext(cls.open_browser())
        cls.pages = 0

    def tearDown(self):
        self.assert_no_errors()

    def assert_no_errors(self):
        self.assertEqual(self.script("return window.errors ?? []"), [])

    def command(self, *more):
        """Runs the command of the open page again, with more arguments."""
        return output_of((*self.arguments, *more), self.input)

    def json(self):
        return json.loads(self.command("-o", "json").stdout)

    def open(self, *arguments, objects=None, text=None, frame=None):
        """`frame` is the style of an iframe around the page, as a window can be neither a phone's size nor made dark."""
        self.assert_no_errors()
        self.input = "\n".join(map(json.dumps, objects)) if objects else text
        self.arguments = (*arguments, "-f", "-") if self.input else arguments
        self.html = self.command("-o", "html").stdout
        type(self).pages += 1
        page = self.folder / f"{self.pages}.html"
        page.write_text(self.html.replace("<title>", ERROR_LOG + "<title>", 1))
        if frame:
            (self.folder / "frame.html").write_text(f'<!doctype html><iframe src="{page.name}" style="border: 0; {frame}">')
        self.browser.get((self.folder / "frame.html" if frame else page).as_uri())
        if frame:
            self.browser.switch_to.frame(0)
        self.assertTrue(self.text("#headline"))

    def script(self, *arguments):
        return self.browser.execute_script(*arguments)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText.trim())", selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def named(self, selector, text):
        return self.all(selector)[self.texts(selector).index(text)]

    def nodes(self, selector=""):
        return sorted(self.script("return [...document.querySelectorAll(arguments[0])].map((each) => each.dataset.node)",
                                  f".node{selector}"))

    def tile(self, name):
        return self.one(f'.node[data-node="{name}"]')

    def is_in_view(self, element):
        return self.script(IS_IN_VIEW, element)

    def passages(self):
        return self.browser.execute_async_script(EVERY_PASSAGE)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()
        return self.browser.switch_to.active_element

    def steps(self, expression):
        """Moves the open trace through all its steps. Returns the text of each, and the value of the JavaScript there."""
        return self.script(f"""
            const [slider, seen] = [document.getElementById("step"), []];
            const nodes = (selector) => [...document.querySelectorAll(`.node${{selector}}`)].map((each) => each.dataset.node);
            for (let index = 0; index <= slider.max; ++index) {{
              slider.value = index;
              slider.dispatchEvent(new Event("input"));
              seen.push([document.querySelector("#moment p").lastChild.data, {expression}]);
            }}
            return seen;""")
