// All that waits for a person, as one queue that can be worked through from the keyboard.

import { call } from "./calls.js";
import { ask, chip, date, empty, fill, h, link, toast, visible } from "./dom.js";

const SHOWN = 100; // of each kind

export async function review() {
  const node = h("div.queue");
  let cards = [];
  let place = 0;
  let isBusy = false;

  async function load() {
    const [queue, { conflicts }, { rules }] = await Promise.all(
      ["ListReview", "ListConflicts", "ListRules"].map((name) => call(name)),
    );
    const groups = {
      "Leaving this project": queue.outgoing.map(outgoing),
      "Arriving from others": queue.incoming.map(incoming),
      Conflicts: conflicts.map(conflict),
      "Rules taken from your corrections": rules.filter(({ source }) => source === "capture").map(rule),
    };
    cards = [];
    const sections = Object.entries(groups).map(
      ([title, items]) => items.length > 0 && [h("h2", `${title} (${items.length})`), items.slice(0, SHOWN).map(card)],
    );
    const hint = h("p.note.keys", h("kbd", "j"), " ", h("kbd", "k"), " move between cards. Each button shows its key.");
    const done = empty(
      "Nothing waits for you",
      "Held lessons, conflicts and captured rules appear here after a sleep.",
      "hippo sleep",
    );
    fill(node, cards.length ? [hint, sections] : done);
    move(place);
  }

  function card({ body, choices }) {
    const index = cards.length;
    const buttons = choices.map((choice) =>
      h(`button.${choice.tone ?? ""}`, { onclick: () => decide(choice) }, h("kbd", choice.key), choice.label),
    );
    const element = h(
      "article.card",
      { onpointerdown: () => move(index, false) },
      body,
      h("div.actions.start", buttons),
    );
    cards.push({ element, choices });
    return element;
  }

  function move(index, scroll = true) {
    place = Math.max(0, Math.min(index, cards.length - 1));
    cards.forEach(({ element }, at) => (element.ariaCurrent = at === place ? "true" : null));
    if (scroll) cards[place]?.element.scrollIntoView({ block: "nearest" });
    return true;
  }

  async function decide(choice) {
    if (isBusy) return; // or a key that is held down would decide the next card unseen
    isBusy = true;
    try {
      if (!(await choice.act())) return;
      toast(choice.done);
      await load();
      dispatchEvent(new Event("changed"));
    } finally {
      isBusy = false;
    }
  }

  function keys(key) {
    const step = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 }[key];
    const choice = cards[place]?.choices.find((choice) => choice.key === key);
    return step ? move(place + step) : Boolean(choice && decide(choice));
  }

  await load();
  return { node, keys };
}

const lesson = (item, where) => [
  h(
    "div.meta",
    chip(where, "accent"),
    item.tags.map((tag) => h("span.tag", visible(tag))),
  ),
  h("p.content", visible(item.content)),
  h(
    "ul.reasons",
    item.reasons.map((reason) => h("li", reason)),
  ),
];

function outgoing(item) {
  const send = (more) => call("Review", { id: item.id, approve: true, ...more });
  const done = "Shared. It leaves at the next sync.";

  async function edit() {
    const body = "This wording leaves in its place. The memory itself stays as it is.";
    const wording = await ask({
      title: "Edit and share",
      body,
      action: "Share",
      text: item.suggestion ?? item.content,
    });
    return wording !== null && send({ wording });
  }

  return {
    body: [
      lesson(item, `to ${item.circles.join(", ")}`),
      item.suggestion &&
        h("div.suggestion", h("h3", "Without the private names"), h("p.content", visible(item.suggestion))),
    ],
    choices: [
      item.suggestion && {
        key: "g",
        label: "Share without names",
        tone: "primary",
        done,
        act: () => send({ generalised: true }),
      },
      { key: "a", label: "Share as it is", done, act: () => send() },
      { key: "e", label: "Edit", done, act: edit },
      { key: "r", label: "Keep home", done: "It stays home.", act: () => send({ approve: false }) },
    ].filter(Boolean),
  };
}

function incoming(item) {
  const judge = (approve) => () => call("Review", { id: item.id, approve });
  return {
    body: lesson(item, `from ${item.author}`),
    choices: [
      { key: "a", label: "Let it in", done: "It is now offered on this machine.", act: judge(true) },
      { key: "r", label: "Hide it", done: "It is hidden on this machine.", act: judge(false) },
    ],
  };
}

function conflict(found) {
  const resolve = (keep) => () => call("Resolve", { conflict: found.id, keep });
  const side = (id, excerpt) => {
    const text = h("p.content", visible(excerpt));
    if (excerpt.endsWith("…")) call("Inspect", { id }).then(({ memory }) => fill(text, visible(memory.content)));
    return h("div", text, link(id));
  };
  const done = "Settled. The other side is superseded.";
  return {
    body: [
      h("div.meta", chip(found.reason, "warn"), h("span.when", date(found.detected_at))),
      h("div.sides", side(found.memory_a_id, found.memory_a), side(found.memory_b_id, found.memory_b)),
    ],
    choices: [
      { key: "1", label: "Keep the left", done, act: resolve(found.memory_a_id) },
      { key: "2", label: "Keep the right", done, act: resolve(found.memory_b_id) },
      { key: "b", label: "Both hold", done: "Both stay.", act: resolve(null) },
    ],
  };
}

const rule = ({ id, content, created }) => ({
  body: [h("div.meta", link(id), h("span.when", date(created))), h("p.content", visible(content))],
  choices: [{ key: "d", label: "Drop the rule", done: "Dropped.", act: () => call("DropRule", { id }) }],
});
