// Searching and listing memories. Looking strengthens nothing.

import { call } from "./calls.js";
import { detail } from "./detail.js";
import { bar, chip, date, empty, fill, h, percent } from "./dom.js";

const PAGE = 50;
const MOST = { listed: 1000, found: 200 };

const choice = (label, options) =>
  h(
    "select",
    { "aria-label": label },
    Object.entries(options).map(([value, text]) => h("option", { value }, text)),
  );

export async function memories(selected) {
  const search = h("input", { type: "search", placeholder: "Search by words or meaning   /", "aria-label": "Search" });
  const state = choice("State", { active: "Active", archived: "Archived", any: "Any state" });
  const layer = choice("Layer", { "": "All layers", episodic: "Episodes", semantic: "Patterns", buffer: "Buffer" });
  const tag = h("input.narrow", { placeholder: "Tag", "aria-label": "Tag" });
  const list = h("div.list");
  const pane = h("aside.card", empty("Choose a memory", "See why it has its strength, and where that is heading."));
  let limit = PAGE;
  let turn = 0;
  let pause;

  async function load() {
    const mine = ++turn;
    const filters = {
      query: search.value.trim(),
      state: state.value,
      layer: layer.value || null,
      tag: tag.value.trim(),
    };
    const { items, more } = await (filters.query ? found : listed)(filters, limit);
    if (mine !== turn) return;
    const onclick = () => ((limit += PAGE), load());
    fill(list, items.map(row), items.length ? more && h("button.more", { onclick }, "Show more") : nothing(filters));
  }

  async function open(id, hit) {
    selected = id;
    history.replaceState(null, "", `#memories${id ? `/${encodeURIComponent(id)}` : ""}`);
    for (const node of list.children) node.ariaCurrent = node.dataset.id === id ? "true" : null;
    const changed = async (next) => {
      await Promise.all([open(next), load()]);
      dispatchEvent(new Event("changed"));
    };
    const shown = id
      ? await detail(id, hit, changed)
      : empty("Forgotten", "It is gone, here and wherever it was shared.");
    if (selected === id) fill(pane, shown);
  }

  const row = (item) =>
    h(
      "button.row",
      { "data-id": item.id, "aria-current": item.id === selected && "true", onclick: () => open(item.id, item) },
      h("span.text", item.content.slice(0, 400)),
      h(
        "span.meta",
        bar(item.strength, `strength ${percent(item.strength)}`),
        "score" in item && h("span.score", `score ${item.score.toFixed(2)}`),
        marks(item),
        item.tags.slice(0, 4).map((name) => h("span.tag", name)),
        h("span.when", date(item.created)),
      ),
    );

  for (const control of [search, state, layer, tag]) {
    control.oninput = () => {
      clearTimeout(pause);
      pause = setTimeout(() => ((limit = PAGE), load()), 180);
    };
  }
  await Promise.all([load(), selected && open(selected)]);
  return {
    node: h("div.split", h("div", h("div.filters", search, state, layer, tag), list), pane),
    keys: (key) => key === "/" && (search.focus(), true),
  };
}

async function listed({ state, layer, tag }, limit) {
  const { memories } = await call("List", { state, layer, tags: tag ? [tag] : [], limit });
  return { items: memories.reverse(), more: memories.length === limit && limit < MOST.listed };
}

async function found({ query, state, layer, tag }, limit) {
  const widened = { archived: state !== "active", superseded: state === "any" };
  const { results } = await call("Recall", { query, layer, limit, budget: 100000, reinforce: false, ...widened });
  const items = results.filter((hit) => (state === "any" || hit.state === state) && (!tag || hit.tags.includes(tag)));
  return { items, more: results.length === limit && limit < MOST.found };
}

const marks = (item) => [
  item.pinned && chip("rule", "accent"),
  item.origin === "global" && chip(item.author ? "shared" : "user-wide", "accent"),
  item.source === "consolidation" && chip("pattern", "good"),
  item.state !== "active" && chip(item.state),
  item.confidence === "stale" && chip("stale", "warn"),
  item.conflicts_with?.length > 0 && chip("disputed", "bad"),
];

const nothing = ({ query, state, layer, tag }) =>
  query || layer || tag || state === "archived"
    ? empty("Nothing matches", "Try other words, or widen the filters.")
    : empty(
        "No memories yet",
        "Agents add them as they work. To add one yourself:",
        'hippo remember "what you learned"',
      );
