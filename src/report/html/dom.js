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

/** @param {string} name @param {string} kind @param {() => void} onPress @returns {HTMLButtonElement} */
function nameButton(name, kind, onPress) {
  const made = button("", onPress);
  made.className = `name ${kind}`;
  // A long name may wrap after a slash.
  for (const part of name.split(/(?<=\/)/)) made.append(part, element("wbr"));
  return made;
}

/**
 * A bar that is solid for `used` and hatched for `planned`.
 * @param {number} used @param {number} planned @param {number} whole @param {string} label
 * @returns {HTMLElement}
 */
function gauge(used, planned, whole, label) {
  const part = (/** @type {string} */ kind, /** @type {number} */ amount) => {
    const made = element("span", { class: kind });
    made.style.width = `${whole > 0 ? Math.min(100, (100 * amount) / whole) : 0}%`;
    return made;
  };
  const range = { "aria-valuemin": "0", "aria-valuemax": `${whole}`, "aria-valuenow": `${used + planned}` };
  return element("span", { class: "gauge", role: "meter", "aria-label": label, ...range }, part("used", used), part("planned", planned));
}
