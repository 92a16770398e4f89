// Hippo Mesh for OpenCode.

import { homedir } from "node:os";
import { join } from "node:path";
import { isMainThread } from "node:worker_threads";

import { loadSettings, Session, textOf } from "./bridge.js";
import { TOOLS } from "./tools.js";

const USER_FOLDER = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
// The terminal interface runs plugins in a worker. `opencode run` and the servers, which scripts drive, do not.
const ORIGIN = isMainThread ? "unknown" : "user";

export async function HippoMesh({ client, directory }) {
  const toast = (message, variant) => void client.tui.showToast({ body: { message, variant } }).catch(() => {});
  const files = [USER_FOLDER, join(directory, ".opencode")].map((folder) => join(folder, "hippo-mesh.json"));
  const sessions = new Map();
  const runningCommand = new Set();

  function session(id) {
    if (!sessions.has(id)) {
      const settings = loadSettings(files, (text) => toast(text, "warning"));
      sessions.set(
        id,
        new Session({ host: "opencode", id, cwd: directory, settings, notify: (text) => toast(text, "info") }),
      );
    }
    return sessions.get(id);
  }

  /** A slash command's template is not the user's words, and a subagent's prompt is the model's. */
  async function isTyped(id) {
    return !runningCommand.delete(id) && !(await client.session.get({ path: { id } })).data?.parentID;
  }

  return {
    "command.execute.before": async ({ sessionID }) => void runningCommand.add(sessionID),

    "chat.message": async ({ sessionID }, { message, parts }) => {
      await session(sessionID).briefing("chat.message");
      if (!(await isTyped(sessionID))) return;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = unquoted(textOf(typed));
      const text = await session(sessionID).tell("chat.message", { kind: "prompt", prompt, origin: ORIGIN });
      // Parts are kept in the order of their ids.
      if (text)
        parts.push({
          id: `${parts.at(-1).id}h`,
          sessionID,
          messageID: message.id,
          type: "text",
          text,
          synthetic: true,
        });
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const briefing = sessionID && (await session(sessionID).briefing("experimental.chat.system.transform"));
      if (briefing) system.push(briefing);
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const reason = await session(sessionID).beforeTool("tool.execute.before", tool, args);
      if (reason) throw new Error(reason);
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const outcome = { output: result?.output, exitCode: result?.metadata?.exit ?? undefined };
      const text = await session(sessionID).afterTool("tool.execute.after", tool, args, outcome);
      if (text) result.output += `\n\n${text}`;
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      await session(sessionID).tell("experimental.session.compacting", { kind: "compact" });
    },

    event: async ({ event }) => {
      if (event.type === "session.compacted") await session(event.properties.sessionID).compacted(event.type);
    },

    dispose: async () => {
      await Promise.all([...sessions.values()].map((open) => open.tell("dispose", { kind: "end" })));
    },

    tool: Object.fromEntries(
      TOOLS.map(({ definition: { name, description, parameters }, call }) => [
        name,
        {
          description,
          args: parameters.properties,
          execute: (args, ctx) => call(session(ctx.sessionID), args, ctx.abort),
        },
      ]),
    ),

    // OpenCode takes every argument for required unless it is written in Zod, which we would have to download.
    "tool.definition": async ({ toolID }, shown) => {
      const ours = TOOLS.find(({ definition }) => definition.name === toolID);
      if (ours) shown.jsonSchema = ours.definition.parameters;
    },
  };
}

/** `opencode run` puts quotes round an argument that has spaces. */
function unquoted(text) {
  const isWrapped =
    text.length > 1 && text.startsWith('"') && text.endsWith('"') && !/(?<!\\)"/.test(text.slice(1, -1));
  return isWrapped ? text.slice(1, -1).replaceAll('\\"', '"') : text;
}
