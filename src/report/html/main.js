// Joins the parts of the page, and keeps what the reader has picked.

/** @param {KubestowReport} report */
function drawHeader({ kind, passes, version, headline }) {
  const command = `kubestow ${kind.toLowerCase()}`;
  byId("command").textContent = version ? `${command}. ${version}` : command;
  byId("headline").textContent = headline.map((span) => span.text).join("");
  byId("headline").className = passes ? "passes" : "fails";
  document.title = `${command}: ${byId("headline").textContent}`;
  document.body.dataset.kind = kind;
}

/** Links to each section of a page that is longer than two screens. */
function drawContents() {
  if (byId("panels").offsetHeight < 2 * innerHeight) return;
  for (const [index, heading] of [...document.querySelectorAll("#panels > section > h2")].entries()) {
    heading.id = `section-${index}`;
    // The title of an upgrade or of a long table goes on after its first words.
    byId("contents").append(element("a", { href: `#${heading.id}` }, (heading.textContent ?? "").split(/,| \(/)[0]));
  }
}

/** @returns {boolean} Whether the screen is so narrow that the cluster lies below the lists. */
function isStacked() {
  return getComputedStyle(byId("cluster")).position !== "sticky";
}

/** @type {Record<string, string | undefined>} */
const CAPTIONS = {
  Plan: "The cluster, as planned",
  Check: "The cluster, as planned",
  Diff: "The cluster after the change, as planned",
  Capacity: "The cluster, with its pending pods placed",
};

/** @implements {Actions} */
class ReportPage {
  /** @param {KubestowReport} report */
  constructor(report) {
    this.cluster = new ClusterState(report);
    this.map = new ClusterMap(this.cluster, this);
    this.details = new Details(this.cluster, this);
    const drawer = new BlockDrawer(report, this.cluster, this);
    this.player = new TracePlayer(this.cluster, drawer, () => this.showStep());
    /** @type {string | null} */
    this.workload = null;
    /** @type {string | null} */
    this.node = null;
    /** @type {{picked?: Element | null, trace?: Element | null}} Where the focus returns when each panel is closed. */
    this.openers = {};
    /** @type {Map<string, NodeRow> | null} The nodes from which the list of workloads was drawn. */
    this.listed = null;
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.workloadList = element("div");

    drawHeader(report);
    byId("panels").append(...report.sections.map((section) => drawer.section(section)));
    if (report.workloads.length > 0)
      byId("panels").append(element("section", { id: "workloads" }, element("h2", {}, "Workloads"), this.workloadList));
    this.listen();
    // The verdicts are sorted with the worst first.
    const worst = report.sections.flatMap((section) => section.entries).find((entry) => entry.facets.verdict && entry.trace)?.trace;
    if (worst) this.player.open(worst, worst.steps.length - 1);
    this.draw();
    drawContents();
  }

  listen() {
    byId("clear").addEventListener("click", () => this.clear());
    byId("close").addEventListener("click", () => this.closeTrace());
    byId("zoom").addEventListener("click", () => {
      this.map.setCompact(!this.map.isCompact);
      this.draw();
      this.map.reveal(this.node ?? undefined);
    });
    this.search.addEventListener("input", () => this.drawFound());
    this.search.addEventListener("keydown", (event) => {
      if (event.key === "Enter") byId("found").querySelector("button")?.click();
    });
    document.addEventListener("keydown", (event) => {
      const isTyping = event.target instanceof HTMLInputElement && event.target.type === "search" && event.target.value !== "";
      if (event.key !== "Escape" || isTyping) return;
      if (!byId("picked").hidden) this.clear();
      else if (this.player.trace) this.closeTrace();
    });
  }

  draw() {
    const { nodes, moment, report } = this.cluster;
    const node = nodes.get(this.node ?? "");
    this.map.show(this.workload ?? moment?.workload ?? null, this.node);
    byId("caption").textContent = moment ? "The cluster at this step" : (CAPTIONS[report.kind] ?? "The cluster");
    const details = node ? this.details.node(node) : this.workload === null ? [] : this.details.workload(this.workload);
    byId("details").replaceChildren(...details);
    byId("picked").hidden = details.length === 0;
    byId("cluster").hidden = byId("skip").hidden = nodes.size === 0 && !moment && details.length === 0;
    if (this.listed !== nodes) this.workloadList.replaceChildren(this.details.allWorkloads());
    this.listed = nodes;
    this.drawFound();
  }

  drawFound() {
    const query = this.search.value.trim();
    byId("found").replaceChildren(...(query ? [this.details.search(query)] : []));
  }

  showStep() {
    this.draw();
    this.map.reveal(this.cluster.moment?.step.node);
  }

  /** @param {string} name */
  pickWorkload(name) {
    if (this.workload === name && this.node === null) return this.clear();
    this.workload = name;
    this.node = null;
    this.showPicked(this.cluster.replicasByNode(name).keys().next().value);
  }

  /** @param {string} name */
  pickNode(name) {
    // A node of the plan does not exist in a trace.
    if (!this.cluster.nodes.has(name)) this.player.close();
    this.node = name;
    this.showPicked(name);
  }

  /** @param {string | undefined} node The node to bring into view. */
  showPicked(node) {
    const focused = document.activeElement;
    const isFromSearch = byId("found").contains(focused);
    if (!byId("picked").contains(focused)) this.openers.picked = isFromSearch ? this.search : focused;
    this.search.value = "";
    this.draw();
    byId("picked").scrollTop = 0;
    this.map.reveal(node);
    // The focus follows if its button is gone, or if the page has scrolled away from it.
    if (!focused?.isConnected || (isStacked() && !byId("map").contains(focused))) byId("picked").focus({ preventScroll: true });
  }

  clear() {
    this.workload = this.node = null;
    this.closePanel("picked");
  }

  /** @param {Trace} trace */
  play(trace) {
    this.openers.trace = document.activeElement;
    this.workload = this.node = null;
    this.player.open(trace, 0);
    this.draw();
    byId("cluster").scrollIntoView({ block: "nearest" });
    this.player.slider.focus();
  }

  closeTrace() {
    this.player.close();
    this.closePanel("trace");
  }

  /** The focus returns to what opened the panel only if it would otherwise be lost. @param {"picked" | "trace"} panel */
  closePanel(panel) {
    const opener = this.openers[panel];
    const hadFocus = byId(panel).contains(document.activeElement);
    this.openers[panel] = null;
    this.draw();
    if (hadFocus && opener instanceof HTMLElement) opener.focus({ preventScroll: !isStacked() });
  }
}

new ReportPage(JSON.parse(byId("report").textContent ?? ""));
