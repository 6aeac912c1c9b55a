// The cluster as zones, nodes and pods.
class ClusterMap {
  /** @param {KubestowReport} report @param {(node: NodeRow) => void} onPick */
  constructor(report, onPick) {
    this.report = report;
    // Past this, a node is a small square that is as full as it has pods.
    this.isCompact = report.nodes.length > 120;
    this.mostPods = report.nodes.reduce((most, node) => Math.max(most, node.pods.length), 1);
    /** @type {Map<string, {node: NodeRow, tile: HTMLElement}>} */
    this.tiles = new Map();
    /** @type {Map<string, {section: HTMLElement, grid: HTMLElement, tally: HTMLElement}>} */
    this.zones = new Map();
    this.planned = report.nodes.filter((node) => node.state === "new");
    this.newNodes = this.planned;
    /** @type {Spotlight | null} */
    this.highlight = null;
    /** @type {HTMLElement | null} The one tile that Tab stops at. */
    this.entry = null;

    this.root = byId("map");
    this.root.classList.toggle("compact", this.isCompact);
    byId("legend").classList.toggle("compact", this.isCompact);
    for (const zone of [...new Set(report.nodes.map((node) => node.zone))].sort()) this.zone(zone);
    for (const node of report.nodes) this.add(node);
    this.show(null);
    this.root.addEventListener("keydown", (event) => this.moveFocus(event));
    this.root.addEventListener("click", (event) => {
      const tile = /** @type {HTMLElement} */ (event.target).closest("button");
      const picked = tile && this.tiles.get(tile.dataset.node ?? "");
      if (!picked) return;
      this.enterAt(picked.tile);
      onPick(picked.node);
    });
  }

  /** @param {string} name */
  zone(name) {
    let zone = this.zones.get(name);
    if (!zone) {
      const [grid, tally] = [element("div", { class: "nodes" }), element("small")];
      const section = element("section", { class: "zone" }, element("h3", {}, name || "No zone", " ", tally), grid);
      this.root.append(section);
      this.zones.set(name, (zone = { section, grid, tally }));
    }
    return zone;
  }

  /** @param {NodeRow} node */
  add(node) {
    const tile = element("button", { type: "button", tabindex: "-1", "data-node": node.name });
    if (this.isCompact) tile.style.setProperty("--full", `${Math.round((100 * node.pods.length) / this.mostPods)}%`);
    this.tiles.set(node.name, { node, tile });
    this.zone(node.zone).grid.append(tile);
    if (!this.entry?.isConnected) this.enterAt(tile);
    this.draw(node.name);
  }

  /** A trace has new nodes of its own, or none, in place of the plan's. @param {NodeRow[]} nodes */
  setNewNodes(nodes) {
    for (const { name } of this.newNodes) {
      this.tiles.get(name)?.tile.remove();
      this.tiles.delete(name);
    }
    this.newNodes = nodes.filter(({ name }) => !this.tiles.has(name));
    for (const node of this.newNodes) this.add(node);
    const first = this.root.querySelector("button");
    if (first && !this.entry?.isConnected) this.enterAt(first);
  }

  /** Only the nodes that change are drawn again. @param {Spotlight | null} highlight */
  show(highlight) {
    const before = this.highlight;
    this.highlight = highlight;
    const namesIn = (/** @type {Spotlight | null} */ each) =>
      each ? [...each.replicas.keys(), ...each.closed.keys(), each.touched ?? ""] : [];
    const stale = this.isCompact ? [...namesIn(before), ...namesIn(highlight)] : this.tiles.keys();
    for (const name of new Set(stale)) this.draw(name);
    /** @type {Map<string | undefined, number>} */
    const perZone = new Map();
    for (const [name, { replicas }] of highlight?.replicas ?? []) {
      const zone = this.tiles.get(name)?.node.zone;
      perZone.set(zone, (perZone.get(zone) ?? 0) + replicas);
    }
    for (const [name, { section, grid, tally }] of this.zones) {
      section.hidden = grid.childElementCount === 0;
      tally.textContent = counted(grid.childElementCount, "node");
      if (highlight) tally.append(", ", element("strong", {}, counted(perZone.get(name) ?? 0, "replica")));
    }
    byId("lit").textContent = highlight ? highlight.workload : "";
  }

  /** @param {string} name */
  draw(name) {
    const entry = this.tiles.get(name);
    if (!entry) return;
    const { node, tile } = entry;
    const lit = this.highlight?.replicas.get(name)?.replicas ?? 0;
    const state = this.highlight?.closed.get(name) ?? node.state;
    tile.className = ["node", state, lit > 0 && "lit", this.highlight?.touched === name && "touched"].filter(Boolean).join(" ");
    tile.title = [name, state, counted(node.pods.length, "pod"), lit > 0 && `${counted(lit, "replica")} lit`]
      .filter(Boolean)
      .join(", ");
    tile.setAttribute("aria-label", tile.title);
    if (this.isCompact) {
      tile.textContent = lit > 9 ? "*" : lit > 0 ? String(lit) : state === "new" ? "+" : "";
      return;
    }
    tile.replaceChildren(
      element("span", { class: "name" }, name),
      element("span", { class: "state" }, state),
      element("span", { class: "pods" }, ...this.pips(node)),
    );
  }

  /** @param {NodeRow} node @returns {HTMLElement[]} */
  pips(node) {
    const pip = (/** @type {string} */ kind) => element("i", { class: `pod ${kind}` });
    const { workload = null, isTrace = false } = this.highlight ?? {};
    const isLit = (/** @type {PodRow} */ pod) => this.report.workloads[pod[0]].name === workload;
    const others = node.pods.filter((pod) => !isLit(pod)).map((pod) => pip(pod[2]));
    if (!isTrace) return [...node.pods.filter(isLit).map((pod) => pip(`${pod[2]} lit`)), ...others];
    const { replicas = 0, updated = 0 } = this.highlight?.replicas.get(node.name) ?? {};
    return [...Array.from({ length: replicas }, (_, index) => pip(index < updated ? "placed lit" : "running lit")), ...others];
  }

  /** @param {HTMLElement} tile */
  enterAt(tile) {
    if (this.entry) this.entry.tabIndex = -1;
    this.entry = tile;
    tile.tabIndex = 0;
  }

  /** @param {KeyboardEvent} event */
  moveFocus(event) {
    const all = [...this.root.querySelectorAll("button")];
    const from = /** @type {HTMLButtonElement} */ (event.target);
    const columns = getComputedStyle(from.parentElement ?? from).gridTemplateColumns.split(" ").length;
    /** @type {Record<string, number | undefined>} */
    const strides = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Home: -all.length, End: all.length };
    const stride = strides[event.key];
    if (stride === undefined || event.altKey) return;
    event.preventDefault();
    const to = all[Math.max(0, Math.min(all.length - 1, all.indexOf(from) + stride))];
    this.enterAt(to);
    to.focus();
  }
}
