// Text reaches the page only through `element`, as text nodes, so a name can never become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} label @param {() => void} onPress @returns {HTMLButtonElement} */
function button(label, onPress) {
  const made = element("button", { type: "button" }, label);
  made.addEventListener("click", onPress);
  return made;
}

const NUMBERS = new Intl.NumberFormat("en");

/** @param {number} count @param {string} noun @returns {string} */
function counted(count, noun) {
  return `${NUMBERS.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} word A severity, or how far a verdict holds. @returns {HTMLElement} */
function badge(word) {
  return element("span", { class: `badge ${word}` }, word);
}

/** @param {KubestowReport} report @param {Verdict} verdict @returns {(Node | string)[]} */
function verdictWords({ kind }, { holds, property, scenario }) {
  const when = { Outage: ` if ${scenario} is lost`, Drain: ` in a drain of ${scenario}`, Upgrade: ` in the upgrade of ${scenario}` }[kind] ?? "";
  return [badge(holds), " ", element("b", {}, property), when];
}

/**
 * A list that makes its rows a page at a time, since there may be 100,000.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => (Node | string)[]} describe
 * @returns {HTMLElement}
 */
function pagedList(items, describe) {
  const pageSize = 50;
  const list = element("ul");
  const more = button("", () => {
    const first = addPage();
    first.tabIndex = -1;
    first.focus();
  });
  const addPage = () => {
    const shown = list.childElementCount;
    const rows = items.slice(shown, shown + pageSize).map((item) => element("li", {}, ...describe(item)));
    list.append(...rows);
    const left = items.length - list.childElementCount;
    more.textContent = `Show more (${NUMBERS.format(left)} left)`;
    more.hidden = left === 0;
    return rows[0];
  };
  addPage();
  return element("div", {}, list, more);
}

/** @param {Blocker[]} blockers @returns {HTMLElement[]} */
function blockerLines(blockers) {
  return blockers.map(({ rule, detail, file, line }) =>
    element("p", {}, element("b", {}, rule), ` ${detail}`, file ? ` (${file}:${line})` : ""),
  );
}
