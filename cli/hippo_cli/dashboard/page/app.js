// The frame: the project, the theme and which view is shown.

import { call, project, projects } from "./calls.js";
import { empty, fill, h } from "./dom.js";
import { memories } from "./memories.js";
import { mesh } from "./mesh.js";
import { warn } from "./prompts.js";
import { review } from "./review.js";
import { value } from "./value.js";

// A view resolves to its `node`, and to `keys` if it has any: a function that says whether it took a key press.
const VIEWS = { memories, review, mesh, value };
const $ = (selector) => document.querySelector(selector);
let view = {};
let turn = 0;

async function show() {
  const [wanted, argument = ""] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : "memories";
  const mine = ++turn;
  view = {};
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  const loaded = await VIEWS[name](decodeURIComponent(argument)).catch((error) => ({
    node: empty("This could not be loaded", error.message, "hippo doctor"),
  }));
  if (mine !== turn) return;
  view = loaded;
  fill($("main"), view.node);
  scrollTo(0, 0);
  await showStatus();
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
  fill($("#project"), projects.map(option));
  $("#project").onchange = ({ target }) => location.assign(`?project=${target.value}${location.hash.split("/")[0]}`);
  document.title = `${project.name} · Hippo Mesh`;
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
addEventListener("hashchange", show);
addEventListener("changed", showStatus);
addEventListener("unhandledrejection", ({ reason }) => warn(reason.message));
setUpTheme();
setUpProjects();
show();
