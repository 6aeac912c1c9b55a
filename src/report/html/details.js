// Describes the nodes and workloads that are shown: the one that is picked, those that a search finds, and all workloads.
class Details {
  /** @param {ClusterState} cluster @param {Actions} actions */
  constructor(cluster, actions) {
    this.cluster = cluster;
    this.actions = actions;
  }

  /** @param {string} name */
  workloadButton(name) {
    return nameButton(name, "workload", () => this.actions.pickWorkload(name));
  }

  /** @param {string} name */
  nodeButton(name) {
    return nameButton(name, "host", () => this.actions.pickNode(name));
  }

  /** @param {string} workload @param {number} replicas @returns {string} */
  tally(workload, replicas) {
    const pending = this.cluster.pending(workload);
    return `${counted(replicas, "pod")} on nodes${pending > 0 ? `, ${NUMBERS.format(pending)} pending` : ""}`;
  }

  /** @param {{name: string, replicas: number}} workload @returns {(Node | string)[]} */
  workloadRow({ name, replicas }) {
    return [this.workloadButton(name), ` ${this.tally(name, replicas)}`];
  }

  /** @returns {HTMLElement} */
  allWorkloads() {
    return pagedList(this.cluster.workloads(), (workload) => this.workloadRow(workload));
  }

  /** @param {string} query @returns {HTMLElement} The workloads and nodes that match, with an exact match first. */
  search(query) {
    const matches = matcherOf(query);
    const nodes = [...this.cluster.nodes.values()].filter(({ name, zone, state, notes }) => matches([name, zone, state, ...notes].join(" ")));
    const found = [...this.cluster.workloads().filter(({ name }) => matches(name)), ...nodes];
    found.sort((a, b) => Number(b.name === query) - Number(a.name === query));
    if (found.length === 0) return element("p", {}, "No node or workload matches.");
    return pagedList(found, (each) => ("zone" in each ? [this.nodeButton(each.name), ` ${each.zone}`] : this.workloadRow(each)));
  }

  /** @param {string} name @returns {HTMLElement[]} */
  workload(name) {
    const counts = [...this.cluster.replicasByNode(name)];
    const total = counts.reduce((sum, [, count]) => sum + count, 0);
    const list = pagedList(counts, ([node, count]) => [
      this.nodeButton(node),
      ` ${[counted(count, "pod"), this.cluster.nodes.get(node)?.zone].filter(Boolean).join(", ")}`,
    ]);
    return [
      element("h2", {}, name, " ", element("small", {}, this.tally(name, total))),
      element("div", { class: "columns" }, list),
    ];
  }

  /** @param {NodeRow} node @returns {HTMLElement[]} */
  node(node) {
    const { workloads, requests } = this.cluster.report;
    const usage = this.cluster.usage(node).map(({ resource, used, whole, percent }) => {
      const text = `${resource} ${amountText(resource, used)} of ${amountText(resource, whole)} (${percent}%)`;
      return element("p", {}, text, gauge(used, 0, whole, text));
    });
    return [
      element("h2", {}, node.name, " ", element("small", {}, [node.zone, node.state, ...node.notes].filter(Boolean).join(", "))),
      element("div", { class: "usage" }, ...usage),
      pagedList(node.pods, ([workload, pod, fate, request]) => [
        element("i", { class: `pod ${fate}` }),
        ` ${pod || "a replica"} of `,
        this.workloadButton(workloads[workload].name),
        element("small", {}, ` ${fate === "placed" ? "new" : fate}, cpu ${amountText("cpu", requests[request][0])},`),
        element("small", {}, ` memory ${amountText("memory", requests[request][1])}`),
      ]),
    ];
  }
}
