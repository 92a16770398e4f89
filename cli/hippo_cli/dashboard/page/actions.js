// What can be done with one memory. An action's `act` resolves to the `id` of what to show next and a `notice`, or to
// null if the person backed out.

import { call, project } from "./calls.js";
import { count, h, quoted, visible } from "./dom.js";
import { ask } from "./prompts.js";

const LISTS = {
  before: ["Before the command", "npm install"],
  unless: ["Unless it has", "--dry-run"],
  after: ["Unless this has run", "make build"],
  paths: ["At the files", "src/api/"],
  cites: ["Cites", "src/db.py:connect"],
};
const SHARING = {
  "": "If it reads as general",
  local: "Never",
  universal: "It holds in any project",
};
const PREVIEWED = 5;

export function actionsFor(trace) {
  const { memory, author } = trace;
  const isCurrent = !author && memory.state !== "superseded";
  const change = (name, done, request) => async () => {
    const { id } = await call(name, { id: memory.id, ...request });
    return { id, notice: [`${done}: `, quoted(memory.content)] };
  };
  const pin = memory.pinned
    ? { label: "Unpin", act: change("Pin", "No longer a rule", { pinned: false }) }
    : { label: "Pin", act: change("Pin", "Now a rule", { pinned: true }) };
  const canRestore = !author && (memory.state !== "active" || (memory.invalidated_by ?? "checkout") !== "checkout");
  const canFile = isCurrent && trace.origin === "project" && !memory.lesson_file && memory.written_by !== "program";
  const isFiled = memory.state === "active" && memory.lesson_file;
  return [
    isCurrent && { key: "p", ...pin },
    isCurrent && { key: "e", label: "Edit", act: () => edit(trace) },
    canFile && { key: "l", label: "Move to .lessons/", act: () => file(memory) },
    isFiled && { key: "o", label: "Take out of .lessons/", act: () => takeOut(memory) },
    canRestore && { key: "r", label: "Restore", act: change("Restore", "Restored") },
    { key: "f", label: "Forget", tone: "danger", act: () => forget(trace) },
  ].filter(Boolean);
}

async function file({ id }) {
  const [filed] = (await call("RepoAdd", { ids: [id] })).memories;
  const written = `Written to ${filed.lesson_file}. Read it over, and commit it for everyone else. `;
  return { id, notice: [written, h("kbd", "o"), " takes it out again."] };
}

async function takeOut({ id, content, lesson_file: file }) {
  const body = [
    h("blockquote.content", visible(content)),
    h("p", `${file} is deleted, and the lesson stays as your own. If the file was committed, commit that too.`),
  ];
  const act = () => call("RepoTakeOut", { id });
  const kept = await ask({ title: "Take this out of .lessons/?", body, action: "Take out", act });
  return kept && { id, notice: ["Now only yours: ", quoted(content)] };
}

function select(choices, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", Object.entries(choices).map(option));
}

async function edit({ memory, origin }) {
  const field = (label, control) => h("label", h("span", label), control);
  const text = h("textarea", { rows: 5 }, memory.content);
  const lists = Object.entries(LISTS).map(([name, [label, example]]) => {
    const rows = Math.max(1, memory[name].length);
    return {
      name,
      label,
      control: h("textarea.lines", { rows, placeholder: `such as ${example}` }, memory[name].join("\n")),
    };
  });
  const sharing = select(SHARING, memory.declared ?? "");
  const audience = select({ project: `Only ${project.name}`, global: "All your projects" }, origin);
  const canMove = !project.is_notes && !memory.for_repo && memory.layer !== "buffer";
  const fields = h(
    "div.fields",
    field("Text", text),
    lists.map(({ label, control }) => field(label, control)),
    canMove && field("Audience", audience),
    !memory.for_repo && memory.consent !== "withheld" && field("Share with your circles", sharing),
  );

  function act() {
    const lines = lists.map(({ name, control }) => [name, control.value.split("\n").filter((line) => line.trim())]);
    const reach = { declared: sharing.value, ...(canMove && { user_wide: audience.value === "global" }) };
    return call("Edit", { id: memory.id, content: text.value, ...reach, ...Object.fromEntries(lines) });
  }

  const body = "A new text or audience retracts any shared copy. The old text is kept. A list takes one entry a line.";
  const saved = await ask({ title: "Edit", body, action: "Save", fields, act });
  return saved && { id: saved.id, notice: ["Saved: ", quoted(saved.content)] };
}

async function forget(trace) {
  const { id, content } = trace.memory;
  const { preview } = await call("Forget", { id, dry_run: true });
  const others = preview.filter((each) => each.id !== id);
  const body = [
    h("blockquote.content", visible(content)),
    h("p", h("strong", reachOfForgetting(trace))),
    others.length > 0 &&
      h(
        "p",
        `So ${others.length > 1 ? "are" : "is"} ${count(others.length, "other wording or pattern", "other wordings and patterns")}:`,
      ),
    h(
      "ul",
      others.slice(0, PREVIEWED).map((each) => h("li", quoted(each.content))),
    ),
  ];
  const report = await ask({
    title: "Forget this?",
    body,
    action: "Forget",
    danger: true,
    act: () => call("Forget", { id }),
  });
  const remains = report?.may_remain.length > 0 && ` The text may still be in ${report.may_remain.join("; ")}.`;
  return report && { id: null, notice: ["Forgotten.", remains] };
}

function reachOfForgetting({ memory, origin, author, shared_with: circles }) {
  if (author) return "It is hidden in every project on this machine. Only the project that shared it can erase it.";
  return [
    origin === "global"
      ? "This is one of your own notes. It is erased for good, for all your projects."
      : `It is erased for good from ${project.name}.`,
    circles.length > 0 && `It is retracted from ${circles.join(", ")}.`,
    memory.lesson_file && `Its file, ${memory.lesson_file}, is deleted.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Does the action with this key to a memory as it now is. Resolves as `act` does, or to null if it has none. */
export async function perform(id, key) {
  const action = actionsFor(await call("Inspect", { id })).find((each) => each.key === key);
  return action ? action.act() : null;
}
