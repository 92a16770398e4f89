// What the three plugins share: their settings, and a session that tells `hippo-hook` what happens in it.
// `hippo hook install` copies these files into the host and writes over them, so change settings, not code.

import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const HOOK_TIMEOUT_MS = 10_000;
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

const programs = JSON.parse(readFileSync(new URL("./programs.json", import.meta.url), "utf8"));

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

/** The files that an `apply_patch` call changes. */
export function patchedBy(patch) {
  return [...String(patch).matchAll(/^\*\*\* (?:Add|Update|Delete) File: (.+)$/gm)].map((found) => found[1]);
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

  /** Resolves to text for the model, or to "". It never rejects, since the host must go on without us. */
  async tell(event, facts) {
    try {
      const input = JSON.stringify({ ...facts, session_id: this.id, cwd: this.cwd, settings: this.settings });
      const printed = await this.#run(programs.hook, [this.host, event], { input, timeout: HOOK_TIMEOUT_MS });
      const { context = "", notice = "" } = JSON.parse(printed.stdout || "{}");
      if (notice) this.notify(notice);
      return context;
    } catch {
      return "";
    }
  }

  /** Run `hippo`. It rejects with hippo's own message, which says what to do. */
  async hippo(args, { input, signal } = {}) {
    const { stdout, stderr } = await this.#run(programs.hippo, args, { input, signal, timeout: TOOL_TIMEOUT_MS });
    return (stdout + stderr).trim();
  }

  #run(program, args, { input = "", ...options }) {
    const env = { ...process.env, ...programs.environment, HIPPO_SESSION_ID: this.id };
    return new Promise((resolve, reject) => {
      const child = execFile(
        program,
        args,
        { ...options, cwd: this.cwd, env, maxBuffer: 2 ** 24 },
        (error, stdout, stderr) =>
          error ? reject(new Error(stderr.trim() || error.message)) : resolve({ stdout, stderr }),
      );
      child.stdin?.on("error", () => {}); // it may exit without reading, and then its exit code tells
      child.stdin?.end(input);
    });
  }
}
