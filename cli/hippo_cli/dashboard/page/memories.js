// Searching and listing memories, beside the one that is chosen.

import { perform } from "./actions.js";
import { address, setAddress } from "./address.js";
import { call, inTurn } from "./calls.js";
import { detail } from "./detail.js";
import { bar, chip, date, empty, fill, h, marked, number, pager, percent, STEPS, visible } from "./dom.js";
import { toast } from "./prompts.js";

const TYPING_MS = 180;
const ASKING_KEYS = ["e", "o", "f"];
const ACTION_KEYS = ["p", "l", "r", ...ASKING_KEYS];
const PAGE_KEYS = { "[": -1, "]": 1 };
const SHELVES = {
  "": "Active",
  rules: "Rules",
  unused: "Never used",
  archived: "Archived",
  superseded: "Superseded",
  any: "All",
};
const KINDS = {
  "": "Every kind",
  written: "Written lessons",
  leads: "Leads",
  triggered: "With a trigger",
  repository: "For the repository",
  episodic: "Episodes",
  semantic: "Patterns",
  buffer: "Working memory",
};
const SORTS = {
  "": "Newest first",
  oldest: "Oldest first",
  used: "Last used",
  recalled: "Most recalled",
  fading: "First to fade",
};
const sideBySide = matchMedia("(width >= 860px)");

export async function memories({ id: selected, options }, signal) {
  const known = (name, choices) => (Object.hasOwn(choices, options[name] ?? "") ? options[name] : "") ?? "";
  const filters = {
    query: options.query ?? "",
    shelf: known("shelf", SHELVES),
    kind: known("kind", KINDS),
    tag: options.tag ?? "",
    sort: known("sort", SORTS),
    page: /^\d{1,9}$/.test(options.page) ? Number(options.page) : 0,
  };
  const [list, pane, pages] = [h("div.list"), h("aside.card"), h("div.pages")];
  const split = h("div.split", list, pane);
  const controls = filterControls(filters, refilter, enterList, signal);
  const tabs = Object.keys(SHELVES).map((shelf) =>
    h("button", { value: shelf, onclick: () => turnTo({ shelf, page: 0 }) }),
  );
  let rows = [];
  let loading;
  let isAsking = false; // from the key until its dialog opens: what is typed meanwhile is meant for the dialog

  const rowOf = (id) => [...list.querySelectorAll(".row")].find((node) => node.dataset.id === id);
  const remember = (isStep) => signal.aborted || setAddress(address("memories", selected, filters), isStep);

  /** Resolves once the latest filters are shown, even if they change meanwhile. */
  async function load() {
    const mine = (loading = call("Browse", filters));
    const found = await mine;
    if (mine !== loading) return loading;
    ({ rows, page: filters.page } = found);
    const hadFocus = list.contains(document.activeElement);
    fill(
      list,
      rows.map((item) => row(item, () => choose(item.memory.id))),
      !rows.length && nothing(filters),
      found.total > found.page_size && pager(found, (page) => turnTo({ page })),
    );
    fill(
      pages,
      pager(found, (page) => turnTo({ page })),
      found.is_cut && h("p.note", "These are the best matches. Add words to narrow them."),
    );
    for (const tab of tabs) {
      fill(tab, SHELVES[tab.value], !filters.query && h("span", number(found.shelves[tab.value || "active"])));
      tab.ariaPressed = tab.value === filters.shelf;
    }
    controls.sort.disabled = Boolean(filters.query);
    for (const option of controls.sort.options) option.disabled = filters.shelf === "rules" && option.index > 1;
    open(selected || (sideBySide.matches && rows[0]?.memory.id));
    if (hadFocus) focusRow();
  }

  async function open(id) {
    selected = id;
    for (const node of list.querySelectorAll(".row")) {
      node.ariaCurrent = node.dataset.id === id ? "true" : null;
      node.tabIndex = node === (rowOf(id) ?? list.querySelector(".row")) ? 0 : -1; // so Tab goes on to its actions
    }
    if (pane.dataset.id !== id) pane.inert = true; // its buttons are still another memory's
    placePane();
    const item = rows.find(({ memory }) => memory.id === id);
    const shown =
      id &&
      (await detail(id, item, (key) => act(id, key)).catch((error) => empty("It cannot be shown", error.message)));
    if (selected !== id) return;
    if (pane.contains(document.activeElement)) focusRow();
    Object.assign(fill(pane, shown), { inert: false }).dataset.id = id;
  }

  /** On a narrow page the memory opens under its row. */
  function placePane() {
    if (sideBySide.matches) pane.parentNode === split || split.append(pane);
    else if (rowOf(selected)) rowOf(selected).after(pane);
    else list.prepend(pane);
  }

  function focusRow() {
    const node = rowOf(selected);
    node?.focus({ preventScroll: true });
    node?.scrollIntoView({ block: sideBySide.matches ? "nearest" : "start" });
  }

  function choose(id) {
    open(id);
    remember();
    focusRow();
  }

  function act(id, key) {
    if (isAsking) return;
    isAsking = ASKING_KEYS.includes(key);
    return inTurn(async () => {
      if (signal.aborted) return;
      const done = await perform(id, key).finally(() => (isAsking &&= !ASKING_KEYS.includes(key)));
      if (!done) return;
      toast(done.notice);
      const place = rows.findIndex(({ memory }) => memory.id === id);
      const isStillChosen = selected === id; // or the person has moved on meanwhile
      if (isStillChosen) selected = done.id ?? (rows[place + 1] ?? rows[place - 1])?.memory.id;
      await load();
      remember();
      if (!document.activeElement.closest("input, select, dialog")) {
        if (rowOf(selected)) focusRow();
        else (pane.childElementCount ? pane : controls.query).focus();
      }
      dispatchEvent(new Event("changed"));
    });
  }

  function refilter(changes, isStep) {
    Object.assign(filters, changes);
    selected = null;
    remember(isStep);
    return load();
  }

  async function turnTo(changes) {
    await refilter(changes, true);
    if ("shelf" in changes) return;
    scrollTo(0, 0);
    await enterList();
  }

  async function enterList() {
    for (let awaited; awaited !== loading;) await (awaited = loading);
    if (rows.length) choose(rowOf(selected) ? selected : rows[0].memory.id);
  }

  function keys({ key, repeat }) {
    if (key === "/") controls.query.select();
    else if (Object.hasOwn(STEPS, key)) {
      const next = rows[rows.findIndex(({ memory }) => memory.id === selected) + STEPS[key]];
      if (next) choose(next.memory.id);
    } else if (Object.hasOwn(PAGE_KEYS, key)) turnTo({ page: Math.max(0, filters.page + PAGE_KEYS[key]) });
    else if (!selected || !ACTION_KEYS.includes(key)) return false;
    else if (!repeat) act(selected, key);
    return true;
  }

  pane.tabIndex = -1;
  document.querySelector("dialog").addEventListener("focusin", () => (isAsking = false), { signal });
  sideBySide.addEventListener("change", placePane, { signal });
  const wasChosen = selected;
  await load();
  const top = [h("div.filters", Object.values(controls)), h("div.shelves", tabs, pages)];
  return { node: h("div", top, split), keys, start: () => wasChosen && focusRow() };
}

