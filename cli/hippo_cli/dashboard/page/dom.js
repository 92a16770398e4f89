// Building the page. A string always becomes a text node, so stored text is never markup.

const SVG = new Set(["svg", "g", "path", "line", "circle", "rect", "text", "title"]);
const WORD = /([\p{L}\p{N}_]+)/u;
const NAME = /([\p{L}\p{N}_]+(?:[./@-][\p{L}\p{N}_]+)*)/u; // a word, or a whole host, path or version

/** The keys that move through a list. */
export const STEPS = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

/** `h("button.primary", {onclick}, "Save")`. The attributes are optional, and false or null children are dropped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (name === "style")
      Object.assign(node.style, value); // the security policy forbids the attribute
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, rest);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const percent = (value) => `${Math.round(value * 100)}%`;
export const date = (iso) => new Date(iso).toLocaleDateString("en", { dateStyle: "medium" });
export const time = (iso) => new Date(iso).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
export const chip = (text, tone = "") => h(`span.chip.${tone}`, text);
export const link = (id) => h("a.id", { href: `#memories/${encodeURIComponent(id)}` }, id);
export const section = (title, ...body) => h("section.card", h("h2", title), body);

/** For a person who must judge a text: what would not show is spelled out. */
export const visible = (text) =>
  text.replace(/(?![\t\n])[\p{Cc}\p{Cf}\p{Co}]/gu, (char) => `\\u{${char.codePointAt(0).toString(16)}}`);

/** The text, with a highlight on each word that passes the test. The test gets it in lower case. */
export const marked = (text, test, unit = WORD) =>
  visible(text)
    .split(unit)
    .map((piece, at) => (at % 2 && test(piece.toLowerCase()) ? h("mark", piece) : piece));

/** The text, with a highlight on the words that the other one lacks. */
export function contrasted(text, other) {
  const shared = new Set(other.toLowerCase().split(NAME));
  return marked(text, (word) => !shared.has(word), NAME);
}

export const empty = (title, advice, command) =>
  h("div.empty", h("strong", title), h("p", advice), command && h("code", command));

/** A track, filled between two shares of its length. */
export function bar(to, label, { from = 0, tone = "" } = {}) {
  const style = { marginLeft: percent(from), width: percent(Math.min(to, 1) - from) };
  return h(`span.bar.${tone}`, { role: "img", "aria-label": label, title: label }, h("span", { style }));
}

export function table(heads, rows) {
  const line = (tag, cells) => h("tr", ...cells.map((cell) => h(tag, cell)));
  const body = rows.map((cells) => line("td", cells));
  return h("div.table", h("table", h("thead", line("th", heads)), h("tbody", body)));
}
