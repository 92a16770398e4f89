// One memory: why it ranks where it does, how it fades, where it came from, and what can be done with it.

import { call } from "./calls.js";
import { curve } from "./curve.js";
import { bar, chip, count, h, link, percent, time, visible } from "./dom.js";
import { ask, toast } from "./prompts.js";

const QUOTED = 8; // related memories of one kind that are shown by their words
const FULL_SWING = 0.25; // the change in score at which a factor's bar is full

/** `changed` is told which memory to show after an action, or null if there is none left. */
export async function detail(id, hit, changed) {
  const trace = await call("Inspect", { id });
  const { memory } = trace;
  return [
    h("p.content", visible(memory.content)),
    h("div.actions", actions(trace, changed)),
    hit?.breakdown && [h("h3", `Why it scores ${hit.score.toFixed(2)}`), factors(hit)],
    h("h3", `Strength ${percent(memory.strength)}`),
    curve(trace),
    h("p.note", heading(trace)),
    h("h3", "Provenance"),
    await facts(trace),
  ];
}

function actions({ memory, author }, changed) {
  const { id, pinned, state } = memory;
  const button = (label, act, tone = "") => h(`button.${tone}`, { onclick: act }, label);
  const change = async (name, request) => changed((await call(name, { id, ...request })).id);

  async function edit() {
    const body = "The new wording supersedes this one, which stays in the history. Any shared copy is retracted.";
    const act = (content) => content !== memory.content && call("Supersede", { id, content });
    const newer = await ask({ title: "Edit", body, action: "Save", text: memory.content, act });
    if (newer) await changed(newer.id);
  }

  async function forget() {
    const { preview } = await call("Forget", { id, dry_run: true });
    const body = author
      ? "It is hidden on this machine. Only the project that shared it can erase it."
      : `This erases ${count(preview.length, "memory", "memories")} for good, here and wherever it was shared.`;
    const act = () => call("Forget", { id });
    const report = await ask({ title: "Forget this?", body, action: "Forget", danger: true, act });
    if (!report) return;
    toast("Forgotten.", report.may_remain.length > 0 && ` The text may still be in ${report.may_remain.join("; ")}.`);
    await changed(null);
  }

  const isCurrent = !author && state !== "superseded";
  return [
    isCurrent && button(pinned ? "Unpin" : "Pin", () => change("Pin", { pinned: !pinned })),
    isCurrent && button("Edit", edit),
    !author && (state !== "active" || memory.invalidated_by) && button("Restore", () => change("Restore")),
    button("Forget", forget, "danger"),
  ];
}

/** Relevance is a share of the whole. The other factors only nudge it, so they swing from the middle. */
function factors({ breakdown: { relevance, ...nudges }, reason }) {
  const rows = Object.entries(nudges).map(([name, factor]) => {
    const end = 0.5 + Math.max(-1, Math.min((factor - 1) / FULL_SWING, 1)) / 2;
    const swing = bar(Math.max(end, 0.5), name, { from: Math.min(end, 0.5), tone: factor < 1 ? "warn" : "good" });
    return [h("dt", name), h("dd.swing", swing, `× ${factor.toFixed(2)}`)];
  });
  const first = [h("dt", "relevance"), h("dd", bar(relevance, "relevance"), relevance.toFixed(2))];
  return [h("dl.factors", first, rows), h("p.note.sentence", `${reason.split("; ").slice(1).join("; ")}.`)];
}

function heading({ memory, decay, days_until_archived: left, effective_half_life_days: halfLife }) {
  if (memory.state !== "active") return `It is ${memory.state}, so ordinary recall leaves it out.`;
  if (left === null) return "It never fades.";
  const days = `${count(Math.ceil(left), "more day")}${decay === "use" ? " of use" : ""}`;
  return `It halves every ${+halfLife.toFixed(1)} days. Unless it is recalled, it fades out in ${days}.`;
}

/** Links to other memories. One that cannot be found keeps its id. */
function related(ids) {
  async function quoted(id, place) {
    const trace = place < QUOTED && (await call("Inspect", { id }).catch(() => null));
    return trace ? h("a.quote", { href: link(id).hash }, visible(trace.memory.content.slice(0, 200))) : link(id);
  }
  return Promise.all(ids.map(quoted));
}

async function facts(trace) {
  const { memory } = trace;
  const rivals = trace.open_conflicts.map((c) => (c.memory_a_id === memory.id ? c.memory_b_id : c.memory_a_id));
  const [good, bad] = [memory.outcome_positive, memory.outcome_negative];
  const rows = {
    Id: h("span.id", memory.id),
    Kind: `${memory.layer}, ${memory.confidence}`,
    Outdated: memory.stale_reason,
    Written: time(memory.created),
    Recalled: memory.retrieval_count ? count(memory.retrieval_count, "time") : "never",
    Outcomes: good + bad > 0 && `${good} good, ${bad} bad`,
    Source: memory.source,
    Author: trace.author,
    Owner: memory.owner,
    Scope: memory.scope,
    Artifact: memory.artifact_ref,
    Tags: memory.tags.map((tag) => chip(tag)),
    "Shared with": trace.shared_with.join(", "),
    "Confirmed by": trace.confirmations > 1 && count(trace.confirmations, "project"),
    [trace.author ? "Also worded as" : "Made from"]: trace.author
      ? memory.parents.map(link)
      : await related(memory.parents),
    "Part of": await related(trace.children),
    "Gave way to": await related(memory.superseded_by ? [memory.superseded_by] : []),
    "Disagrees with": await related(rivals),
  };
  const present = Object.entries(rows).filter(([, value]) => value && value.length !== 0);
  return h("dl", ...present.map(([name, value]) => [h("dt", name), h("dd", value)]));
}
