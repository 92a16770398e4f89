// The node's RPCs, by name. Requests and replies have the fields of the .proto files.

import { toast } from "./dom.js";

export const chosen = { project: "" };

export async function call(name, request = {}, project = chosen.project) {
  const response = await fetch(`call/${project}/${name}`, { method: "POST", body: JSON.stringify(request) }).catch(
    () => {
      throw new Error("The dashboard has stopped. Run `hippo dashboard` again.");
    },
  );
  if (!response.ok) throw new Error(await response.text());
  const { reply, notices } = await response.json();
  if (notices.length) toast(notices.join(" "));
  return reply;
}
