// Each kind of card in the review queue, as its `body` and its `choices`.
// A choice's `act` resolves to something false if the person backed out, and its `undo` is another choice.

import { call } from "./calls.js";
import { chip, contrasted, count, date, h, link, marked, visible } from "./dom.js";
import { ask } from "./prompts.js";

function lesson(item, where, text) {
  const tags = item.tags.map((tag) => chip(`#${visible(tag)}`)); // whole, since they travel with it
  const signature = item.error_signature && h("p.note", "For the error ", h("code", visible(item.error_signature)));
  const reasons = item.reasons.map((reason) => h("li", reason));
  return [h("div.meta", chip(where, "accent"), tags), h("p.content", text), signature, h("ul.reasons", reasons)];
}

/** The text, with marks on the words that the gate's reasons quote. */
function offending({ content, reasons }) {
  const quoted = reasons.flatMap((reason) => /^"(.+)" in its text /.exec(reason)?.[1] ?? []);
  if (!quoted.length) return visible(content);
  const escaped = quoted.sort((a, b) => b.length - a.length).map((words) => words.replace(/[^\w\s]/g, "\\$&"));
  return marked(content, () => true, new RegExp(`(?<!\\w)(${escaped.join("|")})(?!\\w)`));
}

export function outgoing(item) {
  const { id, content, suggestion } = item;
  const send = (more) => call("Review", { id, approve: true, ...more });
  const done = "Shared. It leaves at the next sync.";

  function edit() {
    const body = "This wording leaves in its place. The memory itself stays as it is.";
    const act = (wording) => send({ wording });
    return ask({ title: "Edit and share", body, action: "Share", text: suggestion ?? content, act });
  }

  const general = {
    key: "g",
    label: "Share without names",
    tone: "primary",
    done,
    act: () => send({ generalised: true }),
  };
  return {
    body: [
      lesson(item, `to ${item.circles.join(", ")}`, suggestion ? contrasted(content, suggestion) : offending(item)),
      suggestion && h("div.suggestion", h("h3", "Without the private names"), h("p.content", visible(suggestion))),
    ],
    choices: [
      ...(suggestion ? [general] : []),
      { key: "a", label: "Share as it is", done, act: () => send() },
      { key: "e", label: "Edit", done, act: edit },
      { key: "r", label: "Keep home", done: "It stays home.", act: () => send({ approve: false }) },
    ],
  };
}

export function incoming(item) {
  const judge = (approve) => () => call("Review", { id: item.id, approve });
  return {
    body: lesson(item, `from ${item.author}`, visible(item.content)),
    choices: [
      { key: "a", label: "Let it in", done: "It is now offered on this machine.", act: judge(true) },
      { key: "r", label: "Hide it", done: "It is hidden on this machine.", act: judge(false) },
    ],
  };
}

// The queue is read again after each decision, and a memory's text never changes.
const sides = new Map();

async function sideOf(id) {
  if (!sides.has(id)) sides.set(id, (await call("Inspect", { id })).memory);
  return sides.get(id);
}

export async function conflict(found) {
  const [left, right] = await Promise.all([found.memory_a_id, found.memory_b_id].map(sideOf));

  function side(memory, other) {
    const isNewer = memory.created > other.created && chip("newer", "accent");
    const facts = `${date(memory.created)}, recalled ${count(memory.retrieval_count, "time")}`;
    const text = h("p.content", contrasted(memory.content, other.content));
    return h("div", text, h("div.meta", isNewer, facts, h("span.when", link(memory.id))));
  }

  const keep = (winner, loser) => ({
    done: "Settled. The other side is superseded.",
    act: () => call("Resolve", { conflict: found.id, keep: winner.id }),
    undo: { done: "Restored. The next sleep finds the conflict again.", act: () => call("Restore", { id: loser.id }) },
  });
  return {
    body: [h("div.meta", chip(found.reason, "warn")), h("div.sides", side(left, right), side(right, left))],
    choices: [
      { key: "1", label: "Keep the left", ...keep(left, right) },
      { key: "2", label: "Keep the right", ...keep(right, left) },
      { key: "b", label: "Both hold", done: "Both stay.", act: () => call("Resolve", { conflict: found.id }) },
    ],
  };
}

export function rule({ id, content, created }) {
  const undo = { done: "It is a rule again.", act: () => call("Restore", { id }) };
  return {
    body: [h("div.meta", link(id), h("span.when", date(created))), h("p.content", visible(content))],
    choices: [{ key: "d", label: "Drop the rule", done: "Dropped.", act: () => call("DropRule", { id }), undo }],
  };
}
