// Building the page. A string always becomes a text node, so stored text is never markup.

const SVG = new Set(["svg", "g", "path", "line", "circle", "rect", "text", "title"]);

/** `h("button.primary", {onclick}, "Save")`. The attributes are optional, and false or null children are dropped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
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

export const empty = (title, advice, command) =>
  h("div.empty", h("strong", title), h("p", advice), command && h("code", command));

export function bar(value, label) {
  const filled = h("span");
  filled.style.width = percent(Math.min(value, 1));
  return h("span.bar", { role: "img", "aria-label": label, title: label }, filled);
}

export const table = (heads, rows) =>
  h(
    "table",
    h(
      "thead",
      h(
        "tr",
        heads.map((head) => h("th", head)),
      ),
    ),
    h(
      "tbody",
      rows.map((cells) =>
        h(
          "tr",
          cells.map((cell) => h("td", cell)),
        ),
      ),
    ),
  );

let toastTimer;

export function toast(message) {
  const node = document.querySelector("#toast");
  node.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.textContent = ""), 6000);
}

/** Resolves to null if the person cancels; else to the edited `text`, or to true if there was none to edit. */
export function ask({ title, body, action, text, danger }) {
  const dialog = document.querySelector("dialog");
  const editor = text !== undefined && h("textarea", { rows: 7, "aria-label": title }, text);
  const confirm = h(`button.${danger ? "danger" : "primary"}`, { onclick: () => dialog.close("yes") }, action);
  const cancel = h("button", { onclick: () => dialog.close() }, "Cancel");
  fill(dialog, h("h2", title), h("p", body), editor, h("div.actions", cancel, confirm));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? (editor ? editor.value : true) : null);
  });
}
