// The frame: the project, the theme and which view is shown.

import { call, chosen } from "./calls.js";
import { empty, fill, h, toast } from "./dom.js";
import { memories } from "./memories.js";
import { mesh } from "./mesh.js";
import { review } from "./review.js";
import { value } from "./value.js";

const VIEWS = { memories, review, mesh, value };
const $ = (selector) => document.querySelector(selector);
let turn = 0;

async function show() {
  const [wanted, argument = ""] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : "memories";
  const mine = ++turn;
  document.onkeydown = null;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  const view = await VIEWS[name](decodeURIComponent(argument)).catch((error) => ({
    node: empty("This could not be loaded", error.message, "hippo doctor"),
  }));
  if (mine !== turn) return;
  fill($("main"), view.node);
  document.onkeydown = (event) => {
    const isTyping = event.target.closest("input, textarea, select, dialog");
    if (!isTyping && !event.ctrlKey && !event.metaKey && !event.altKey && view.keys?.(event.key))
      event.preventDefault();
  };
  await countWaiting();
}

async function countWaiting() {
  const status = await call("Status");
  const waiting = status.review_outgoing + status.review_incoming + status.open_conflicts;
  Object.assign($("#waiting"), { textContent: waiting, hidden: !waiting });
  document.title = `${status.project} · Hippo Mesh`;
}

async function listProjects() {
  const [{ project }, { projects }] = await Promise.all([call("Status"), call("Map")]);
  const only = projects.filter(({ name }) => name === project).length === 1;
  const others = projects.filter(({ name }) => !only || name !== project);
  fill(
    $("#project"),
    [{ key: "", name: project }, ...others].map(({ key, name }) => h("option", { value: key }, name)),
  );
}

$("#project").onchange = ({ target }) => {
  chosen.project = target.value;
  history.replaceState(null, "", location.hash.split("/")[0]);
  show();
};

document.documentElement.dataset.theme = localStorage.theme ?? "";
$("#theme").onclick = () => {
  const isDark = (localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  document.documentElement.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
};

addEventListener("hashchange", show);
addEventListener("changed", countWaiting);
addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));
show();
listProjects();
