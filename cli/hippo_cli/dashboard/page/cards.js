// Each kind of card in the review queue: its `body`, the `text` that names it, its `choices`, and the request that
// undoes any of them. A choice's `act` resolves to something false if the person backed out.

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
  const judge = (more) => call("Review", { id, if_waiting: true, ...more });
  const done = "Shared at the next sync";

  async function send(more) {
    const { circles } = await judge({ approve: true, ...more });
    if (!circles.length) throw new Error("It was retracted before, so it stays home. `hippo share` sends it anew.");
    return true;
  }

  function edit() {
    const body = "This wording leaves in its place. The memory itself stays as it is.";
    const fields = h("textarea", { rows: 7, "aria-label": "Wording" }, suggestion ?? content);
    return ask({ title: "Edit and share", body, action: "Share", fields, act: () => send({ wording: fields.value }) });
  }

  const general = {
    key: "g",
    label: "Share without names",
    tone: "primary",
    done,
    act: () => send({ generalised: true }),
  };
  return {
    text: content,
    undo: { id },
    body: [
      lesson(item, `to ${item.circles.join(", ")}`, suggestion ? contrasted(content, suggestion) : offending(item)),
      suggestion && h("div.suggestion", h("h3", "Without the private names"), h("p.content", visible(suggestion))),
    ],
    choices: [
      ...(suggestion ? [general] : []),
      { key: "a", label: "Share as it is", done, act: () => send() },
      { key: "e", label: "Edit", done, act: edit },
      { key: "r", label: "Keep home", done: "Kept home", act: () => judge({ approve: false }) },
    ],
  };
}

export function incoming(item) {
  const judge = (approve) => () => call("Review", { id: item.id, approve, if_waiting: true });
  return {
    text: item.content,
    undo: { id: item.id },
    body: lesson(item, `from ${item.author}`, visible(item.content)),
    choices: [
      { key: "a", label: "Let it in", done: "Let in on this machine", act: judge(true) },
      { key: "r", label: "Hide it", done: "Hidden on this machine", act: judge(false) },
    ],
  };
}

export async function conflict(found) {
  const traces = await Promise.all([found.memory_a_id, found.memory_b_id].map((id) => call("Inspect", { id })));
  const [left, right] = traces;

  function side({ memory, shared_with: circles }, { memory: other }) {
    const chips = [
      memory.pinned && chip("rule", "accent"),
      memory.lesson_file && chip("in .lessons/", "accent"),
      circles.length > 0 && chip("shared", "accent"),
      memory.created > other.created && chip("newer"),
    ];
    const facts = `${date(memory.created)}, recalled ${count(memory.retrieval_count, "time")}`;
    const text = h("p.content", contrasted(memory.content, other.content));
    return h("div", text, h("div.meta", chips, facts, h("span.when", link(memory.id))));
  }

  function cost({ pinned, lesson_file: file }) {
    const losses = [pinned && "drop the rule", file && "delete the other's file"].filter(Boolean);
    return losses.length ? `, and ${losses.join(" and ")}` : "";
  }

  const keep = (key, where, winner, loser) => ({
    key,
    label: `Keep the ${where}${cost(loser.memory)}`,
    done: `Kept the ${where}`,
    text: winner.memory.content,
    act: () => call("Resolve", { conflict: found.id, keep: winner.memory.id }),
  });
  return {
    text: left.memory.content,
    undo: { conflict: found.id },
    body: [h("div.meta", chip(found.reason, "warn")), h("div.sides", side(left, right), side(right, left))],
    choices: [
      keep("1", "first", left, right),
      keep("2", "second", right, left),
      { key: "b", label: "Both hold", done: "Kept both", act: () => call("Resolve", { conflict: found.id }) },
    ],
  };
}

export function rule({ id, content, created, origin }) {
  const reach = origin !== "project" && chip("all your projects", "accent");
  return {
    text: content,
    undo: { id },
    body: [h("div.meta", link(id), reach, h("span.when", date(created))), h("p.content", visible(content))],
    choices: [{ key: "d", label: "Drop the rule", done: "Dropped", act: () => call("DropRule", { id }) }],
  };
}
