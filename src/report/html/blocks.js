// Draws the blocks of the text output. Names of workloads and nodes become buttons, and cited lines become links.

const LONGEST_UNBROKEN_CELL = 18;

/** @param {Span[]} spans @returns {string} */
function textOfSpans(spans) {
  return spans.map((span) => span.text).join(" ");
}

/** @param {Entry} entry @returns {string} */
function textOfEntry({ blocks }) {
  return blocks.flatMap((block) => ("line" in block ? [block.line] : "rows" in block ? block.rows : [])).map(textOfSpans).join(" ");
}

/** @param {Span[]} row @returns {boolean} */
function isHeader(row) {
  return row[0]?.tone === "header";
}

class BlockDrawer {
  /** @param {KubestowReport} report @param {ClusterState} cluster @param {Actions} actions */
  constructor(report, cluster, actions) {
    this.excerpts = report.excerpts;
    this.cluster = cluster;
    this.actions = actions;
  }

  /** @param {Section} section @returns {HTMLElement} */
  section({ title, blocks, entries }) {
    const made = element("section", { "data-title": title }, ...(title ? [element("h2", {}, title)] : []));
    made.append(...blocks.map((block) => this.block(block)));
    const draw = (/** @type {Entry[]} */ kept) => pagedList(kept, (entry) => this.entry(entry));
    if (entries.length > 0) made.append(filterable(entries, draw, textOfEntry, (entry) => entry.facets));
    return made;
  }

  /** @param {Entry} entry @returns {HTMLElement[]} */
  entry({ blocks, trace }) {
    const drawn = blocks.map((block) => this.block(block));
    if (!trace) return drawn;
    const play = button(`Step through ${counted(trace.steps.length, "step")}`, () => this.actions.play(trace));
    play.className = "play";
    return [...drawn, play];
  }

  /** @param {Block} block @returns {HTMLElement} */
  block(block) {
    if ("line" in block) return element("p", {}, ...block.line.map((span) => this.span(span)));
    if ("excerpt" in block) return this.excerpt(block.excerpt);
    if (!block.summary) return this.table(block);
    const fold = element("details", {}, element("summary", {}, block.summary));
    fold.addEventListener("toggle", () => fold.append(this.table(block)), { once: true });
    return fold;
  }

  /** @param {{rows: Span[][], columns: number}} block @returns {HTMLElement} */
  table({ rows, columns }) {
    /** @type {{row: Span[], header: Span[]}[]} */
    const items = [];
    /** @type {Span[]} */
    let header = [];
    for (const row of rows) {
      if (isHeader(row)) header = row;
      else items.push({ row, header });
    }
    const hasRest = rows.some((row) => row.slice(columns).some((span) => span.text));
    const cellsOf = (/** @type {Span[]} */ row) => [
      ...Array.from({ length: columns }, (_, index) => row.slice(index, index + 1)),
      ...(hasRest ? [row.slice(columns)] : []),
    ];
    const draw = (/** @type {typeof items} */ kept) => {
      const table = element("table", { class: columns > 1 ? "wide" : "" });
      /** @type {Span[] | null} */
      let lastHeader = null;
      const more = pageInto(table, kept, (item) => {
        const labels = cellsOf(item.header).map(textOfSpans);
        const body = element("tbody");
        if (item.header !== lastHeader && item.header.length > 0)
          body.append(element("tr", { class: "header" }, ...labels.map((label) => element("th", { scope: "col" }, label))));
        lastHeader = item.header;
        const cells = cellsOf(item.row).map((spans, index) => {
          const kind = index === columns ? "rest" : textOfSpans(spans).length <= LONGEST_UNBROKEN_CELL ? "short" : "";
          return element("td", { "data-label": labels[index], class: kind }, ...spans.map((span) => this.span(span)));
        });
        body.append(element("tr", {}, ...cells));
        return body;
      });
      return element("div", { class: "table" }, table, more);
    };
    if (items.length === 0) return element("div", { class: "faint" }, ...rows.map((row) => element("p", {}, textOfSpans(row))));
    return filterable(items, draw, (item) => textOfSpans(item.row));
  }

  /** @param {Span} span @returns {HTMLElement} */
  span({ text, tone = "", excerpt, gauge: amounts }) {
    const made = element("span", { class: tone });
    // The stripes of a bar of zones are block characters, and spaces pad the bar to its full width.
    if (/^([▀-▟]+|x+| {2,})$/.test(text)) made.classList.add("stripe");
    else if (text.startsWith("  ")) made.classList.add("apart");
    made.append(...(excerpt === undefined ? this.withNames(text) : this.citation(text, excerpt)));
    if (amounts) made.append(gauge(...amounts, text));
    return made;
  }

  /** @param {string} text @returns {(Node | string)[]} */
  withNames(text) {
    return text.split(/(\w(?:[\w./-]*[\w*])?)/).filter(Boolean).map((word) => {
      if (this.cluster.findWorkload(word)) return nameButton(word, "workload", () => this.actions.pickWorkload(word));
      // A node may be called "a" or "3", so only what cannot be an ordinary word or a number is taken for one.
      const isNode = this.cluster.isKnownNode(word) && /[a-z]/i.test(word) && (word === text || /[\d.-]/.test(word));
      return isNode ? nameButton(word, "host", () => this.actions.pickNode(word)) : word;
    });
  }

  /** Makes a link that shows the excerpt below its paragraph or table. @param {string} text @param {number} index */
  citation(text, index) {
    const { uri, lines } = this.excerpts[index];
    if (!uri && lines.length === 0) return [text];
    const label = text.trim().replace(/:$/, "");
    const link = element("a", { href: uri ?? "#", class: "citation" }, label);
    link.addEventListener("click", (event) => {
      if (lines.length === 0) return;
      event.preventDefault();
      const above = /** @type {HTMLElement} */ (link.closest("p, .table"));
      if (!above.nextElementSibling?.matches(`[data-excerpt="${index}"]`)) above.after(this.excerpt(index));
      const cited = above.nextElementSibling?.querySelector(".cited");
      if (cited instanceof HTMLElement) cited.focus();
    });
    const start = text.indexOf(label);
    return [text.slice(0, start), link, text.slice(start + label.length)];
  }

  /** @param {number} index @returns {HTMLElement} */
  excerpt(index) {
    const { file, uri, line, lines } = this.excerpts[index];
    const made = element("div", { class: "code", "data-excerpt": `${index}` });
    made.hidden = lines.length === 0;
    if (uri) made.append(element("a", { href: uri, class: "file", title: file }, "Open the file"));
    for (const [number, text] of lines) {
      /** @type {Record<string, string>} */
      const marks = number === line ? { class: "cited", tabindex: "-1" } : {};
      made.append(element("div", marks, element("span", { class: "number" }, `${number} `), element("code", {}, text)));
    }
    return made;
  }
}
