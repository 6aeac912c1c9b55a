"""`-o html`, in headless Chromium and Firefox."""

import json
import re
import unittest

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from browser import open_chromium, open_firefox
from objects import budget, node, pod_spec, workload
from product import ROOT, make
from report_case import ReportCase

PHONE = "width: 390px; height: 660px"
FINDINGS = 'section[data-title="Findings"]'
VERDICTS = 'section[data-title="Verdicts"]'
SUBNETS = 'section[data-title="Subnets"]'
# The page shortens nothing, groups no findings, and has each verdict as an item where the text has a wide table.
ONLY_IN_TEXT = re.compile(r"--full|: \d+ times$|^  workload +replicas|^Without a trace$")
BLOCK_YAML = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
spec:
  replicas: 3
  selector:
    matchLabels:
      app: cart
  template:
    metadata:
      labels:
        app: cart
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels:
              app.kubernetes.io/a-label-with-a-long-name: and-a-value-that-no-pod-of-this-cluster-has
      containers:
        - name: cart
          image: cart
          args:
            - --password=hunter2
          env:
            - name: hunter2
              value: hunter2
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: cart}
spec: {minAvailable: 3, selector: {matchLabels: {app: cart}}}
"""


def brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


def words(text):
    return set(re.findall(r"[\w%]+(?:[./+-]\w+)*", text))


def nodes_in_three_zones(count):
    return [node(f"n{number}", f"zone-{'abc'[number % 3]}") for number in range(count)]


def bound_pod(name, on, cpu, **spec):
    return make("v1", "Pod", name, "default", spec=pod_spec(cpu, nodeName=on, **spec))


def priced(name):
    return node(name, "zone-a", labels={"node.kubernetes.io/instance-type": "m5.xlarge", "kubestow.dev/node-group": "pool"})


# One node can go, and its daemon with it.
HALF_EMPTY = [priced("n1"), priced("n2"), priced("n3"), workload("web", 2), workload("logs", None, "DaemonSet"),
              make("kubestow.dev/v1", "NodeGroup", "pool", spec={"zones": ["zone-a"], "instanceType": "m5.xlarge"})]
PREEMPTING = [node("n1", "zone-a"), bound_pod("victim", "n1", "3"), workload("urgent", 1, cpu="3", priorityClassName="high"),
              make("scheduling.k8s.io/v1", "PriorityClass", "high", value=1000)]
MANY_VERDICTS = [*nodes_in_three_zones(3), *(workload(f"app{number}", 2) for number in range(14)),
                 workload("zonal", 2, nodeSelector={"topology.kubernetes.io/zone": "zone-c"}), budget("app1", minAvailable=2),
                 workload("single", 1)]


class ReportTests(ReportCase):
    def assert_says_all(self, text):
        """Each cell of each line must be in one passage of the page, together with the line's first cell."""
        passages = [words(each) for each in self.passages()]
        for line in text.splitlines():
            cells = [words(cell) for cell in re.split(r" {2,}|(?<=\d) \| ", line.removeprefix("warning: ").strip())]
            missing = [cell for cell in cells if not any(cell | cells[0] <= passage for passage in passages)]
            self.assertTrue(not missing or ONLY_IN_TEXT.search(line), f"the page lacks {missing} of: {line}")

    def test_each_page_says_all_that_the_text_says(self):
        for command, objects in (
                ("plan -f examples/shop", None), ("plan -f examples/addresses", None), ("plan --scale-down", HALF_EMPTY),
                ("plan", PREEMPTING), ("check -f examples/rollout -f examples/idle-rule", None), ("check", MANY_VERDICTS),
                ("rollout --ends -f examples/rollout", None), ("outage -f examples/shop", None), ("outage", MANY_VERDICTS),
                ("drain --all", MANY_VERDICTS), ("upgrade -f examples/upgrade", None), ("capacity", MANY_VERDICTS),
                ("capacity --replace-nodes pool=m5.large", HALF_EMPTY),
                ("diff --before examples/idle-rule --after examples/stuck --after examples/rollout", None)):
            for flags in (["--full"], []) if objects is MANY_VERDICTS else (["--full"],):
                with self.subTest(command, flags=flags):
                    self.open(*command.split(), *flags, objects=objects)
                    self.assert_says_all(self.command().stdout + self.command().stderr)

    def test_a_plan_by_keyboard_alone(self):
        self.open("plan", "-f", "examples/shop")
        plan = self.json()
        self.assertEqual(self.nodes(".new"), sorted(each["name"] for each in plan["newNodes"]))
        self.assertEqual(len(self.all("#map .pod")), len(plan["placements"]))
        next(focused for focused in (self.press(Keys.TAB) for _ in range(9)) if focused.text == "StatefulSet/default/db")
        self.press(Keys.ENTER)
        self.assertEqual(self.nodes(".lit"), sorted(each["node"] for each in plan["placements"] if "/db-" in each["pod"]))
        self.assertTrue(all(each.endswith("1 replica") for each in self.texts(".zone h3")))
        first = next(focused for focused in (self.press(Keys.TAB) for _ in range(20)) if focused.get_attribute("data-node"))
        second = self.press(Keys.ARROW_RIGHT, Keys.ENTER)
        self.assertNotEqual(first, second)
        self.assertIn(second.get_attribute("data-node"), self.text("#picked h2"))
        self.press(Keys.ESCAPE)
        self.assertEqual(self.nodes(":is(.lit, .picked)"), [])

    def test_light_and_dark(self):
        for scheme, sign in (("dark", -1), ("light", 1)):
            self.open("plan", "-f", "examples/shop", frame=f"color-scheme: {scheme}")
            paper, ink = (brightness(self.one("body").value_of_css_property(each)) for each in ("background-color", "color"))
            self.assertGreater(sign * (paper - ink), 150, scheme)

    def test_a_node_shows_its_requests_against_allocatable(self):
        pods = [bound_pod(f"p{number}", "n0", "25m") for number in range(32)] + [bound_pod("large", "n1", "3")]
        for count in (3, 130):
            self.open("capacity", objects=nodes_in_three_zones(count) + pods)
            self.assertEqual(self.tile("n0").get_attribute("aria-label"), "n0, cpu 20%, memory 0%, pods 29%")
            self.tile("n0").click()
            self.assertEqual(self.texts("#picked .usage p"),
                             ["cpu 800m of 4 (20%)", "memory 0 of 16Gi (0%)", "pods 32 of 110 (29%)"])
        self.assertEqual([self.tile(name).get_attribute("style") for name in ("n0", "n1")], ["--full: 29%;", "--full: 75%;"])
        self.one("#zoom").click()
        self.assertEqual(self.texts(".node.picked .bars > *"), ["cpu 20%", "mem 0%", "pods 29%"])

    def test_the_map_of_capacity_has_the_pods_that_its_table_counts(self):
        self.open("capacity", objects=[node("n1", "zone-a"), workload("web", 3, cpu="1500m")])
        self.assertIn("75% of CPU", self.text("#headline"))
        self.assertIn("cpu 75%", self.text(".node"))
        self.assertEqual(self.text("#workloads li"), "Deployment/default/web 2 pods on nodes, 1 pending")

    def test_a_finding_has_its_lines_beside_it(self):
        self.open("check", text=BLOCK_YAML)
        lines = BLOCK_YAML.splitlines()
        self.assertEqual(sorted(" ".join(each.split()) for each in self.texts(f"{FINDINGS} li .cited")),
                         sorted(" ".join([str(each["line"]), *lines[each["line"] - 1].split()])
                                for each in self.json()["findings"]))
        self.assertTrue(any("minAvailable: 3" in each for each in self.texts(".cited")))
        self.assertTrue(any("and-a-value-that-no-pod" in each for each in self.texts(f"{FINDINGS} li .code")))
        self.assertTrue(self.script("return [...document.querySelectorAll('.code')]"
                                    ".every((each) => each.scrollWidth <= each.clientWidth)"))

    def test_a_finding_about_a_whole_object_shows_the_object(self):
        self.open("check", "-f", "examples/addresses")
        (excerpt,) = (each for each in self.texts(f"{FINDINGS} .code") if "apiVersion: apps/v1" in each)
        self.assertRegex(excerpt, r"(?s)kind: Deployment.*name: web.*replicas: 60")

    def test_an_excerpt_has_no_secret_from_the_lines_below(self):
        text = BLOCK_YAML.replace("  replicas: 3\n", "  replicas: 3\n  password: hunter2\n").replace(
            "        - name: cart\n", "        - resources: {requests: {cpu: 900}}\n          name: cart\n")
        for command in ("plan", "check"):
            self.open(command, text=text + "---\n" + json.dumps(node("n1", "zone-a")))
            self.assertTrue("image: cart" in self.html and "password" in self.html and "hunter2" not in self.html, command)

    def test_a_blocker_links_to_its_line(self):
        for command in (["plan", "-f", "examples/stuck"], ["rollout", "-f", "examples/rollout"]):
            self.open(*command)
            link = self.one("#panels td a")
            file, line = link.text.strip("()").split(":")
            link.send_keys(Keys.ENTER)
            cited = self.browser.switch_to.active_element
            self.assertEqual(cited.text.split(), [line, *(ROOT / file).read_text().splitlines()[int(line) - 1].split()])
            self.assertTrue(self.is_in_view(cited))

    def test_a_node_is_found_by_name_and_a_workload_lists_its_nodes(self):
        self.open("plan", objects=[*nodes_in_three_zones(400), workload("db", 7)])
        self.one("#search").send_keys("n39", Keys.ENTER)
        self.assertEqual((self.nodes(".picked"), self.text("#picked h2")), (["n39"], "n39 zone-a"))
        ActionChains(self.browser, duration=0).move_to_element(self.tile("n5")).perform()
        self.assertRegex(self.text("#pointed"), "^n5, cpu")
        self.one("#search").send_keys("db", Keys.ENTER)
        self.assertEqual(sorted(self.texts("#picked li button")), sorted(each["node"] for each in self.json()["placements"]))

    def test_what_is_picked_is_in_view_until_it_is_cleared(self):
        objects = [*nodes_in_three_zones(45), workload("db", 1, nodeSelector={"kubernetes.io/hostname": "n41"})]
        for frame in (None, PHONE):
            self.open("plan", objects=objects, frame=frame)
            self.one("#zoom").click()
            self.tile("n3").click()
            self.assertTrue(all(map(self.is_in_view, [self.one("#picked h2"), self.one("#clear"), self.one(".node.picked")])))
            self.one("#clear").click()
            self.assertEqual((self.nodes(".picked"), self.one("#picked").is_displayed()), ([], False))
            self.one("#workloads .workload").click()
            self.assertTrue(all(map(self.is_in_view, [self.one("#picked h2"), self.one("#clear"), self.one(".node.lit")])))
            self.one("#clear").click()
            self.assertEqual(self.nodes(".lit"), [])
            self.assertTrue(self.is_in_view(self.one("#workloads .workload")))

    def test_escape_keeps_the_place(self):
        self.open("outage", objects=MANY_VERDICTS)
        self.one(".play").click()
        self.one("#close").click()
        name = self.all("#workloads .workload")[-1]
        name.click()
        place = self.script("return scrollY")
        self.assertEqual((self.press(Keys.ESCAPE, Keys.ESCAPE), self.script("return scrollY")), (name, place))
        self.assertEqual(self.nodes(".lit"), [])

    def test_a_phone_needs_no_scrolling_sideways(self):
        for command in ("check -f examples/rollout", "capacity -f examples/shop", "upgrade -f examples/upgrade"):
            self.open(*command.split(), frame=PHONE)
            self.assertEqual(self.script("return [...document.querySelectorAll('html, .table, .code')]"
                                         ".filter((each) => each.scrollWidth > each.clientWidth).length"), 0, command)

    def test_each_step_of_a_trace_shows_the_replicas_of_its_moment(self):
        for command in ("rollout -f examples/rollout", "outage -f examples/rollout --zone zone-b", "outage -f examples/one-zone",
                        "outage -f examples/shop --autoscale", "drain node-a1 -f examples/shop", "upgrade -f examples/upgrade"):
            with self.subTest(command):
                self.open(*command.split())
                self.assertIn(self.steps("document.querySelectorAll('#map .pod.lit').length"),
                              [[[step["text"], sum(step["zones"].values())] for step in verdict["trace"]]
                               for verdict in self.json()["verdicts"]])

    def test_the_node_and_the_workloads_follow_the_step(self):
        self.open("rollout", "-f", "examples/rollout")
        self.one(".play").click()
        self.assertEqual(self.text("#workloads li"), "Deployment/default/api 0 pods on nodes, 3 pending")
        self.press(Keys.END)
        self.one("#workloads .workload").click()
        self.assertEqual((self.one("#trace").is_displayed(), len(self.nodes(".lit"))), (True, 3))
        self.assertEqual(self.text("#workloads li"), "Deployment/default/api 3 pods on nodes, 1 pending")
        self.one(".node.lit").click()
        pods = [count for _, count in self.steps("document.querySelectorAll('#picked li').length")]
        self.assertEqual((pods[0], pods[-1]), (0, 1))
        self.assertRegex(self.text("#picked .usage"), "pods 1 of")

    def test_added_nodes_appear_at_their_step(self):
        self.open("outage", "-f", "examples/shop", "--autoscale", "--zone", "zone-a", "--workload", "web")
        self.assertIn("node-a1", self.nodes(".lost"))
        self.assertGreater(len(self.nodes(".lost")), 1)  # the zone takes its new nodes along
        expected = 2
        for text, shown in self.steps("nodes('').length"):
            if added := re.fullmatch(r"the autoscaler adds (?:(\d+) nodes|(.*))", text):
                expected += int(added[1]) if added[1] else len(added[2].split(","))
            self.assertEqual(shown, expected, text)
        self.assertGreater(expected, 2)

    def test_a_drained_node_is_uncordoned_before_it_gets_a_pod(self):
        self.open("drain", "--all", "-f", "examples/shop")
        steps = self.steps("nodes('.draining')")
        self.assertIn(["the drain of node-a1 begins", ["node-a1"]], steps)
        self.assertIn(["node-a1 is uncordoned", []], steps)
        counts = [dict(each) for _, each in self.steps(
            "[...document.querySelectorAll('.node.draining')].map((e) => [e.dataset.node, e.querySelectorAll('.lit').length])")]
        for before, after in zip(counts, counts[1:]):
            self.assertTrue(all(pods <= before.get(name, pods) for name, pods in after.items()), counts)

    def test_an_upgrade_shows_its_surge_and_its_drain(self):
        self.open("upgrade", "-f", "examples/upgrade", "--property", "completes")
        steps = dict(self.steps("[nodes('.new'), nodes('.draining')]"))
        self.assertEqual(steps["1 replica runs"], [[], []])
        self.assertEqual(steps["the drain of node-1 begins"], [["workers-new-1"], ["node-1"]])

    def test_the_daemons_of_removed_nodes_are_gone(self):
        self.open("plan", "--scale-down", objects=HALF_EMPTY)
        staying = 3 - len(self.nodes(".removed"))
        self.assertLess(staying, 3)
        self.assertRegex(self.text("#workloads"), f"DaemonSet/default/logs {staying} pods? on nodes")
        self.assertNotIn("pending", self.text("#workloads"))

    def test_verdicts_are_filtered_and_the_worst_is_first(self):
        self.open("outage", objects=MANY_VERDICTS)
        verdicts = self.json()["verdicts"]
        self.assertNotEqual(next(each for each in verdicts if each["trace"])["holds"], "never")
        self.assertRegex(self.text("#trace-title"), "^Deployment/default/zonal, .*: never")
        Select(self.one(f"{VERDICTS} select[name=verdict]")).select_by_value("never")
        self.assertEqual(len(self.all(f"{VERDICTS} li")), sum(each["holds"] == "never" for each in verdicts))
        Select(self.one(f"{VERDICTS} select[name=verdict]")).select_by_value("")
        self.one(f"{VERDICTS} input").send_keys("app13")
        self.assertEqual(len(self.all(f"{VERDICTS} li")), sum(each["workload"].endswith("app13") for each in verdicts))

    def test_the_headline_follows_the_exit_status(self):
        seen = set()
        for command in ("check -f examples/idle-rule", "check -f examples/idle-rule --fail-on warning",
                        "outage -f examples/idle-rule", "outage -f examples/idle-rule --fail-on never",
                        "diff --before examples/rollout --after examples/idle-rule --fail-on warning"):
            self.open(*command.split())
            mark = self.script("return getComputedStyle(document.querySelector('h1'), '::before').content")
            seen.add((mark[1], self.command().returncode))
        self.assertEqual(seen, {("✓", 0), ("✗", 1)})

    def test_subnets_read_the_same_on_every_page(self):
        self.open("plan", "-f", "examples/addresses")
        subnets = self.json()["subnets"]
        self.assertEqual([int(gauge.get_attribute("aria-valuemax")) - int(gauge.get_attribute("aria-valuenow"))
                          for gauge in self.all(f"{SUBNETS} .gauge")], [each["availableAfter"] for each in subnets])
        for command in ("plan", "check", "outage", "capacity"):
            self.open(command, "-f", "examples/addresses")
            self.assertEqual(re.findall(r"(\S+)\s+\S+\s+(\d+) free", self.text(SUBNETS)),
                             [(each["name"], str(each["availableBefore"])) for each in subnets], command)
            self.assertIn("solid for the addresses in use", self.text(SUBNETS))

    def test_a_subnet_with_a_free_address_is_not_said_to_have_none(self):
        subnet = make("kubestow.dev/v1", "Subnet", "tight", spec={"zone": "zone-a", "cidr": "10.0.0.0/24"},
                      status={"availableAddresses": 1})
        group = make("kubestow.dev/v1", "NodeGroup", "pool", spec={"subnets": ["tight"], "instanceType": "m5.xlarge"})
        self.open("plan", objects=[subnet, group, workload("aws-node", None, "DaemonSet", "kube-system", hostNetwork=True),
                                   workload("web", 1)])
        self.assertIn("1 free", self.text(SUBNETS))
        self.assertIn("(0 left) once it has taken those that it starts with", self.text("#panels"))

    def test_a_cluster_without_nodes_has_no_map(self):
        self.open("plan", "--no-scale", objects=HALF_EMPTY[3:])
        self.assertEqual([self.one(each).is_displayed() for each in ("#legend", "#map", "#workloads")], [False, False, True])

    def test_names_stay_text_and_secrets_stay_out(self):
        markup = "</script><!--<img src=x onerror=\"document.title='broken'\">{script}"
        web = workload(markup, 2, nodeSelector={markup: markup})
        web["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "PASSWORD", "value": "hunter2"}]
        items = [node(markup, markup), web, make("v1", "Secret", "keys", stringData={"password": "hunter2"})]
        for indent in (None, 1):
            path = self.folder / f"javascript:alert({indent})#<b>.json"
            path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=indent))
            for command in ("plan", "check", "outage"):
                self.open(command, "-f", path)
                self.assertEqual((self.nodes(), self.all("img"), self.all("a[href^=javascript]")), ([markup], [], []))
                self.assertNotIn("hunter2", self.html)

    def test_five_thousand_nodes_need_one_element_each(self):
        self.open("plan", objects=[*nodes_in_three_zones(5000), workload("web", 20_000), workload("db", 7)])
        self.assertEqual(len(self.nodes()), 5000)
        self.assertLess(self.script("return document.querySelectorAll('*').length"), 5500)
        self.named("#workloads .workload", "Deployment/default/db").click()
        self.assertEqual(sum(map(int, self.texts(".node.lit"))), 7)


class InChromium(ReportTests, unittest.TestCase):
    open_browser = staticmethod(open_chromium)


class InFirefox(ReportTests, unittest.TestCase):
    open_browser = staticmethod(open_firefox)
