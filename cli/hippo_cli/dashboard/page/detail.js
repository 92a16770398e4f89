// One memory: why it ranks where it does, how it fades, where it came from, and what can be done with it.

import { call } from "./calls.js";
import { ask, bar, chip, count, h, link, percent, time, toast, visible } from "./dom.js";

const FADED = 0.05;

/** `changed` is told which memory to show after an action, or null if there is none left. */
export async function detail(id, hit, changed) {
  const trace = await call("Inspect", { id });
  const { memory } = trace;
  return [
    h("p.content", visible(memory.content)),
    h("div.actions.start", actions(trace, changed)),
    hit?.breakdown && [h("h3", `Why it scores ${hit.score.toFixed(2)}`), factors(hit)],
    h("h3", `Strength ${percent(memory.strength)}`),
    curve(trace),
    h("p.note", heading(trace)),
    h("h3", "Provenance"),
    facts(trace),
  ];
}

function actions({ memory, author }, changed) {
  const { id, pinned, state } = memory;
  const button = (label, act, tone = "") => h(`button.${tone}`, { onclick: act }, label);
  const simply = (name, request) => async () => changed((await call(name, { id, ...request })).id);

  async function edit() {
    const body = "The new wording supersedes this one, which stays in the history. Any shared copy is retracted.";
    const content = await ask({ title: "Edit", body, action: "Save", text: memory.content });
    if (content !== null) await simply("Supersede", { content })();
  }

  async function forget() {
    const { preview } = await call("Forget", { id, dry_run: true });
    const body = author
      ? "It is hidden on this machine. Only the project that shared it can erase it."
      : `This erases ${count(preview.length, "memory", "memories")} for good, here and wherever it was shared.`;
    if (!(await ask({ title: "Forget this?", body, action: "Forget", danger: true }))) return;
    toast(`The text may still be in ${(await call("Forget", { id })).may_remain.join("; ")}.`);
    await changed(null);
  }

  const isCurrent = !author && state !== "superseded";
  return [
    isCurrent && button(pinned ? "Unpin" : "Pin", simply("Pin", { pinned: !pinned })),
    isCurrent && button("Edit", edit),
    !author && (state !== "active" || memory.invalidated_by) && button("Restore", simply("Restore")),
    button("Forget", forget, "danger"),
  ];
}

function factors(hit) {
  const ordered = Object.entries(hit.breakdown).sort(([a], [b]) => (b === "relevance") - (a === "relevance"));
  const rows = ordered.map(([name, factor]) => [
    h("dt", name),
    h("dd", bar(factor, name), ` ${name === "relevance" ? "" : "× "}${factor.toFixed(2)}`),
  ]);
  return [h("dl.factors", rows), h("p.note", hit.reason.split("; ").slice(1).join("; "))];
}

/** From the last retrieval, through today, to where it would be archived. */
function curve({ memory, effective_half_life_days: halfLife, days_until_archived: left }) {
  const fades = !memory.pinned && memory.layer !== "buffer";
  const today = fades ? memory.idle_days : 0;
  const span = Math.ceil(Math.max(today + (left ?? 0), today, 30) * 1.1);
  const level = (day) => (fades ? 0.5 ** (day / halfLife) : 1);
  const x = (day) => 40 + (day / span) * 350;
  const y = (strength) => 118 - strength * 106;
  const line = (from, to) =>
    Array.from({ length: 49 }, (_, step) => from + ((to - from) * step) / 48)
      .map((day, step) => `${step ? "L" : "M"}${x(day).toFixed(1)} ${y(level(day)).toFixed(1)}`)
      .join("");
  const label = (left, top, text, anchor) => h("text", { x: left, y: top, "text-anchor": anchor }, text);
  return h(
    "svg.curve",
    { viewBox: "0 0 400 140", role: "img", "aria-label": "Strength by days since the last retrieval" },
    [1, 0.5, FADED].map((at) => [
      h("line.grid", { x1: x(0), x2: x(span), y1: y(at), y2: y(at) }),
      label(34, y(at) + 3, percent(at), "end"),
    ]),
    h("path.area", { d: `${line(0, span)}V${y(0)}H${x(0)}Z` }),
    h("path.past", { d: line(0, today) }),
    h("path.future", { d: line(today, span) }),
    h("circle", { cx: x(today), cy: y(level(today)), r: 4.5 }, h("title", "Now")),
    label(x(0), 134, "last retrieved", "start"),
    label(x(span), 134, `${span} days later`, "end"),
  );
}

function heading({ memory, decay, days_until_archived: left, effective_half_life_days: halfLife }) {
  if (memory.state !== "active") return `It is ${memory.state}, so ordinary recall leaves it out.`;
  if (left === null) return "It never fades.";
  const days = `${count(Math.ceil(left), "more day")}${decay === "use" ? " of use" : ""}`;
  return `It halves every ${+halfLife.toFixed(1)} days. Unless it is recalled, it fades out in ${days}.`;
}

function facts(trace) {
  const { memory } = trace;
  const rivals = trace.open_conflicts.map((c) => (c.memory_a_id === memory.id ? c.memory_b_id : c.memory_a_id));
  const rows = {
    Id: h("span.id", memory.id),
    Kind: `${memory.layer}, ${memory.confidence}`,
    Outdated: memory.stale_reason,
    Written: time(memory.created),
    Recalled: count(memory.retrieval_count, "time"),
    Outcomes:
      memory.outcome_positive + memory.outcome_negative > 0 &&
      `${memory.outcome_positive} good, ${memory.outcome_negative} bad`,
    Source: memory.source,
    Author: trace.author,
    Owner: memory.owner,
    Scope: memory.scope,
    Artifact: memory.artifact_ref,
    Tags: memory.tags.map((tag) => chip(tag)),
    [trace.author ? "Also worded as" : "Made from"]: memory.parents.map(link),
    "Part of": trace.children.map(link),
    "Gave way to": memory.superseded_by && link(memory.superseded_by),
    "Disagrees with": rivals.map(link),
    "Shared with": trace.shared_with.join(", "),
    "Confirmed by": trace.confirmations > 1 && count(trace.confirmations, "project"),
  };
  const present = Object.entries(rows).filter(([, value]) => value && value.length !== 0);
  return h(
    "dl",
    present.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}
