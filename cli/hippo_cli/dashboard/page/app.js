// The frame: the project, the theme and which view is shown.

import { readAddress } from "./address.js";
import { call, project, projects } from "./calls.js";
import { empty, fill, h } from "./dom.js";
import { memories } from "./memories.js";
import { mesh } from "./mesh.js";
import { preview } from "./preview.js";
import { warn } from "./prompts.js";
import { review } from "./review.js";
import { value } from "./value.js";

// A view is given the address, and a signal that aborts when the person leaves it. It resolves to its `node`, and
// may have `start`, which places the focus, and `keys`, which says whether it took a key press.
const VIEWS = { memories, review, preview, mesh, value };
const $ = (selector) => document.querySelector(selector);
let view = {};
let visit;

async function show() {
  const wanted = readAddress();
  visit?.abort();
  const { signal } = (visit = new AbortController());
  view = {};
  markTab();
  const loaded = await VIEWS[shownName()](wanted, signal).catch((error) => ({
    node: empty("This could not be loaded", error.message, "hippo doctor"),
  }));
  if (signal.aborted) return;
  view = loaded;
  fill($("main"), view.node);
  scrollTo(0, 0);
  view.start?.();
  await showStatus().catch((error) => warn(error.message));
}

const shownName = () => (Object.hasOwn(VIEWS, readAddress().view) ? readAddress().view : "memories");

/** A tab leads back to where its view was left. */
function markTab() {
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.dataset.view === shownName() ? "page" : null;
    if (tab.dataset.view === readAddress().view) tab.hash = location.hash;
  }
}

async function showStatus() {
  const status = await call("Status");
  const waiting = status.review_outgoing + status.review_incoming + status.open_conflicts;
  Object.assign($("#waiting"), { textContent: waiting > 99 ? "99+" : waiting, hidden: !waiting });
  const noModel = status.search !== "hybrid" && "Search is by keyword only. `hippo embed` fetches the model.";
  const problems = [...status.problems, noModel].filter(Boolean);
  fill($("#problems"), ...problems.map((problem) => h("p", problem)));
}

function setUpProjects() {
  const hasTwin = (one) => projects.some((other) => other !== one && other.name === one.name);
  const option = (one) =>
    h("option", { value: one.key, selected: one === project }, hasTwin(one) ? one.root : one.name);
  fill($("#project"), !project && h("option", { value: "" }, "Choose a project"), projects.map(option));
  $("#project").onchange = ({ target }) => location.assign(`?project=${target.value}#${shownName()}`);
}

function setUpTheme() {
  const root = document.documentElement;
  root.dataset.theme = localStorage.theme ?? "";
  $("#theme").onclick = () => {
    const isDark = root.dataset.theme
      ? root.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
  };
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select, dialog");
  if (!isTyping && !event.ctrlKey && !event.metaKey && !event.altKey && view.keys?.(event)) event.preventDefault();
});
addEventListener("unhandledrejection", ({ reason }) => warn(reason.message));
setUpTheme();
setUpProjects();
if (project) {
  document.title = `${project.name} · Hippo Mesh`;
  // Named in the address, so that a reload cannot open another project once this one has gone.
  history.replaceState(null, "", `?project=${project.key}${location.hash}`);
  addEventListener("hashchange", show);
  addEventListener("addressed", markTab);
  addEventListener("changed", showStatus);
  show();
} else {
  fill($("main"), empty("This project is not on this machine", "It may have been moved or deleted. Choose one above."));
}
