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
export const project = projects.find(({ key }) => location.search === `?project=${key}`) ?? projects[0];

export async function call(name, request = {}) {
  const { reply, notices } = await fetched(`call/${project.key}/${name}`, {
    method: "POST",
    body: JSON.stringify(request),
  });
  if (notices.length) warn(notices.join(" "));
  return reply;
}
