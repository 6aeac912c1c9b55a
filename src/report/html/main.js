/** @param {KubestowReport} report @returns {Map<string, number>[]} For each workload, its pods that stay on each node. */
function replicasByNode(report) {
  const all = report.workloads.map(() => /** @type {Map<string, number>} */ (new Map()));
  for (const { name, pods } of report.nodes) {
    for (const [workload, , fate] of pods) {
      if (fate !== "leaving") all[workload].set(name, (all[workload].get(name) ?? 0) + 1);
    }
  }
  return all;
}

/** @param {KubestowReport} report */
function start(report) {
  document.title = `kubestow ${report.kind.toLowerCase()}: ${report.headline}`;
  byId("command").textContent = `kubestow ${report.kind.toLowerCase()}`;
  byId("headline").textContent = report.headline;
  byId("headline").className = report.isGoodNews ? "good" : "bad";
  byId("caption").textContent = ["Plan", "Check"].includes(report.kind) ? "The cluster, as planned" : "The cluster";

  const homes = replicasByNode(report);
  const map = new ClusterMap(report, (node) => panels.showNode(node));
  const player = new TracePlayer(map);
  /** @param {string} workload */
  const light = (workload) => {
    const wasLit = map.highlight?.workload === workload && !map.highlight.isTrace;
    player.close();
    if (wasLit) return;
    const counts = homes[report.workloads.findIndex(({ name }) => name === workload)];
    const replicas = new Map([...counts].map(([node, count]) => [node, { replicas: count, updated: 0 }]));
    map.show({ workload, replicas, isTrace: false, closed: new Map(), touched: null });
    byId("caption").scrollIntoView({ block: "nearest" });
  };
  /** @param {Verdict} verdict */
  const play = (verdict) => {
    player.open(verdict, 0);
    player.slider.focus();
  };
  const panels = new Panels(report, light, play);
  panels.fill((workload) => [...homes[workload].values()].reduce((total, count) => total + count, 0));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") byId("close").click();
  });

  const told = report.verdicts?.find((verdict) => verdict.trace.length > 0);
  if (told) player.open(told, told.trace.length - 1);
}

start(JSON.parse(byId("report").textContent ?? ""));
