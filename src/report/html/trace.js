// Steps through the run behind a verdict, and puts the cluster into the state of each moment.
class TracePlayer {
  /** @param {ClusterState} cluster @param {BlockDrawer} drawer @param {() => void} onStep */
  constructor(cluster, drawer, onStep) {
    this.cluster = cluster;
    this.drawer = drawer;
    this.onStep = onStep;
    /** @type {Trace | null} */
    this.trace = null;
    this.slider = /** @type {HTMLInputElement} */ (byId("step"));
    const move = (/** @type {number} */ steps) => {
      this.go(this.slider.valueAsNumber + steps);
      this.onStep();
    };
    this.slider.addEventListener("input", () => move(0));
    byId("back").addEventListener("click", () => move(-1));
    byId("forward").addEventListener("click", () => move(1));
  }

  /** @param {Trace} trace @param {number} index */
  open(trace, index) {
    const { workload, scenario, property, holds, steps } = trace;
    this.trace = trace;
    this.slider.max = String(steps.length - 1);
    /** @type {Record<string, string | undefined>} */
    const when = {
      Outage: `if ${scenario} is lost`,
      Drain: scenario === "all" ? "if each node is drained in turn" : `in a drain of ${scenario}`,
      Upgrade: `in the upgrade of ${scenario}`,
    };
    byId("trace-title").replaceChildren(
      `${workload}, ${property}: `,
      element("span", { class: holds === "never" ? "bad" : "caution" }, holds),
      " ",
      element("small", {}, when[this.cluster.report.kind] ?? "in the next rollout"),
    );
    byId("trace").hidden = false;
    this.go(index);
  }

  close() {
    this.trace = null;
    byId("trace").hidden = true;
    this.cluster.showReport();
  }

  /** @param {number} wanted */
  go(wanted) {
    if (!this.trace) return;
    const { workload, steps, reasons } = this.trace;
    const index = Math.max(0, Math.min(steps.length - 1, wanted));
    const position = `Step ${index + 1} of ${steps.length}`;
    this.slider.value = String(index);
    this.slider.setAttribute("aria-valuetext", position);
    this.cluster.showMoment(this.trace, index);
    const counts = [...new Map(steps.slice(0, index + 1).flatMap((step) => step.pods.map((row) => [row[0], row]))).values()];
    const running = counts.reduce((sum, row) => sum + row[1], 0);
    const updated = counts.reduce((sum, row) => sum + row[2], 0);
    const tally = `${running} running${updated > 0 ? ` (${updated} new)` : ""}, ${this.cluster.pending(workload)} pending.`;
    const summary = `Why: ${reasons.map((row) => row[0].text).join(", ")}`;
    byId("moment").replaceChildren(
      element("p", {}, element("b", {}, `${position}: `), steps[index].text),
      element("p", { class: "faint" }, `${tally} Other workloads are drawn where they began.`),
      ...(index === steps.length - 1 && reasons.length > 0 ? [this.drawer.block({ rows: reasons, columns: 1, summary })] : []),
    );
  }
}
