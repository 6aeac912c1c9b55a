// The lists beside the map.
class Panels {
  /** @param {KubestowReport} report @param {(workload: string) => void} light @param {(verdict: Verdict) => void} play */
  constructor(report, light, play) {
    this.report = report;
    this.light = light;
    this.play = play;
    this.known = new Set(report.workloads.map((workload) => workload.name));
  }

  /** @param {(workload: number) => number} replicasOf */
  fill(replicasOf) {
    const { findings = [], verdicts = [], shortfalls = [], pending = [], subnets, warnings } = this.report;
    const order = ["error", "never", "sometimes", "warning", "unknown", "note", "always"];
    const worstFindings = [...findings].sort((a, b) => order.indexOf(a.severity) - order.indexOf(b.severity));
    const worstVerdicts = [...verdicts].sort((a, b) => order.indexOf(a.holds) - order.indexOf(b.holds));
    this.list("Findings", worstFindings, (finding) => this.finding(finding));
    this.list("Upgrades", this.report.upgrades ?? [], ({ group, finishes, text }) => [
      element("p", {}, badge(finishes), " ", element("b", {}, group), " finishes"),
      element("p", {}, text),
    ]);
    this.list("Remedies", this.report.remedies ?? [], ({ workload, text }) => [this.workload(workload), ` ${text}`]);
    this.list("Verdicts", worstVerdicts, (verdict) => this.verdict(verdict));
    this.list("Capacity", shortfalls, (sentence) => [sentence]);
    this.list("Pending", pending, ({ workload, pods, message, blockers }) => [
      element("p", {}, this.workload(workload), ` ${counted(pods, "pod")}`),
      ...blockerLines(blockers),
      element("p", { class: "faint" }, message),
    ]);
    this.list("Purchases", this.purchases(), ([kind, count]) => [element("b", {}, `+${count}`), ` ${kind}`, count > 1 ? " each" : ""]);
    this.list("Subnets", subnets, (subnet) => this.gauge(subnet));
    this.workloads(replicasOf);
    this.list("Warnings", warnings, (warning) => [warning]);
    this.sources();
  }

  /** @param {string} title @param {HTMLElement[]} content */
  section(title, ...content) {
    byId("panels").append(element("section", { id: title.toLowerCase() }, element("h2", {}, title), ...content));
  }

  /** @template Item @param {string} title @param {Item[]} items @param {(item: Item) => (Node | string)[]} describe */
  list(title, items, describe) {
    if (items.length > 0) this.section(title, pagedList(items, describe));
  }

  /** @param {string} name @returns {HTMLElement} */
  workload(name) {
    if (!this.known.has(name)) return element("b", {}, name);
    const made = button(name, () => this.light(name));
    made.className = "workload";
    return made;
  }

  /** @param {Verdict | undefined} verdict @returns {HTMLElement[]} */
  traceButton(verdict) {
    if (!verdict?.trace.length) return [];
    const made = button(`Step through ${counted(verdict.trace.length, "step")}`, () => this.play(verdict));
    made.className = "play";
    return [made];
  }

  /** @param {Finding} finding @returns {HTMLElement[]} */
  finding({ severity, code, workload, file, line, message, consequence, advice, verdict }) {
    const source = (this.report.sources ?? []).findIndex((each) => each.file === file);
    const place = source < 0 ? [] : [element("a", { href: `#source-${source}-${line}` }, `${file}:${line}`)];
    return [
      element("p", {}, badge(severity), " ", element("b", {}, code), " ", ...place),
      element("p", {}, this.workload(workload), `: ${message}. ${consequence}`),
      ...(advice ? [element("p", {}, element("b", {}, "Fix: "), advice)] : []),
      ...this.traceButton(verdict),
    ];
  }

