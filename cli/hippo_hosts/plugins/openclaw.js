// Hippo Mesh for OpenClaw.

import { DEFAULTS, Session, textOf } from "./bridge.js";
import { TOOLS } from "./tools.js";

const MAX_SESSIONS = 256; // a gateway runs for months, and not every session is told its end
const MAX_OWED = 3; // answers to commands, kept for the next prompt
const NOT_THE_USERS = /:(subagent|group|channel|cron|hook):/; // in a session's key

// One process may load the plugin several times, for hooks, tools and middleware.
const sessions = (globalThis[Symbol.for("hippo-mesh.sessions")] ??= new Map());

export default function hippoMesh(api) {
  const settings = { ...DEFAULTS, ...api.pluginConfig };

  function open({ sessionId: id = "", workspaceDir: cwd }) {
    const session =
      sessions.get(id) ?? new Session({ host: "openclaw", id, cwd, settings, notify: (text) => api.logger.info(text) });
    sessions.delete(id); // so that the first key is always the one used longest ago
    sessions.set(id, session);
    if (sessions.size > MAX_SESSIONS) sessions.delete(sessions.keys().next().value);
    return session;
  }

  api.on("before_prompt_build", async ({ prompt }, ctx) => {
    const session = open(ctx);
    const briefing = await session.briefing("before_prompt_build");
    // Anyone in a group can write to the agent, and their words must not become the owner's rules.
    const isTyped = (ctx.trigger ?? "user") === "user" && !NOT_THE_USERS.test(ctx.sessionKey ?? "");
    // Even then, another agent or a script may have sent it.
    const origin = bare(prompt).startsWith("[Inter-session message]") ? "model" : "unknown";
    const facts = { kind: "prompt", prompt: bare(prompt), origin };
    const texts = [...(session.owed?.splice(0) ?? []), isTyped && (await session.tell("before_prompt_build", facts))];
    const prependContext = texts.filter(Boolean).join("\n\n");
    return { appendSystemContext: briefing || undefined, prependContext: prependContext || undefined };
  });

  api.on("before_tool_call", async ({ toolName, params }, ctx) => {
    const blockReason = await sessions.get(ctx.sessionId)?.beforeTool("before_tool_call", toolName, params);
    if (blockReason) return { block: true, blockReason };
  });

  // `after_tool_call` can only watch, so the fix goes in here.
  api.registerAgentToolResultMiddleware(
    async ({ toolName, args, result, isError }, ctx) => {
      const session = sessions.get(ctx.sessionId);
      if (!session) return;
      // Codex's own shell gives no exit code, and OpenClaw drops any change to its result.
      const isNative = ctx.runtime === "codex" && toolName === "exec" && !result.details?.status;
      const exitCode = result.details?.exitCode ?? (isNative ? null : undefined);
      const output = result.details?.aggregated ?? textOf(result.content);
      const text = await session.afterTool("tool_result", toolName, args, { output, exitCode, isError });
      if (!text) return;
      if (!isNative) return { result: { ...result, content: [...result.content, { type: "text", text }] } };
      session.owed = [...(session.owed ?? []), text].slice(-MAX_OWED);
    },
    { runtimes: ["openclaw", "codex"] },
  );

  api.on("before_compaction", async (_event, ctx) => {
    await sessions.get(ctx.sessionId)?.tell("before_compaction", { kind: "compact" });
  });

  api.on("after_compaction", async (_event, ctx) => {
    await sessions.get(ctx.sessionId)?.compacted("after_compaction");
  });

  api.on("session_end", async ({ sessionId }) => {
    const session = sessions.get(sessionId);
    sessions.delete(sessionId);
    await session?.tell("session_end", { kind: "end" });
  });

  for (const { definition, call } of TOOLS) {
    const toolFor = (ctx) => ({
      ...definition,
      execute: async (_id, params, signal) => ({
        content: [{ type: "text", text: await call(open(ctx), params, signal) }],
      }),
    });
    api.registerTool(toolFor, { name: definition.name });
  }
}

/** OpenClaw stamps a prompt with its time. */
function bare(prompt) {
  return prompt.replace(/^\[\w{3} \d{4}-\d\d-\d\d [^\]\n]*\] /, "");
}
