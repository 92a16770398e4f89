// Searching and listing memories, beside the one that is chosen.

import { call } from "./calls.js";
import { detail } from "./detail.js";
import { bar, chip, count, date, empty, fill, h, marked, number, percent, STEPS } from "./dom.js";
import { find } from "./finding.js";

const PAGE = 50;
const TYPING_MS = 180;
const LAYERS = { "": "All layers", episodic: "Episodes", semantic: "Patterns", buffer: "Working memory" };
const sideBySide = matchMedia("(width >= 860px)");

// They outlive the view, so that following a link and coming back loses no search.
const filters = { query: "", shelf: "active", layer: "", tag: "" };

export async function memories(selected) {
  const [shelves, list, pane] = [h("div.shelves"), h("div.list"), h("aside.card")];
  const controls = filterControls(refilter, () => list.querySelector(".row")?.focus());
  let items = [];
  let limit = PAGE;
  let turn = 0;

  async function load() {
    const mine = ++turn;
    controls.layer.disabled = controls.tag.disabled = filters.shelf === "rules" && !filters.query;
    const found = await find(filters, limit);
    if (mine !== turn) return;
    items = found.items;
    const rows = items.map((item) => row(item, () => choose(item.id)));
    fill(list, rows, found.more && h("button", { onclick: showMore }, "Show more"), !items.length && nothing());
    await open(selected || (sideBySide.matches && items[0]?.id));
  }

  async function open(id) {
    selected = id;
    for (const node of list.children) node.ariaCurrent = node.dataset.id === id ? "true" : null;
    const hit = items.find((item) => item.id === id);
    const shown = id && (await detail(id, hit, changed).catch((error) => empty("It cannot be shown", error.message)));
    if (selected === id) fill(pane, shown);
  }

  async function choose(id) {
    setAddress(id);
    await open(id);
    if (!sideBySide.matches) scrollTo(0, 0);
  }

  async function changed(next) {
    setAddress((selected = next));
    await Promise.all([load(), showShelves()]);
    dispatchEvent(new Event("changed"));
  }

  function refilter() {
    limit = PAGE;
    setAddress((selected = null));
    for (const tab of shelves.querySelectorAll("button")) tab.ariaPressed = tab.value === filters.shelf;
    return load();
  }

  function showMore() {
    limit += PAGE;
    return load();
  }

  async function showShelves() {
    fill(shelves, shelfTabs(await call("Status"), refilter));
  }

  function keys({ key }) {
    if (key === "/") controls.query.select();
    const next = key in STEPS && list.children[items.findIndex(({ id }) => id === selected) + STEPS[key]];
    if (next?.dataset?.id) {
      next.focus();
      choose(next.dataset.id);
    }
    return key === "/" || key in STEPS;
  }

  await Promise.all([load(), showShelves()]);
  const top = [h("div.filters", Object.values(controls)), shelves];
  return { node: h("div", top, h("div.split", list, pane)), keys };
}

const setAddress = (id) => history.replaceState(null, "", `#memories${id ? `/${encodeURIComponent(id)}` : ""}`);

function filterControls(refilter, leave) {
  const layers = Object.entries(LAYERS).map(([value, text]) => h("option", { value }, text));
  const controls = {
    query: h("input", { type: "search", placeholder: "Search by words or meaning (press /)", "aria-label": "Search" }),
    layer: h("select", { "aria-label": "Layer" }, layers),
    tag: h("input.narrow", { placeholder: "Tag", "aria-label": "Tag" }),
  };
  let pause;
  addEventListener("hashchange", () => clearTimeout(pause), { once: true }); // or it would take the address back
  for (const [name, control] of Object.entries(controls)) {
    control.value = filters[name];
    control.oninput = () => {
      filters[name] = control.value.trim();
      clearTimeout(pause);
      pause = setTimeout(refilter, TYPING_MS);
    };
  }
  controls.query.onkeydown = (event) => {
    if (!["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    leave();
  };
  return controls;
}

function shelfTabs(status, refilter) {
  const tab = (shelf, label, total) => {
    function onclick() {
      filters.shelf = shelf;
      refilter();
    }
    const state = { value: shelf, "aria-pressed": String(shelf === filters.shelf), onclick };
    return h("button", state, label, total !== undefined && h("span", number(total)));
  };
  const reach = status.global_lessons > 0 && `Search also covers ${count(status.global_lessons, "shared lesson")}`;
  return [
    tab("active", "Active", status.memories),
    tab("rules", "Rules"),
    tab("archived", "Archived", status.archived),
    tab("superseded", "Superseded", status.superseded),
    tab("any", "All"),
    h("span.note", reach),
  ];
}

function row(item, onclick) {
  const stems =
    item.reason
      ?.match(/shares the words ([^;]+)/)?.[1]
      .split(", ")
      .map(stem) ?? [];
  const text = marked(item.content.slice(0, 400), (word) => stems.includes(stem(word)));
  const meta = [
    bar(item.strength, "Strength"),
    percent(item.strength),
    "score" in item && h("span.score", `score ${item.score.toFixed(2)}`),
    badges(item),
    item.tags.slice(0, 4).map((name) => h("span.tag", name)),
    h("span.when", date(item.created)),
  ];
  return h("button.row", { "data-id": item.id, onclick }, h("span.text", text), h("span.meta", meta));
}

const stem = (word) => word.toLowerCase().replace(/(?<=...)(ing|ed|es|e|s)$/, "");

const badges = (item) => [
  item.pinned && chip("rule", "accent"),
  item.origin?.endsWith("global") && chip(item.author ? "shared lesson" : "all your projects", "accent"),
  item.source === "consolidation" && chip("pattern", "good"),
  item.state !== "active" && chip(item.state),
  item.confidence === "stale" && chip("stale", "warn"),
  item.conflicts_with?.length > 0 && chip("disputed", "bad"),
];

function nothing() {
  if (filters.query || filters.layer || filters.tag) {
    return empty("Nothing matches", "Try other words, or widen the filters.");
  }
  const byShelf = {
    rules: ["No rules yet", "Correct your agent, and that opens every later session. Or pin a memory."],
    archived: ["Nothing has faded", "Sleep archives a memory that goes unused. It can be restored from here."],
    superseded: ["Nothing has been replaced", "Old wordings, and the losing sides of conflicts, are kept here."],
  };
  const first = ["No memories yet", "Agents add them as they work. To add one:", 'hippo remember "what you learned"'];
  return empty(...(byShelf[filters.shelf] ?? first));
}
