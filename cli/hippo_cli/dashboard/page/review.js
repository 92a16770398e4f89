// All that waits for a person, as one queue that can be worked through from the keyboard.

import { call } from "./calls.js";
import { conflict, incoming, outgoing, rule } from "./cards.js";
import { empty, fill, h, number, STEPS } from "./dom.js";
import { toast } from "./prompts.js";

const SHOWN = 20; // of each kind

export async function review() {
  const node = h("div.queue");
  let cards = [];
  let place = 0;
  let lastUndo = null;
  let isBusy = false;

  async function load() {
    const lists = [call("ListReview", { limit: SHOWN }), call("ListConflicts"), call("ListRules")];
    const [queue, { conflicts }, { rules }] = await Promise.all(lists);
    const captured = rules.filter(({ source }) => source === "capture");
    const groups = await Promise.all([
      group("Leaving this project", outgoing, queue.outgoing, queue.outgoing_total),
      group("Arriving from others", incoming, queue.incoming, queue.incoming_total),
      group("Conflicts", conflict, conflicts),
      group("Rules in force, taken from your corrections", rule, captured),
    ]);
    cards = groups.flatMap((each) => each.cards);
    const isDone = queue.outgoing.length + queue.incoming.length + conflicts.length === 0;
    const done = empty("Nothing waits for you", "Held lessons and conflicts appear here after a sleep.", "hippo sleep");
    const hint = h("p.note", h("kbd", "j"), " ", h("kbd", "k"), " move between cards. Each button shows its key.");
    fill(node, isDone ? done : hint, ...groups.map((each) => each.nodes));
    move(place);
  }

  async function group(title, describe, items, total = items.length) {
    const cards = (await Promise.all(items.slice(0, SHOWN).map(describe))).map(card);
    const rest = total > SHOWN && h("p.note", `And ${number(total - SHOWN)} more.`);
    const nodes = [h("h2", title, h("span", number(total))), cards.map(({ element }) => element), rest];
    return { cards, nodes: items.length > 0 && nodes };
  }

  function card({ body, choices }) {
    const button = (choice) =>
      h(`button.${choice.tone ?? ""}`, { onclick: () => decide(choice) }, h("kbd", choice.key), choice.label);
    const element = h("article.card", body, h("div.actions", choices.map(button)));
    element.onpointerdown = () => select(cards.findIndex((each) => each.element === element));
    return { element, choices };
  }

  function select(index) {
    place = Math.max(0, Math.min(index, cards.length - 1));
    cards.forEach(({ element }, at) => (element.ariaCurrent = at === place ? "true" : null));
  }

  function move(index) {
    select(index);
    cards[place]?.element.scrollIntoView({ block: "nearest" });
  }

  async function decide({ act, done, undo }) {
    if (isBusy) return;
    isBusy = true;
    try {
      if (!(await act())) return;
      lastUndo = undo;
      await load();
      toast(done, lastUndo && h("button", { onclick: () => decide(lastUndo) }, h("kbd", "u"), "Undo"));
      dispatchEvent(new Event("changed"));
    } finally {
      isBusy = false;
    }
  }

  function keys({ key, repeat }) {
    const choice = cards[place]?.choices.find((choice) => choice.key === key);
    if (key in STEPS) move(place + STEPS[key]);
    else if (key === "u" && lastUndo) decide(lastUndo);
    else if (!choice) return false;
    else if (!repeat) decide(choice); // a key that is held down would decide the next cards unseen
    return true;
  }

  await load();
  return { node, keys };
}
