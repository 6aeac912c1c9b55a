// The cluster as zones, nodes and pods. A node is a card with its pods, or on a compact map a small square.

const MOST_CARDS_AT_FIRST = 30;
const MOST_CARDS = 500;

class ClusterMap {
  /** @param {ClusterState} cluster @param {Actions} actions */
  constructor(cluster, actions) {
    this.cluster = cluster;
    this.isCompact = false;
    /** @type {Map<string, {tile: HTMLElement, node?: NodeRow, look?: string}>} Each tile, and what it was last drawn from. */
    this.tiles = new Map();
    /** @type {Map<string, {section: HTMLElement, grid: HTMLElement, tally: HTMLElement}>} */
    this.zones = new Map();
    /** @type {HTMLElement | null} The one tile that Tab stops at. */
    this.entry = null;

    this.root = byId("map");
    this.root.style.setProperty("--square", cluster.nodes.size > 150 ? "14px" : "24px");
    this.setCompact(cluster.nodes.size > MOST_CARDS_AT_FIRST);
    byId("zoom").hidden = !this.isCompact || cluster.nodes.size > MOST_CARDS;
    for (const zone of [...new Set(cluster.report.nodes.map((node) => node.zone))].sort()) this.zone(zone);
    const tileOf = (/** @type {Event} */ event) => /** @type {HTMLElement} */ (event.target).closest("button");
    this.root.addEventListener("keydown", (event) => this.moveFocus(event));
    this.root.addEventListener("click", (event) => {
      const name = tileOf(event)?.dataset.node;
      if (name !== undefined) actions.pickNode(name);
    });
    for (const type of ["mouseover", "focusin"]) {
      this.root.addEventListener(type, (event) => {
        const label = tileOf(event)?.getAttribute("aria-label");
        if (label) byId("pointed").textContent = label;
      });
    }
  }

  /** The tiles follow at the next show(). @param {boolean} isCompact */
  setCompact(isCompact) {
    this.isCompact = isCompact;
    byId("overview").classList.toggle("compact", isCompact);
    byId("zoom").textContent = isCompact ? "Show pods" : "Show squares";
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

  /** Only the tiles that change are drawn again. @param {string | null} workload @param {string | null} pickedNode */
  show(workload, pickedNode) {
    const { nodes, moment } = this.cluster;
    for (const [name, { tile, node }] of this.tiles) {
      if (nodes.get(name)?.zone === node?.zone) continue;
      tile.remove();
      this.tiles.delete(name);
    }
    const replicas = workload === null ? new Map() : this.cluster.replicasByNode(workload);
    /** @type {Map<string, number>} */
    const perZone = new Map();
    for (const node of nodes.values()) {
      const lit = replicas.get(node.name) ?? 0;
      perZone.set(node.zone, (perZone.get(node.zone) ?? 0) + lit);
      const marks = [node.state, lit > 0 && "lit", moment?.step.node === node.name && "touched", pickedNode === node.name && "picked"];
      this.update(node, ["node", ...marks].filter(Boolean).join(" "), lit > 0 ? workload : null, lit);
    }
    for (const [name, { section, grid, tally }] of this.zones) {
      section.hidden = grid.childElementCount === 0;
      tally.textContent = counted(grid.childElementCount, "node");
      if (workload !== null) tally.append(", ", element("strong", {}, counted(perZone.get(name) ?? 0, "replica")));
    }
    const first = this.root.querySelector("button");
    if (first && !this.entry?.isConnected) this.enterAt(first);
    byId("lit").textContent = workload ?? "";
    byId("overview").hidden = nodes.size === 0;
  }

  /** @param {NodeRow} node @param {string} classes @param {string | null} workload @param {number} lit */
  update(node, classes, workload, lit) {
    let drawn = this.tiles.get(node.name);
    if (!drawn) {
      this.tiles.set(node.name, (drawn = { tile: element("button", { type: "button", tabindex: "-1", "data-node": node.name }) }));
      this.zone(node.zone).grid.append(drawn.tile);
    }
    const look = `${classes} ${workload} ${this.isCompact}`;
    if (drawn.node === node && drawn.look === look) return;
    Object.assign(drawn, { node, look });

    const { tile } = drawn;
    const usage = this.cluster.usage(node);
    const shares = usage.map(({ resource, percent }) => `${resource} ${percent}%`);
    tile.className = classes;
    tile.setAttribute("aria-label", [node.name, node.state, ...shares, lit > 0 && counted(lit, "replica")].filter(Boolean).join(", "));
    if (this.isCompact) {
      tile.style.setProperty("--full", `${Math.max(...usage.map(({ percent }) => percent))}%`);
      tile.textContent = lit > 9 ? "*" : lit > 0 ? String(lit) : node.state === "new" ? "+" : "";
      return;
    }
    const bars = usage.slice(0, 3).map(({ resource, used, whole, percent }) =>
      element("span", {}, `${resource === "memory" ? "mem" : resource} ${percent}%`, gauge(used, 0, whole, resource)),
    );
    tile.replaceChildren(
      element("span", { class: "label" }, node.name),
      element("span", { class: "state" }, node.state),
      element("span", { class: "pods" }, ...this.pips(node, workload)),
      element("span", { class: "bars" }, ...bars),
    );
  }

  /** @param {NodeRow} node @param {string | null} workload @returns {HTMLElement[]} */
  pips({ pods }, workload) {
    const owns = this.cluster.findWorkload(workload ?? "")?.owns ?? (() => false);
    return [
      ...pods.filter(owns).map((pod) => element("i", { class: `pod ${pod[2]}${pod[2] === "leaving" ? "" : " lit"}` })),
      ...pods.filter((pod) => !owns(pod)).map((pod) => element("i", { class: `pod ${pod[2]}` })),
    ];
  }

  /** Scrolls the node's tile into view, and makes it the one that Tab stops at. @param {string | undefined} name */
  reveal(name) {
    const tile = this.tiles.get(name ?? "")?.tile;
    if (!tile) return;
    this.enterAt(tile);
    tile.scrollIntoView({ block: "nearest" });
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
