// One memory: why it ranks where it does, how it fades, where it came from, and what can be done with it.

import { actionsFor } from "./actions.js";
import { call, project } from "./calls.js";
import { curve } from "./curve.js";
import { bar, chip, count, h, keyButton, link, number, percent, time, visible } from "./dom.js";

const QUOTED = 8; // related memories of one kind that are shown by their words
const FULL_SWING = 0.25; // the change in score at which a factor's bar is full
const WRITERS = { person: "a person", agent: "an agent", program: "the program" };
const TALLIES = {
  shown: "shown",
  stopped: "stopped a call",
  obeyed: "then done right",
  overridden: "overridden",
  repeated: "said again",
};

/** `row` is its row in the list, if it has one. `perform` is given the key of an action. */
export async function detail(id, row, perform) {
  const trace = await call("Inspect", { id });
  const { memory } = trace;
  const buttons = actionsFor(trace).map((action) => keyButton(action, () => perform(action.key)));
  const lead = "A lead: the program assembled it. It opens no session and stops no call until you reword it.";
  return [
    h("p.content", visible(memory.content)),
    memory.written_by === "program" && h("p.note", lead),
    memory.confidence === "stale" &&
      h("p.stale", `Stale: ${visible(memory.stale_reason ?? "it has long gone unused")}`),
    memory.confidence !== "stale" && memory.stale_reason && h("p.note", visible(memory.stale_reason)),
    h("div.actions", buttons),
    h("h3", "Who is told, and when"),
    reach(trace),
    row?.reason && [h("h3", `Why it scores ${row.score.toFixed(2)}`), factors(row)],
    h("h3", `Strength ${percent(memory.strength)}`),
    curve(trace),
    h("p.note", heading(trace)),
    h("h3", "Provenance"),
    await facts(trace),
  ];
}

function reach(trace) {
  const { memory, tally } = trace;
  const code = (texts) => texts.map((text) => h("code.chip", visible(text)));
  const counted = Object.entries(TALLIES).filter(([kind]) => tally[kind]);
  return list({
    Audience: audience(trace),
    File: code(memory.lesson_file ? [memory.lesson_file] : []),
    "Before the command": code(memory.before),
    "Unless it has": code(memory.unless),
    "Unless this has run": code(memory.after),
    "At the files": code(memory.paths),
    Cites: code(memory.cites),
    "So far": counted.map(([kind, label]) => `${label}: ${number(tally[kind])}`).join(", "),
  });
}

function audience({ memory, origin, author, shared_with: circles }) {
  if (author) return "Every project of its circle";
  if (memory.lesson_file) return "Everyone who works in this repository";
  if (memory.for_repo) return "This checkout, until it has a file in .lessons/";
  const home = origin === "global" ? "All your projects" : `Only ${project.name}, on this machine`;
  if (circles.length) return `Shared with ${circles.join(", ")}`;
  return memory.declared === "local" || memory.consent === "withheld" ? `${home}. It is never shared` : home;
}

function list(rows) {
  const present = Object.entries(rows).filter(([, value]) => value && value.length !== 0);
  return h("dl", ...present.map(([name, value]) => [h("dt", name), h("dd", value)]));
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
    Kind: `${memory.layer}, ${memory.confidence === "verified" && !memory.vouched ? "noted" : memory.confidence}`,
    Written: `${time(memory.created)}${trace.author ? "" : `, by ${WRITERS[memory.written_by]}`}`,
    Recalled: memory.retrieval_count ? count(memory.retrieval_count, "time") : "never",
    Outcomes: good + bad > 0 && `${good} good, ${bad} bad`,
    Source: memory.source,
    Author: trace.author,
    Owner: memory.owner,
    Scope: memory.scope,
    Artifact: memory.artifact_ref,
    Tags: memory.tags.map((tag) => chip(tag)),
    "Confirmed by": trace.confirmations > 1 && count(trace.confirmations, "project"),
    [trace.author ? "Also worded as" : "Made from"]: trace.author
      ? memory.parents.map(link)
      : await related(memory.parents),
    "Part of": await related(trace.children),
    "Gave way to": await related(memory.superseded_by ? [memory.superseded_by] : []),
    "Disagrees with": await related(rivals),
  };
  return list(rows);
}
