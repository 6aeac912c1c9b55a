// Steps through the run behind a verdict, and shows each moment on the map.
class TracePlayer {
  /** @param {ClusterMap} map */
  constructor(map) {
    this.map = map;
    /** @type {Verdict | null} */
    this.verdict = null;
    /** @type {Element | null} */
    this.opener = null;
    this.slider = /** @type {HTMLInputElement} */ (byId("step"));
    this.slider.addEventListener("input", () => this.go(this.slider.valueAsNumber));
    byId("back").addEventListener("click", () => this.go(this.slider.valueAsNumber - 1));
    byId("forward").addEventListener("click", () => this.go(this.slider.valueAsNumber + 1));
    byId("close").addEventListener("click", () => {
      this.close();
      if (this.opener instanceof HTMLElement) this.opener.focus();
    });
  }

  /** @param {Verdict} verdict @param {number} index */
  open(verdict, index) {
    this.verdict = verdict;
    this.opener = document.activeElement;
    this.slider.max = String(verdict.trace.length - 1);
    byId("trace-title").replaceChildren(`${verdict.workload} `, ...verdictWords(this.map.report, verdict));
    byId("trace").hidden = false;
    this.go(index);
  }

  close() {
    if (this.verdict) this.map.setNewNodes(this.map.planned);
    this.verdict = null;
    byId("trace").hidden = true;
    this.map.show(null);
  }

  /** @param {number} wanted */
  go(wanted) {
    if (!this.verdict) return;
    const { trace, blockers } = this.verdict;
    const index = Math.max(0, Math.min(trace.length - 1, wanted));
    const step = trace[index];
    const position = `Step ${index + 1} of ${trace.length}`;
    this.slider.value = String(index);
    this.slider.setAttribute("aria-valuetext", position);
    const sum = (/** @type {ZoneCounts} */ counts) => Object.values(counts).reduce((total, count) => total + count, 0);
    const updated = sum(step.updated) > 0 ? ` (${sum(step.updated)} new)` : "";
    byId("moment").replaceChildren(
      element("p", {}, element("b", {}, `${position}: `), step.text),
      element("p", { class: "faint" }, `${sum(step.zones)} running${updated}, ${step.pending} pending`),
      ...(index === trace.length - 1 ? blockerLines(blockers) : []),
      element("p", { class: "faint" }, step.message ?? ""),
    );
    this.map.show(this.replay(this.verdict, index));
  }

  /** @param {Verdict} verdict @param {number} last @returns {Spotlight} */
  replay({ workload, scenario, property, trace }, last) {
    /** @type {Spotlight} */
    const moment = { workload, replicas: new Map(), isTrace: true, closed: new Map(), touched: trace[last].node };
    /** @type {Map<string, string>} */
    const zoneByNode = new Map();
    for (const step of trace.slice(0, last + 1)) {
      for (const change of step.changes) {
        moment.replicas.set(change.node, change);
        zoneByNode.set(change.node, change.zone);
      }
      if (step.action === "cordon") moment.closed = new Map((step.node ?? scenario).split(",").map((name) => [name, "draining"]));
      if (step.action === "lose" || (property === "survives" && step === trace.at(-1))) {
        const present = [...this.map.report.nodes, ...[...zoneByNode].map(([name, zone]) => ({ name, zone }))];
        const lost = present.filter((node) => node.zone === scenario || node.name === scenario);
        moment.closed = new Map(lost.map((node) => [node.name, "lost"]));
      }
    }
    this.map.setNewNodes([...zoneByNode].map(([name, zone]) => ({ name, zone, state: "new", note: "", pods: [] })));
    return moment;
  }
}
