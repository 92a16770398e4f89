// Hippo Mesh for Pi.

import { homedir } from "node:os";
import { join } from "node:path";

import { loadSettings, Session, textOf } from "./bridge.js";
import { TOOLS } from "./tools.js";

const AGENT_FOLDER = process.env.PI_CODING_AGENT_DIR || join(homedir(), ".pi", "agent");

export default function hippoMesh(pi) {
  let session;

  pi.on("session_start", (event, ctx) => {
    const files = [AGENT_FOLDER, join(ctx.cwd, ".pi")].map((folder) => join(folder, "hippo-mesh.json"));
    const show = (text, level) => (ctx.hasUI ? ctx.ui.notify(text, level) : console.error(text));
    session = new Session({
      host: "pi",
      id: ctx.sessionManager.getSessionId(),
      cwd: ctx.cwd,
      settings: loadSettings(files, (text) => show(text, "warning")),
      notify: (text) => show(text, "info"),
    });
    session.briefing(event.type);
  });

  // Here the text is as typed: templates and skills are not expanded yet, and a correction in mid-run passes too.
  pi.on("input", async (event, ctx) => {
    if (event.source === "extension") return;
    await session.briefing(event.type);
    const origin = ctx.mode === "tui" ? "user" : "unknown";
    const content = await session.tell(event.type, { kind: "prompt", prompt: event.text, origin });
    const deliverAs = event.streamingBehavior ?? "nextTurn";
    if (content) pi.sendMessage({ customType: "hippo-mesh", content, display: false }, { deliverAs });
  });

  pi.on("before_agent_start", async (event) => {
    const briefing = await session.briefing(event.type);
    if (briefing) event.systemPromptOptions.sections.hippo = briefing;
  });

  pi.on("tool_call", async ({ type, toolName, input }) => {
    const reason = await session?.beforeTool(type, toolName, input);
    if (reason) return { block: true, reason };
  });

  pi.on("tool_result", async ({ type, toolName, input, content, structuredContent, isError }) => {
    const output = textOf(content).replace(/\n{0,2}Command exited with code \d+$/, "");
    const exitCode = structuredContent?.exit_code;
    const text = await session.afterTool(type, toolName, input, { output, exitCode, isError });
    if (text) return { content: [...content, { type: "text", text }], structuredContent };
  });

  pi.on("session_before_compact", async (event, ctx) => {
    await session.tell(event.type, { kind: "compact", transcript_path: ctx.sessionManager.getSessionFile() });
  });

  pi.on("session_compact", async (event) => {
    await session.compacted(event.type);
  });

  pi.on("session_shutdown", async (event) => {
    if (event.reason !== "reload") await session?.tell(event.type, { kind: "end" });
  });

  for (const { definition, call } of TOOLS) {
    pi.registerTool({
      ...definition,
      execute: async (_id, params, signal) => ({
        content: [{ type: "text", text: await call(session, params, signal) }],
        details: {},
      }),
    });
  }
}
