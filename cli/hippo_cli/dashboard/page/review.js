// All that waits for a person, as one queue that can be worked through from the keyboard.

import { call } from "./calls.js";
import { conflict, incoming, outgoing, rule } from "./cards.js";
import { empty, fill, h, number, STEPS } from "./dom.js";
import { toast } from "./prompts.js";

const SHOWN = 20; // of each kind

export async function review() {
  const node = h("div.queue");
  // Listing lessons runs the gate on each, which is too slow to repeat after every key.
  const lessons = await call("ListReview");
  const decided = new Set();
  let cards = [];
  let place = 0;
  let lastUndo = null;
  let isBusy = false;

  async function load() {
    const [{ conflicts }, { rules }] = await Promise.all([call("ListConflicts"), call("ListRules")]);
    const [leaving, arriving] = [lessons.outgoing, lessons.incoming].map((all) =>
      all.filter((one) => !decided.has(one)),
    );
    const captured = rules.filter(({ source }) => source === "capture");
    const sections = await Promise.all([
      group("Leaving this project", leaving, outgoing),
      group("Arriving from others", arriving, incoming),
      group("Conflicts", conflicts, conflict),
      group("Rules taken from your corrections", captured, rule, "They are in force. Drop any that you did not mean."),
    ]);
    cards = sections.flatMap((section) => section.cards);
    const isDone = leaving.length + arriving.length + conflicts.length === 0;
    const done = empty("Nothing waits for you", "Held lessons and conflicts appear here after a sleep.", "hippo sleep");
    const hint = h("p.note", h("kbd", "j"), " ", h("kbd", "k"), " move between cards. Each button shows its key.");
    fill(node, isDone ? done : hint, ...sections.map((section) => section.nodes));
    move(place);
  }

  async function group(title, items, describe, about) {
    const cards = await Promise.all(items.slice(0, SHOWN).map(async (item) => card(item, await describe(item))));
    const rest =
      items.length > SHOWN && h("p.note", `${number(items.length - SHOWN)} more follow as you decide these.`);
    const head = [h("h2", title, h("span", number(items.length))), about && h("p.note", about)];
    return { cards, nodes: items.length > 0 && [head, cards.map(({ element }) => element), rest] };
  }

  function card(item, { body, choices }) {
    const button = (choice) =>
      h(`button.${choice.tone ?? ""}`, { onclick: () => decide(choice, item) }, h("kbd", choice.key), choice.label);
    const element = h("article.card", body, h("div.actions", choices.map(button)));
    element.onpointerdown = () => select(cards.findIndex((each) => each.element === element));
    return { item, element, choices };
  }

  function select(index) {
    place = Math.max(0, Math.min(index, cards.length - 1));
    cards.forEach(({ element }, at) => (element.ariaCurrent = at === place ? "true" : null));
  }

  function move(index) {
    select(index);
    cards[place]?.element.scrollIntoView({ block: "nearest" });
  }

  async function decide({ act, done, undo }, item) {
    if (isBusy) return;
    isBusy = true;
    try {
      if (!(await act())) return;
      decided.add(item);
      lastUndo = undo;
      await load();
      toast(done, lastUndo && h("button", { onclick: () => decide(lastUndo) }, h("kbd", "u"), "Undo"));
      dispatchEvent(new Event("changed"));
    } finally {
      isBusy = false;
    }
  }

  function keys({ key, repeat }) {
    const { item, choices = [] } = cards[place] ?? {};
    const choice = choices.find((choice) => choice.key === key);
    if (key in STEPS) move(place + STEPS[key]);
    else if (key === "u" && lastUndo) decide(lastUndo);
    else if (!choice) return false;
    else if (!repeat) decide(choice, item); // a key that is held down would decide the next cards unseen
    return true;
  }

  await load();
  return { node, keys };
}
