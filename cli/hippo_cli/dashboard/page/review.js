// All that waits for a person, as one queue that can be worked through from the keyboard.
//
// A key acts on the card that has the focus. A decided card keeps its place and the focus, so that no answer from the
// node, however early or late, can put another card under a key press or a click.

import { call, inTurn } from "./calls.js";
import { conflict, incoming, outgoing, rule } from "./cards.js";
import { earlierDecisions } from "./decisions.js";
import { empty, fill, h, keyButton, number, quoted, STEPS } from "./dom.js";
import { toast } from "./prompts.js";

const PAGE_SIZE = 20; // of each kind
const SEEN_PIXELS = 16;
const KINDS = {
  outgoing: ["Leaving this project", outgoing],
  incoming: ["Arriving from others", incoming],
  conflicts: ["Conflicts", conflict],
  rules: ["Rules in force, taken from your corrections", rule],
};

export async function review() {
  const hint = h("p.note");
  const groups = Object.entries(KINDS).map(([kind, [title, describe]]) => {
    const [total, list, more] = [h("span"), h("div.queue"), h("button", { onclick: () => showMore(group) })];
    const group = {
      kind,
      describe,
      total,
      list,
      more,
      cards: new Map(),
      node: h("section", h("h2", title, total), list, more),
    };
    return group;
  });
  const allCards = () => groups.flatMap((group) => [...group.cards.values()]);
  const focused = () => allCards().find(({ element }) => element.contains(document.activeElement));
  const decided = []; // in order, for `u`

  /** Reads what waits, marks the cards that were decided elsewhere, and adds a page to the `growing` groups. */
  async function refresh(growing = []) {
    const limit = Math.max(...groups.map(({ cards }) => cards.size)) + PAGE_SIZE;
    const [queue, { conflicts }, { rules }] = await Promise.all([
      call("ListReview", { limit }),
      call("ListConflicts"),
      call("ListRules"),
    ]);
    const waiting = { ...queue, conflicts, rules: rules.filter(({ source }) => source === "capture") };
    for (const group of groups) {
      const items = waiting[group.kind];
      const unshown = items.filter(({ id }) => !group.cards.has(id));
      if (growing.includes(group)) await add(group, unshown.slice(0, PAGE_SIZE));
      for (const [id, card] of group.cards) {
        const waits = items.some((item) => item.id === id);
        if (!card.calls && (waits || !card.outcome)) show(card, waits ? "" : "Already decided");
      }
      const total = queue[`${group.kind}_total`] ?? items.length;
      const rest = total - items.filter(({ id }) => group.cards.has(id)).length;
      fill(group.total, number(total));
      fill(group.more, `Show ${number(Math.min(rest, PAGE_SIZE))} more of ${number(rest)}`).hidden = rest <= 0;
      group.node.hidden = !group.cards.size && !total;
    }
    const isDone = queue.outgoing_total + queue.incoming_total + conflicts.length === 0;
    fill(
      hint,
      isDone && "Nothing waits for you. ",
      h("kbd", "j"),
      " ",
      h("kbd", "k"),
      " move, ",
      h("kbd", "u"),
      " undoes.",
    );
  }

  async function add(group, items) {
    const described = await Promise.all(items.map(group.describe));
    for (const [at, { body, choices, ...rest }] of described.entries()) {
      const card = { ...rest, choices, outcome: "", calls: 0, status: h("span.outcome", { role: "status" }) };
      card.buttons = choices.map((choice) => keyButton(choice, () => decide(card, choice)));
      card.element = h("article.card", { tabindex: 0 }, body, h("div.actions", card.buttons, card.status));
      group.cards.set(items[at].id, card);
      group.list.append(card.element);
    }
  }

  function showMore(group) {
    return inTurn(async () => {
      const before = group.cards.size;
      await refresh([group]);
      if ([group.more, document.body].includes(document.activeElement)) focus([...group.cards.values()][before]);
    });
  }

  function show(card, outcome) {
    if (outcome === card.outcome) return;
    if (card === focused()) card.element.focus({ preventScroll: true }); // a button loses the focus when it is disabled
    card.outcome = outcome;
    card.element.classList.toggle("decided", Boolean(outcome));
    for (const button of card.buttons) button.disabled = Boolean(outcome);
    if (!outcome && decided.includes(card)) decided.splice(decided.indexOf(card), 1);
    fill(card.status, outcome, decided.includes(card) && undoButton(card));
  }

  const undoButton = (card) => keyButton({ key: "u", label: "Undo", tone: "small" }, () => undo(card));

  /** Makes a call about a card in its turn. The refresh that follows shows what came of it. */
  function send(card, work) {
    card.calls++;
    return inTurn(async () => {
      try {
        await work();
      } finally {
        card.calls--;
        if (allCards().every(({ calls }) => !calls)) {
          await refresh();
          dispatchEvent(new Event("changed"));
        }
      }
    });
  }

  function decide(card, { act, done, text = card.text }) {
    if (card.outcome)
      return toast("Already decided: ", quoted(card.text), ". ", h("kbd", "j"), " goes to the next card.");
    card.element.focus({ preventScroll: true });
    decided.push(card);
    show(card, done);
    send(card, async () => {
      card.isUndoable = false;
      try {
        card.isUndoable = Boolean(await act());
      } finally {
        if (!card.isUndoable) show(card, "");
      }
      if (card.isUndoable) toast(`${done}: `, quoted(text));
    });
  }

  function undo(card) {
    const { outcome } = card;
    focus(card);
    show(card, "");
    send(card, async () => {
      if (!card.isUndoable) return;
      await call("Undo", card.undo);
      toast(`Undone (${outcome.toLowerCase()}): `, quoted(card.text));
    });
  }

  function move(step) {
    const [cards, card] = [allCards(), focused()];
    if (card && isInSight(card)) focus(cards[cards.indexOf(card) + step]);
    else focus(cards.find(isInSight) ?? card ?? cards[0]);
  }

  function keys({ key, repeat }) {
    const card = focused();
    const choice = card?.choices.find((choice) => choice.key === key);
    if (Object.hasOwn(STEPS, key)) move(STEPS[key]);
    else if (repeat) return false;
    else if (key === "u" && decided.length) undo(decided.includes(card) ? card : decided.at(-1));
    else if (key === "u" && earlier) {
      earlier.querySelector("button:enabled").focus();
      toast("Nothing was decided on this visit. Choose an earlier decision to undo.");
    } else if (!choice) return false;
    else if (isInSight(card)) decide(card, choice);
    else {
      focus(card);
      toast("Nothing was decided, since this card was out of sight.");
    }
    return true;
  }

  await inTurn(); // decisions from an earlier visit may still be on their way
  const [earlier] = await Promise.all([earlierDecisions(), refresh(groups)]);
  const none = empty("Nothing waits for you", "Held lessons and conflicts appear here after a sleep.", "hippo sleep");
  const queue = allCards().length
    ? h(
        "div.queue",
        hint,
        groups.map((group) => group.node),
      )
    : none;
  return { node: h("div.queue", queue, earlier), keys, start: () => focus(allCards()[0]) };
}

function focus(card) {
  card?.element.focus({ preventScroll: true });
  card?.element.scrollIntoView({ block: "nearest" });
  if (card && !isInSight(card)) card.element.scrollIntoView();
}

/** Whether at least a line of the card's text is on the screen. */
function isInSight({ element }) {
  const { top, bottom } = element.querySelector(".content").getBoundingClientRect();
  const covered = Math.max(0, document.querySelector("header").getBoundingClientRect().bottom);
  return Math.min(bottom, innerHeight) - Math.max(top, covered) >= SEEN_PIXELS;
}