  /** @param {Verdict} verdict @returns {HTMLElement[]} */
  verdict(verdict) {
    const { workload, replicas, size, runs, basis } = verdict;
    const odds = runs ? `; held in ${runs.held} of ${counted(runs.total, "run")}` : "";
    const bound = size === "min" || size === "max" ? ` at HPA ${size}` : "";
    return [
      element("p", {}, ...verdictWords(this.report, verdict), odds),
      element("p", {}, this.workload(workload), ` ${counted(replicas, "replica")}${bound}`),
      element("p", { class: "faint" }, `Basis: ${basis}.`),
      ...this.traceButton(verdict),
    ];
  }

  /** @returns {[string, number][]} How many new nodes there are of each group and zone. */
  purchases() {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const { zone, note } of this.report.nodes.filter((node) => node.state === "new")) {
      const kind = zone ? `in ${zone}, ${note}` : note;
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
    }
    return [...counts];
  }

  /** @param {Subnet} subnet @returns {HTMLElement[]} */
  gauge({ name, zone, size, availableBefore, availableAfter, morePods }) {
    const whole = Math.max(size ?? 0, availableBefore, availableAfter, 1);
    const taken = Math.max(availableBefore - availableAfter, 0);
    const part = (/** @type {string} */ kind, /** @type {number} */ addresses) => {
      const made = element("span", { class: kind });
      made.style.width = `${(100 * addresses) / whole}%`;
      return made;
    };
    const text =
      `${availableBefore} free${size ? ` of ${size}` : ""}` +
      (availableAfter === availableBefore ? "" : `, then ${availableAfter}`) +
      (morePods === undefined ? "" : `; room for ${counted(morePods, "more pod")}`);
    const range = { "aria-valuemin": "0", "aria-valuemax": `${whole}`, "aria-valuenow": `${whole - availableAfter}` };
    return [
      element("p", {}, element("b", {}, name), ` ${zone} `, ...((morePods ?? availableAfter) === 0 ? [badge("full")] : [])),
      element(
        "div",
        { class: "gauge", role: "meter", "aria-label": `Addresses in use in ${name}`, "aria-valuetext": text, ...range },
        part("used", whole - availableAfter - taken),
        part("planned", taken),
      ),
      element("p", { class: "faint" }, text),
    ];
  }

  /** @param {(workload: number) => number} replicasOf */
  workloads(replicasOf) {
    const all = this.report.workloads.map((workload, index) => ({ ...workload, replicas: replicasOf(index) }));
    all.sort((a, b) => b.replicas + b.unplaced - a.replicas - a.unplaced);
    const search = element("input", { type: "search", placeholder: "Find a workload", "aria-label": "Find a workload" });
    const found = element("div");
    const filter = () => {
      const wanted = search.value.trim().toLowerCase();
      const matches = all.filter(({ name }) => name.toLowerCase().includes(wanted));
      const list = pagedList(matches, ({ name, replicas, unplaced }) => [
        this.workload(name),
        ` ${counted(replicas, "pod")} on nodes${unplaced > 0 ? `, ${unplaced} without` : ""}`,
      ]);
      found.replaceChildren(matches.length > 0 ? list : "No workload matches.");
    };
    search.addEventListener("input", filter);
    filter();
    this.section("Workloads", search, found);
  }

  sources() {
    const files = (this.report.sources ?? []).flatMap(({ file, uri, lines }, index) => {
      const code = element("div", { class: "code" });
      for (const [number, text] of lines)
        code.append(element("div", { id: `source-${index}-${number}`, tabindex: "-1" }, element("span", {}, `${number}`), text));
      return [element("h3", {}, uri ? element("a", { href: uri }, file) : file), code];
    });
    if (files.length > 0) this.section("Sources", ...files);
  }

  /** @param {NodeRow} node */
  showNode({ name, zone, state, note, pods }) {
    byId("picked").replaceChildren(
      element("h3", {}, name, " ", element("small", {}, [zone, state, note, counted(pods.length, "pod")].filter(Boolean).join(", "))),
      pagedList(pods, ([workload, pod, fate]) => [
        element("i", { class: `pod ${fate}` }),
        ` ${pod}, ${fate}, of `,
        this.workload(this.report.workloads[workload].name),
      ]),
    );
  }
}
