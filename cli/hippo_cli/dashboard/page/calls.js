// The node's RPCs, by name. Requests and replies have the fields of the .proto files.

import { empty, fill } from "./dom.js";
import { warn } from "./prompts.js";

let pending = 0;

async function fetched(path, options) {
  document.body.ariaBusy = ++pending > 0;
  try {
    const response = await fetch(path, options).catch(() => {
      throw new Error("The dashboard has stopped. Run `hippo dashboard` again.");
    });
    if (!response.ok) throw new Error(await response.text());
    return await response.json();
  } finally {
    document.body.ariaBusy = --pending > 0;
  }
}

/** This machine's projects, and the one that is shown. The first is where the dashboard was started. */
export const projects = await fetched("projects").catch((error) => {
  fill(document.querySelector("main"), empty("This could not be loaded", error.message, "hippo doctor"));
  throw error;
});
const wanted = new URLSearchParams(location.search).get("project");
export const project = wanted === null ? projects[0] : projects.find(({ key }) => key === wanted);

let last = Promise.resolve();

/** Runs `work` once the person's earlier actions are over, so that none is dropped or overtaken. */
export function inTurn(work = () => {}) {
  return (last = last.then(work).catch((error) => warn(error.message)));
}

export async function call(name, request = {}) {
  const { reply, notices } = await fetched(`call/${project.key}/${name}`, {
    method: "POST",
    body: JSON.stringify(request),
  });
  if (notices.length) warn(notices.join(" "));
  return reply;
}
