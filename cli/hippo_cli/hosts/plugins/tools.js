// The five tools. The model's text goes to `hippo` on standard input or after `=`, so it can never be an option.

const object = (properties, required = []) => ({ type: "object", properties, required });
const field = (type, description) => ({ type, description });
const BUDGET = field("integer", "At most this many tokens of text.");

const COMMANDS = [
  {
    name: "hippo_recall",
    label: "Recall",
    description:
      "Search this project's memory and the lessons shared with it. Use it before unfamiliar work, and when stuck.",
    parameters: object({ query: field("string", "A topic, a question or an error message."), budget: BUDGET }, [
      "query",
    ]),
    command: ({ query, budget }, settings) => [["recall", `--budget=${budget ?? settings.budget}`, "-"], query],
  },
  {
    name: "hippo_remember",
    label: "Remember",
    description:
      "Store a lesson that will matter again and is not obvious from the code. Give the symptom with its fix.",
    parameters: object(
      {
        text: field("string", "The lesson, in words that stand on their own."),
        error: field("boolean", "It records a mistake or a failure."),
        pin: field("boolean", "It is a rule from the user, to open every session."),
        tag: field("string", "One tag."),
        universal: field(
          "boolean",
          "True if it would hold in any project, false if only here. Leave out if unsure. " +
            "A universal lesson must not mention people, customers, private names, money, dates, incidents or anything about 'us'.",
        ),
      },
      ["text"],
    ),
    command: ({ text, error, pin, tag, universal }) => {
      const reach = (universal === true && "--universal") || (universal === false && "--local");
      const options = [error === true && "--error", pin === true && "--pin", tag && `--tag=${tag}`, reach];
      return [["remember", ...options.filter(Boolean), "-"], text];
    },
  },
  {
    name: "hippo_outcome",
    label: "Outcome",
    description: "Say whether the memories last recalled helped. Those that help last longer.",
    parameters: object({ good: field("boolean", "True if they helped, false if they misled.") }, ["good"]),
    command: ({ good }) => [["outcome", ...(typeof good === "boolean" ? [good ? "--good" : "--bad"] : [])]],
  },
  {
    name: "hippo_status",
    label: "Memory status",
    description: "Show what this project's memory holds, and what waits for the user.",
    parameters: object({}),
    command: () => [["status"]],
  },
  {
    name: "hippo_context",
    label: "Memory context",
    description: "Get the rules, the last handoff and the memories that bear on the current branch and diff.",
    parameters: object({ budget: BUDGET }),
    command: ({ budget }, settings) => [
      ["context", "--auto", `--budget=${budget ?? settings.contextBudget}`, `--framing=${settings.framing}`],
    ],
  },
];

export const TOOLS = COMMANDS.map(({ command, ...definition }) => ({
  definition,
  async call(session, params, signal) {
    const [args, input = ""] = command(params ?? {}, session.settings);
    return (await session.hippo(args, { input: String(input), signal })) || "Nothing relevant is stored.";
  },
}));
