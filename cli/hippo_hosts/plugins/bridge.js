// What the three plugins share: their settings, and a session that tells `hippo-hook` what happens in it.
// `hippo hook install` copies these files into the host and writes over them, so change settings, not code.

import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

const HOOK_TIMEOUT_MS = 10_000;
const GUARD_TIMEOUT_MS = 3_000;
const TOOL_TIMEOUT_MS = 60_000;
const FRAMINGS = ["observe", "suggest", "assert"];

export const DEFAULTS = {
  budget: 4000,
  contextBudget: 1500,
  framing: "observe",
  autoContext: true,
  autoLearn: true,
  autoSleep: true,
  maxErrorsPerSession: 5,
};

const installed = JSON.parse(readFileSync(new URL("./programs.json", import.meta.url), "utf8"));
// A dev container may share these files, and have hippo elsewhere or not at all.
const programs = existsSync(installed.hook) ? installed : { hippo: "hippo", hook: "hippo-hook" };

/** The defaults, overridden by each file in turn. A file with a mistake is reported and left out. */
export function loadSettings(paths, warn) {
  const settings = { ...DEFAULTS };
  for (const path of paths.filter((path) => existsSync(path))) {
    try {
      Object.assign(settings, checked(JSON.parse(new TextDecoder().decode(readFileSync(path)))));
    } catch (error) {
      warn(`hippo ignores ${path}: ${error.message}`);
    }
  }
  return settings;
}

function checked(given) {
  if (given?.constructor !== Object) throw new Error("it should hold one object.");
  for (const [key, value] of Object.entries(given)) {
    if (!Object.hasOwn(DEFAULTS, key)) throw new Error(`"${key}" is not one of ${Object.keys(DEFAULTS).join(", ")}.`);
    const [isRight, expected] = {
      number: [Number.isSafeInteger(value) && value >= 0, "a whole number from 0 up"],
      boolean: [typeof value === "boolean", "true or false"],
      string: [FRAMINGS.includes(value), `one of ${FRAMINGS.join(", ")}`],
    }[typeof DEFAULTS[key]];
    if (!isRight) throw new Error(`"${key}" should be ${expected}.`);
  }
  return given;
}

/** The text of a message or a tool result. */
export function textOf(parts) {
  return (parts ?? []).flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** What a tool call does, in the terms that these hosts share: `command`, `edits` or `reads`. */
function actionOf(tool, args) {
  const path = args?.path ?? args?.filePath ?? args?.file_path;
  const paths = typeof path === "string" ? [path] : [];
  if (["bash", "powershell", "exec"].includes(tool)) return { command: args?.command, workdir: args?.workdir };
  if (tool === "read") return { reads: paths };
  if (tool !== "apply_patch") return ["edit", "write"].includes(tool) ? { edits: paths } : {};
  const patch = String(args?.patchText ?? args?.input ?? args?.command);
  return { edits: [...patch.matchAll(/^\*\*\* (?:Add|Update|Delete) File: (.+)$/gm)].map((found) => found[1]) };
}

/** One conversation. `event` is always the host's own name for what happened. */
export class Session {
  #briefing;

  constructor({ host, id, cwd, settings, notify }) {
    Object.assign(this, { host, id, cwd, settings, notify });
  }

  /** What opens the conversation. It is fetched once, so that the system prompt stays cacheable. */
  briefing(event) {
    return (this.#briefing ??= this.tell(event, { kind: "start" }));
  }

  compacted(event) {
    return (this.#briefing = this.tell(event, { kind: "start", source: "compact" }));
  }

  /** Resolves to the reason for which a tool call is stopped, or to "". */
  async beforeTool(event, tool, args) {
    const { command, workdir, edits } = actionOf(tool, args);
    const facts = command ? { kind: "before command", command, workdir } : edits && { kind: "before edit", paths: edits };
    return (facts && (await this.#ask(event, facts, GUARD_TIMEOUT_MS)).deny) || "";
  }

  /** Resolves to text for the tool's result, or to "". `exitCode` is null if it is unknown, and absent if stopped. */
  async afterTool(event, tool, args, { output, exitCode, isError }) {
    const { command, edits, reads } = actionOf(tool, args);
    if (command && exitCode !== undefined) {
      return this.tell(event, { kind: "command", command, output, exit_code: exitCode });
    }
    const paths = isError ? undefined : (edits ?? reads)?.map((path) => resolve(this.cwd ?? ".", path));
    return paths ? this.tell(event, { kind: edits ? "edit" : "read", paths }) : "";
  }

  /** Resolves to text for the model, or to "". */
  async tell(event, facts) {
    return (await this.#ask(event, facts, HOOK_TIMEOUT_MS)).context ?? "";
  }

  /** It never rejects, since these hosts would block the call, and they must go on without us. */
  async #ask(event, facts, timeout) {
    try {
      const input = JSON.stringify({ ...facts, session_id: this.id, cwd: this.cwd, settings: this.settings });
      const printed = await this.#run(programs.hook, [this.host, event], { input, timeout });
      const answer = JSON.parse(printed.stdout || "{}");
      if (answer.notice) this.notify(answer.notice);
      return answer;
    } catch {
      return {};
    }
  }

  /** Run `hippo`. It rejects with hippo's own message, which says what to do. */
  async hippo(args, { input, signal } = {}) {
    const { stdout, stderr } = await this.#run(programs.hippo, args, { input, signal, timeout: TOOL_TIMEOUT_MS });
    return (stdout + stderr).trim();
  }

  #run(program, args, { input = "", ...options }) {
    const env = { ...process.env, ...programs.environment, HIPPO_SESSION_ID: this.id };
    return new Promise((fulfil, reject) => {
      const child = execFile(
        program,
        args,
        { ...options, cwd: this.cwd, env, maxBuffer: 2 ** 24, windowsHide: true },
        (error, stdout, stderr) =>
          error ? reject(new Error(stderr.trim() || error.message)) : fulfil({ stdout, stderr }),
      );
      child.stdin?.on("error", () => {}); // it may exit without reading, and then its exit code tells
      child.stdin?.end(input);
    });
  }
}
