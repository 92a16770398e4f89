// The agent's tools. `tools.json` is generated from the catalogue that the MCP server uses, and `hippo` runs each call.

import { readFileSync } from "node:fs";

const definitions = JSON.parse(readFileSync(new URL("./tools.json", import.meta.url), "utf8"));

export const TOOLS = definitions.map((definition) => ({
  definition,
  async call(session, params, signal) {
    const { budget, contextBudget, framing } = session.settings;
    const usual = { hippo_recall: { budget }, hippo_context: { budget: contextBudget, framing } }[definition.name];
    const given = Object.entries(params ?? {}).filter(([, value]) => value != null);
    const input = JSON.stringify({ ...usual, ...Object.fromEntries(given) });
    const answer = await session.hippo(["mcp", "--call", definition.name], { input, signal });
    if (definition.name === "hippo_remember") await session.tell("tool", { kind: "saved" });
    return answer;
  },
}));
