// Lists that may have 100,000 items. They make their rows a page at a time, and long ones can be filtered.

const FIRST_PAGE = 12;
const NEXT_PAGE = 100;

/**
 * Fills `body` with the first rows, and returns the button that adds more.
 * @template Item
 * @param {HTMLElement} body @param {Item[]} items @param {(item: Item) => HTMLElement} draw
 * @returns {HTMLButtonElement}
 */
function pageInto(body, items, draw) {
  let shown = 0;
  const addRows = (/** @type {number} */ count) => {
    const rows = items.slice(shown, shown + count).map(draw);
    body.append(...rows);
    shown += rows.length;
    more.textContent = `Show more (${NUMBERS.format(items.length - shown)} left)`;
    more.hidden = shown === items.length;
    return rows[0];
  };
  const more = button("", () => {
    const first = addRows(NEXT_PAGE);
    first.tabIndex = -1;
    first.focus();
  });
  more.className = "more";
  addRows(FIRST_PAGE);
  return more;
}

/**
 * @template Item
 * @param {Item[]} items @param {(item: Item) => (Node | string)[]} describe
 * @returns {HTMLElement}
 */
function pagedList(items, describe) {
  const list = element("ul");
  return element("div", {}, list, pageInto(list, items, (item) => element("li", {}, ...describe(item))));
}

/** @param {string} query @returns {(text: string) => boolean} Whether a text has every word of the query. */
function matcherOf(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

/** @param {Record<string, string>[]} facets @returns {HTMLSelectElement[]} A menu for each facet with several values. */
function facetMenus(facets) {
  return Object.keys(facets[0]).flatMap((name) => {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const each of facets) counts.set(each[name], (counts.get(each[name]) ?? 0) + 1);
    if (counts.size < 2) return [];
    const options = [...counts].map(([value, count]) => element("option", { value }, `${value} (${NUMBERS.format(count)})`));
    return [element("select", { name, "aria-label": name }, element("option", { value: "" }, `Any ${name}`), ...options)];
  });
}

/**
 * Draws the items, under a search field and a menu for each facet if they take more than a page.
 * @template Item
 * @param {Item[]} items
 * @param {(items: Item[]) => HTMLElement} draw
 * @param {(item: Item) => string} textOf
 * @param {(item: Item) => Record<string, string>} facetsOf
 * @returns {HTMLElement}
 */
function filterable(items, draw, textOf, facetsOf = () => ({})) {
  if (items.length <= FIRST_PAGE) return draw(items);
  const label = `Filter these ${NUMBERS.format(items.length)}`;
  const search = element("input", { type: "search", placeholder: label, "aria-label": label });
  const menus = facetMenus(items.map(facetsOf));
  const filters = element("div", { class: "filters" }, search, ...menus);
  const tally = element("p", { class: "tally faint", "aria-live": "polite" });
  const results = element("div", {}, draw(items));
  const filter = () => {
    const matches = matcherOf(search.value);
    const kept = items.filter((item) => menus.every(({ name, value }) => !value || facetsOf(item)[name] === value) && matches(textOf(item)));
    tally.textContent = kept.length < items.length ? `${NUMBERS.format(kept.length)} of ${NUMBERS.format(items.length)} match.` : "";
    results.replaceChildren(draw(kept));
  };
  search.addEventListener("input", filter);
  for (const menu of menus) menu.addEventListener("change", filter);
  return element("div", {}, filters, tally, results);
}
