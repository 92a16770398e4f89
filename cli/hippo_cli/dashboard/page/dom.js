// Building the page. A string always becomes a text node, so stored text is never markup.

const SVG = new Set(["svg", "g", "path", "line", "circle", "rect", "text", "title"]);
const WORD = /([\p{L}\p{N}_]+)/u;
const NAME = /([\p{L}\p{N}_]+(?:[./@-][\p{L}\p{N}_]+)*)/u; // a word, or a whole host, path or version
// Scripts whose spelling needs the joiner and the non-joiner.
const JOINING = ["Arab", "Syrc", "Deva", "Beng", "Guru", "Gujr", "Orya", "Taml", "Telu", "Knda", "Mlym", "Sinh", "Mymr"]
  .map((script) => `\\p{scx=${script}}`)
  .join("");
const UNSEEN = new RegExp(`(\\p{RGI_Emoji}|(?<=[${JOINING}])[\\u200c\\u200d]|[\\t\\n])|[\\p{Cc}\\p{Cf}\\p{Co}]`, "gv");
const QUOTED_CHARACTERS = 60;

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

/** For a person who must judge a text: what would not show is spelled out, unless an emoji or a word is made with it. */
export const visible = (text) =>
  text.replace(UNSEEN, (char, kept) => kept ?? `\\u{${char.codePointAt(0).toString(16)}}`);

/** The start of a text, by which a notice names it. */
export function quoted(text) {
  const letters = Array.from(
    new Intl.Segmenter().segment(text.slice(0, 1000).replace(/\s+/g, " ")),
    (it) => it.segment,
  );
  const start = letters.slice(0, QUOTED_CHARACTERS).join("");
  return h("q", visible(start), letters.length > QUOTED_CHARACTERS && "…");
}

/** A button for a choice, which shows its key. */
export const keyButton = ({ key, label, tone = "" }, onclick) =>
  h(`button.${tone}`, { onclick, "aria-keyshortcuts": key }, h("kbd", { "aria-hidden": "true" }, key), label);

/** Says which rows of how many are shown, between buttons that call `turn` with another page's number, from 0. */
export function pager({ page, page_size: size, total }, turn) {
  const step = (label, to) =>
    total > size && h("button.small", { disabled: to < 0 || to * size >= total, onclick: () => turn(to) }, label);
  const rows = `${number(page * size + 1)}–${number(Math.min((page + 1) * size, total))} of ${number(total)}`;
  const last = Math.ceil(total / size) - 1;
  const ends = (label, to) => last > 1 && step(label, to === page ? -1 : to);
  return (
    total > 0 &&
    h(
      "div.pager",
      h("span", rows),
      ends("First", 0),
      step("Previous", page - 1),
      step("Next", page + 1),
      ends("Last", last),
    )
  );
}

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
  // A narrow page stacks the cells, each under its `data-head`.
  const line = (tag, cells) => h("tr", ...cells.map((cell, at) => h(tag, { "data-head": heads[at] }, cell)));
  const body = rows.map((cells) => line("td", cells));
  return h("div.table", h("table", h("thead", line("th", heads)), h("tbody", body)));
}
