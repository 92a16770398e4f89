// What an agent would be told at a prompt, a command or a file. Asking leaves no mark and counts nothing.

import { address, setAddress } from "./address.js";
import { call } from "./calls.js";
import { chip, count, fill, h, link, visible } from "./dom.js";

const EXAMPLES = { prompt: "Add a retry to the webhook", command: "npm install left-pad", file: "src/api/users.py" };
const MOMENTS = {
  "before command": "Before the command runs",
  command: "After it has succeeded",
  read: "When the file is read",
  "before edit": "If it is edited without being read",
};
const ID = /\b((?:mem|sem|g)_[0-9a-f]{6,})\b/;

export async function preview({ options }, signal) {
  const kinds = Object.keys(EXAMPLES).map((kind) =>
    h("option", { value: kind, selected: kind === options.at }, `A ${kind}`),
  );
  const at = h("select", { "aria-label": "At", onchange: show }, kinds);
  const text = h("input", { type: "search", "aria-label": "What the agent meets", value: options.text });
  const answers = h("div.stack");
  let asking;

  async function show() {
    text.placeholder = EXAMPLES[at.value];
    if (!signal.aborted) setAddress(address("preview", "", { at: at.value, text: text.value }));
    const mine = (asking = (at.value === "prompt" ? atPrompt : atCall)(at.value, text.value.trim()));
    const sections = await mine;
    if (mine === asking) fill(answers, sections);
  }

  function onsubmit(event) {
    event.preventDefault();
    show();
  }

  await show();
  const node = h(
    "div.queue",
    h("h2", "What would the agent be told?"),
    h("p.note", "In a new session, at the top of the project. Nothing is run, strengthened or counted."),
    h("form.filters", { onsubmit }, at, text, h("button.primary", "Show")),
    answers,
  );
  return { node, start: () => text.focus() };
}

async function atPrompt(kind, prompt) {
  const told = await call("Preview", { prompt });
  return [
    prompt && answer("With this prompt, besides the opening", { context: told.at_prompt }),
    answer("When the session opens", { context: told.opening }),
  ];
}

async function atCall(kind, text) {
  const told = await call("Moment", { [kind]: text });
  return Object.entries(told).map(([moment, said]) => answer(MOMENTS[moment], said));
}

function answer(title, { deny, ask, context }) {
  const text = deny || ask || context || "";
  const chips = [
    deny && chip("the call is stopped once", "bad"),
    ask && chip("you are asked", "warn"),
    text && chip(count(Math.ceil(text.length / 4), "token")),
  ];
  const pieces = visible(text)
    .split(ID)
    .map((piece, at) => (at % 2 ? link(piece) : piece));
  return h("section.card", h("div.meta", h("strong", title), chips), text ? h("pre", pieces) : h("p.note", "Nothing."));
}
