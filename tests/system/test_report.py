"""`-o html`, in headless Chromium."""

import json
import re
import tempfile
import unittest
from pathlib import Path

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from browser import open_browser, set_scheme
from objects import node, workload
from product import ROOT, make, run


def brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.browser = cls.enterClassContext(open_browser())

    def open(self, *arguments, **options):
        """Returns the same command's JSON."""
        self.html = run(*arguments, "-o", "html", cwd=ROOT, **options).stdout
        (self.folder / "report.html").write_text(self.html)
        self.browser.get((self.folder / "report.html").as_uri())
        self.assertTrue(self.one("#headline").text)
        return json.loads(run(*arguments, "-o", "json", cwd=ROOT, **options).stdout)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])  # which has script errors, and loads that were refused
        self.assertEqual(self.browser.execute_script("return performance.getEntriesByType('resource')"), [])

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def nodes(self, selector=""):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.dataset.node).sort()"
        return self.browser.execute_script(script, f".node{selector}")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()
        return self.browser.switch_to.active_element

    def tab_to(self, is_wanted):
        return next(focused for focused in (self.press(Keys.TAB) for _ in range(60)) if is_wanted(focused))

    def test_a_plan_by_keyboard_alone(self):
        plan = self.open("plan", "-f", "examples/shop")
        self.assertEqual(self.nodes(".new"), sorted(each["name"] for each in plan["newNodes"]))
        self.assertEqual(self.one(".node.new .state").text.lower(), "new")
        self.assertEqual(len(self.all("#map .pod")), len(plan["placements"]))
        self.tab_to(lambda focused: focused.text == "StatefulSet/default/db")
        self.press(Keys.ENTER)
        self.assertEqual(self.nodes(".lit"), sorted(each["node"] for each in plan["placements"] if "/db-" in each["pod"]))
        self.assertTrue(all(each.text.endswith("1 replica") for each in self.all(".zone h3")))
        first = self.tab_to(lambda focused: focused.get_attribute("data-node"))
        second = self.press(Keys.ARROW_RIGHT, Keys.ENTER)
        self.assertNotEqual(first, second)
        self.assertIn(second.get_attribute("data-node"), self.one("#picked").text)
        self.press(Keys.ESCAPE)
        self.assertEqual(self.nodes(".lit"), [])

    def test_light_and_dark(self):
        self.open("plan", "-f", "examples/shop")
        for scheme, sign in (("dark", -1), ("light", 1)):
            set_scheme(self.browser, scheme)
            paper, ink = (brightness(self.one("body").value_of_css_property(each)) for each in ("background-color", "color"))
            self.assertGreater(sign * (paper - ink), 150, scheme)

    def test_subnets_have_gauges(self):
        plan = self.open("plan", "-f", "examples/addresses")
        self.assertEqual([int(gauge.get_attribute("aria-valuemax")) - int(gauge.get_attribute("aria-valuenow"))
                          for gauge in self.all(".gauge")], [each["availableAfter"] for each in plan["subnets"]])
        self.assertIn("addresses", self.one("#pending").text)

    def test_a_finding_links_to_its_line(self):
        (finding,) = self.open("check", "-f", "examples/rollout")["findings"]
        self.one("#findings a").send_keys(Keys.ENTER)
        line = (ROOT / finding["file"]).read_text().splitlines()[finding["line"] - 1]
        self.assertEqual(self.one(":target").get_attribute("textContent"), f"{finding['line']}{line}")

    def test_a_narrow_window_needs_no_scrolling_sideways(self):
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.open("check", "-f", "examples/rollout")
        self.assertLessEqual(self.browser.execute_script("return document.documentElement.scrollWidth"), 400)

    def test_each_step_of_a_trace_shows_the_replicas_of_its_moment(self):
        for command in (["rollout", "-f", "examples/rollout"], ["outage", "-f", "examples/rollout", "--zone", "zone-b"],
                        ["outage", "-f", "examples/one-zone"], ["outage", "-f", "examples/shop", "--autoscale"],
                        ["drain", "node-a1", "-f", "examples/shop"], ["upgrade", "-f", "examples/upgrade"]):
            with self.subTest(command):
                traces = [each["trace"] for each in self.open(*command)["verdicts"] if each["trace"]]
                self.one("button.play").send_keys(Keys.ENTER)
                shown = []
                for _ in range(int(self.one("#step").get_attribute("max")) + 1):
                    shown.append((self.one("#moment p").text.partition(": ")[2], len(self.all("#map .pod.lit"))))
                    self.press(Keys.ARROW_RIGHT)
                self.assertIn(shown, [[(step["text"], sum(step["zones"].values())) for step in trace] for trace in traces])

    def test_a_lost_zone_takes_its_new_nodes_along(self):
        self.open("outage", "-f", "examples/shop", "--autoscale", "--zone", "zone-a", "--workload", "web")
        self.assertEqual(self.nodes(".lost"), ["general-new-1", "node-a1"])

    def test_names_stay_text_and_secrets_stay_out(self):
        markup = "</script><!--<img src=x onerror=\"document.title='broken'\">{script}"
        web = workload(markup, 2, nodeSelector={markup: markup})
        web["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "PASSWORD", "value": "hunter2"}]
        items = [node(markup, markup), web, make("v1", "Secret", "keys", stringData={"password": "hunter2"})]
        path = self.folder / "javascript:alert(1)#<b>.json"
        for indent in (None, 1):
            path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=indent))
            for command in ("plan", "check", "outage"):
                self.open(command, "-f", path)
                self.assertEqual((self.nodes(), self.all("img"), self.all("a[href^=javascript]")), ([markup], [], []))
                self.assertNotIn("hunter2", self.html)

    def test_five_thousand_nodes_need_one_element_each(self):
        items = [*(node(f"n{number}", "abc"[number % 3]) for number in range(5000)), workload("web", 20_000), workload("db", 7)]
        self.open("plan", "-f", "-", input="\n".join(map(json.dumps, items)))
        self.assertEqual(len(self.nodes()), 5000)
        self.assertLess(self.browser.execute_script("return document.querySelectorAll('*').length"), 5500)
        self.all("#workloads button.workload")[1].click()
        self.assertEqual(sum(int(each.text) for each in self.all(".node.lit")), 7)
