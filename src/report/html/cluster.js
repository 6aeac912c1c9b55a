// The nodes and pods that are shown: those of the report, or those of one moment of a trace.

/** @param {string} resource @param {number} amount @returns {string} The amount as Kubernetes writes it, rounded. */
function amountText(resource, amount) {
  if (resource === "cpu") return amount > 0 && amount < 1000 ? `${amount}m` : `${Number((amount / 1000).toFixed(2))}`;
  if (!/^(memory|ephemeral-storage|hugepages-)/.test(resource)) return `${amount}`;
  const power = Math.min(4, Math.floor(Math.log2(Math.max(amount, 1)) / 10));
  return `${Number((amount / 1024 ** power).toFixed(1))}${["", "Ki", "Mi", "Gi", "Ti"][power]}`;
}

class ClusterState {
  /** @param {KubestowReport} report */
  constructor(report) {
    this.report = report;
    this.reported = new Map(report.nodes.map((node) => [node.name, node]));
    this.workloadIndexes = new Map(report.workloads.map(({ name }, index) => [name, index]));
    /** The nodes at present. A node that differs from before is a new object. */
    this.nodes = this.reported;
    /** @type {{workload: string, step: Step} | null} */
    this.moment = null;
    /** @type {WeakMap<NodeRow, Amounts>} */
    this.sums = new WeakMap();
  }

  /** @param {string} name */
  isKnownNode(name) {
    return this.nodes.has(name) || this.reported.has(name);
  }

  /**
   * A pod without an owner is a workload of its own in a verdict, and one of Pod/NAMESPACE/* in the report.
   * @param {string} name
   * @returns {{index: number, owns: (pod: PodRow) => boolean} | null}
   */
  findWorkload(name) {
    const whole = this.workloadIndexes.get(name);
    if (whole !== undefined) return { index: whole, owns: (pod) => pod[0] === whole };
    const [kind, namespace, podName] = name.split("/");
    const index = kind === "Pod" ? this.workloadIndexes.get(`Pod/${namespace}/*`) : undefined;
    return index === undefined ? null : { index, owns: (pod) => pod[0] === index && pod[1] === podName };
  }

  /** @param {NodeRow} node @returns {Amounts} What the pods that stay on the node request. */
  requested(node) {
    let sum = this.sums.get(node);
    if (sum) return sum;
    sum = this.report.resources.map(() => 0);
    for (const pod of node.pods) {
      const amounts = pod[2] === "leaving" ? [] : this.report.requests[pod[3]];
      for (let index = 0; index < amounts.length; ++index) sum[index] += amounts[index];
    }
    this.sums.set(node, sum);
    return sum;
  }

  /** @param {NodeRow} node @returns CPU, memory, pods, and any other resource that the node's pods request. */
  usage(node) {
    return this.requested(node)
      .map((used, index) => {
        const whole = node.allocatable[index];
        return { resource: this.report.resources[index], used, whole, percent: whole > 0 ? Math.round((100 * used) / whole) : 0 };
      })
      .filter(({ used }, index) => index < 3 || used > 0);
  }

  /** @param {string} workload @returns {Map<string, number>} Its pods that stay, on each node that has any. */
  replicasByNode(workload) {
    const owns = this.findWorkload(workload)?.owns ?? (() => false);
    const counts = new Map();
    for (const { name, pods } of this.nodes.values()) {
      let count = 0;
      for (const pod of pods) if (owns(pod) && pod[2] !== "leaving") ++count;
      if (count > 0) counts.set(name, count);
    }
    return counts;
  }

  /** @param {string} workload @returns {number} */
  pending(workload) {
    if (this.moment?.workload === workload) return this.moment.step.pending;
    return this.report.workloads[this.workloadIndexes.get(workload) ?? -1]?.pending ?? 0;
  }

  /** @returns {{name: string, replicas: number}[]} Every workload with its pods on nodes, the largest first. */
  workloads() {
    const all = this.report.workloads.map(({ name }) => ({ name, replicas: 0 }));
    for (const { pods } of this.nodes.values()) for (const pod of pods) if (pod[2] !== "leaving") ++all[pod[0]].replicas;
    return all.sort((a, b) => b.replicas + this.pending(b.name) - a.replicas - this.pending(a.name));
  }

  showReport() {
    this.nodes = this.reported;
    this.moment = null;
  }

  /** A trace starts from the input, so it has none of a plan's nodes and placements. @param {Trace} trace @param {number} last */
  showMoment({ workload, scenario, property, steps }, last) {
    const { index, owns } = this.findWorkload(workload) ?? this.addWorkload(workload);
    const { requests } = this.report.workloads[index];
    const isOther = (/** @type {PodRow} */ pod) => !owns(pod) && pod[2] !== "placed";
    /** @type {Map<string, NodeRow>} */
    const nodes = new Map();
    for (const node of this.reported.values()) {
      if (node.state !== "new") nodes.set(node.name, node.pods.every(isOther) ? node : { ...node, pods: node.pods.filter(isOther) });
    }
    const change = (/** @type {string} */ name, /** @type {(node: NodeRow) => Partial<NodeRow>} */ fields) => {
      const node = nodes.get(name);
      if (node) nodes.set(name, { ...node, ...fields(node) });
    };
    const podName = workload.startsWith("Pod/") ? workload.split("/")[2] : "";
    for (const step of steps.slice(0, last + 1)) {
      for (const [name, zone, state, amounts] of step.nodes) {
        const allocatable = this.report.resources.map((resource) => amounts[resource] ?? 0);
        if (!nodes.has(name)) nodes.set(name, { name, zone, state, notes: [], allocatable, pods: [] });
        change(name, (node) => ({ state, pods: state === "removed" ? node.pods.filter(owns) : node.pods }));
      }
      for (const [name, replicas, updated] of step.pods) {
        const own = Array.from({ length: replicas }, (_, nth) => /** @type {PodRow} */ ([index, podName, nth < updated ? "placed" : "running", requests]));
        change(name, (node) => ({ pods: [...own, ...node.pods.filter(isOther)] }));
      }
      // An outage and a drain of named nodes close all their nodes at once, so the scenario names them.
      if (step.action === "cordon" && !step.node && this.report.kind === "Drain")
        for (const name of scenario.split(",")) change(name, () => ({ state: "draining" }));
      if (step.action === "lose" || (property === "survives" && step === steps.at(-1))) {
        for (const { name, zone } of nodes.values()) if (zone === scenario || name === scenario) change(name, () => ({ state: "lost" }));
      }
    }
    this.nodes = nodes;
    this.moment = { workload, step: steps[last] };
  }

  /** A workload that has no pod in the input may have some in a trace. Their requests are not known. @param {string} name */
  addWorkload(name) {
    const index = this.report.workloads.push({ name, pending: 0, requests: this.report.requests.push([0, 0, 1]) - 1 }) - 1;
    this.workloadIndexes.set(name, index);
    return { index, owns: (/** @type {PodRow} */ pod) => pod[0] === index };
  }
}