function filterControls(filters, refilter, enterList, signal) {
  const select = (label, choices) =>
    h(
      "select",
      { "aria-label": label },
      Object.entries(choices).map(([value, text]) => h("option", { value }, text)),
    );
  const controls = {
    query: h("input", { type: "search", placeholder: "Search by words or meaning (press /)", "aria-label": "Search" }),
    tag: h("input.narrow", { placeholder: "Tag", "aria-label": "Tag" }),
    kind: select("Kind", KINDS),
    sort: select("Order", SORTS),
  };
  let pause;

  function apply() {
    clearTimeout(pause);
    const changed = Object.entries(controls).filter(([name, { value }]) => value.trim() !== filters[name]);
    if (signal.aborted || !changed.length) return;
    refilter({ ...Object.fromEntries(changed.map(([name, { value }]) => [name, value.trim()])), page: 0 });
  }

  for (const [name, control] of Object.entries(controls)) {
    control.value = filters[name];
    control.oninput = () => {
      clearTimeout(pause);
      pause = setTimeout(apply, TYPING_MS);
    };
  }
  controls.query.onkeydown = controls.tag.onkeydown = (event) => {
    if (!["Enter", "ArrowDown"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    apply();
    enterList();
  };
  return controls;
}

function row(item, onclick) {
  const { memory, score, reason } = item;
  const stems = /shares the words ([^;]+)/.exec(reason)?.[1].split(", ").map(stem) ?? [];
  const text = marked(memory.content, (word) => stems.includes(stem(word)));
  const meta = [
    bar(memory.strength, "Strength"),
    percent(memory.strength),
    score !== null && h("span.score", `score ${score.toFixed(2)}`),
    badges(item),
    memory.tags.slice(0, 4).map((name) => h("span.tag", visible(name))),
    h("span.when", date(memory.created)),
  ];
  const kind = memory.written_by === "program" ? "lead" : "";
  return h(`button.row.${kind}`, { "data-id": memory.id, onclick }, h("span.text", text), h("span.meta", meta));
}

const stem = (word) => word.toLowerCase().replace(/(?<=...)(ing|ed|es|e|s)$/, "");

const badges = ({ memory, category, disputed }) => [
  memory.pinned && chip("rule", "accent"),
  memory.written_by === "program" && chip(memory.source === "consolidation" ? "lead, a pattern" : "lead"),
  category === "user-global" && chip("all your projects", "accent"),
  category === "cross-project" && chip("shared lesson", "accent"),
  memory.lesson_file && chip(".lessons/", "accent"),
  memory.before.length + memory.paths.length > 0 && chip("trigger", "good"),
  memory.state !== "active" && chip(memory.state),
  memory.confidence === "stale" && chip("stale", "warn"),
  disputed && chip("disputed", "bad"),
];

function nothing({ query, kind, tag, shelf }) {
  if (query || kind || tag) return empty("Nothing matches", "Try other words, or widen the filters.");
  const byShelf = {
    rules: ["No rules yet", "Correct your agent, and that opens every later session. Or pin a memory."],
    unused: ["No lesson lies unused", "One appears here if no agent has seen it a week after it was written."],
    archived: ["Nothing has faded", "Sleep archives a memory that goes unused. It can be restored from here."],
    superseded: ["Nothing has been replaced", "Old wordings, and the losing sides of conflicts, are kept here."],
  };
  const first = ["No memories yet", "Agents add them as they work. To add one:", 'hippo remember "what you learned"'];
  return empty(...(byShelf[shelf] ?? first));
}
