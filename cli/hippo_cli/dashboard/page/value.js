// Whether the memory is working, and what it costs. Counts of what happened, and no estimates.

import { perform } from "./actions.js";
import { call, inTurn } from "./calls.js";
import { bar, chip, count, empty, fill, h, link, number, percent, section, table, time, visible } from "./dom.js";
import { toast } from "./prompts.js";

// Each tally's heading, what it counts, and its tone.
const COLUMNS = {
  saved: ["Lessons saved", "by agents, or from your words", ""],
  stopped: ["Calls stopped", "since a lesson applied", ""],
  obeyed: ["Then done right", "stopped commands that were not run again as they were", "good"],
  repeated: ["Said again", "lessons that you had to repeat", "warn"],
  tokens: ["Tokens spent", "on openings, prompts and fixes", ""],
};

export async function value() {
  const node = h("div.stack");

  async function load() {
    const report = await call("Value");
    const tokens = report.hooks.reduce((sum, host) => sum + host.tokens, 0);
    const sections = [
      toMend(report, mend),
      section("Fixes", fixes(report)),
      section("Agents", agents(report.hooks, tokens)),
    ];
    fill(node, figures(report.weeks), section("By week", weeks(report.weeks)), sections);
  }

  function mend(act) {
    return inTurn(async () => {
      const done = await act();
      if (!done) return;
      toast(done.notice);
      await load();
      const own = [...node.querySelectorAll("li")].find((entry) => entry.dataset.id === done.id);
      (own ?? node.querySelector(".mend"))?.querySelector("button")?.focus();
    });
  }

  await load();
  return { node };
}

function figures(weeks) {
  const figure = ([kind, [label, note]]) => {
    const total = weeks.reduce((sum, { tally }) => sum + (tally[kind] ?? 0), 0);
    return h("div.card.figure", h("strong", number(total)), label, h("p.note", note));
  };
  const title = `Is it working?${weeks.length > 1 ? ` The last ${weeks.length} weeks` : " This week"}`;
  return h("div", h("h2", title), h("div.figures", Object.entries(COLUMNS).map(figure)));
}

function weeks(all) {
  if (!all.length) return empty("Nothing has been counted yet", "Counting starts with an agent's first session here.");
  const day = (iso) => new Date(iso).toLocaleDateString("en", { dateStyle: "medium", timeZone: "UTC" });
  const most = (kind) => Math.max(...all.map(({ tally }) => tally[kind] ?? 0));
  const cells = (tally) =>
    Object.entries(COLUMNS).map(([kind, [, , tone]]) => share(tally[kind] ?? 0, most(kind), tone));
  const rows = all.toReversed().map(({ monday, tally }) => [day(monday), ...cells(tally)]);
  return table(["Week of", ...Object.values(COLUMNS).map(([label]) => label)], rows);
}

function toMend(report, mend) {
  const button = (label, act) => h("button.small", { onclick: () => mend(act) }, label);
  const action = (id, label, key) => button(label, () => perform(id, key));
  const rearm = (id) =>
    button("Stop calls again", async () => (await call("Restore", { id })) && { id, notice: "It stops calls again." });

  function list(title, lessons, advice, describe, more) {
    const entry = (lesson) => {
      const meta = [
        describe(lesson),
        h("span.when", link(lesson.id)),
        action(lesson.id, "Edit", "e"),
        action(lesson.id, "Forget", "f"),
      ];
      return h("li", { "data-id": lesson.id }, h("p", visible(lesson.content)), h("div.meta", meta));
    };
    return lessons.length > 0 && section(title, h("p.advice", advice), h("ul.entries", lessons.map(entry)), more);
  }

  const overridden = ({ id, tally, muted }) => [
    chip(`overridden ${number(tally.overridden)} of ${count(tally.stopped ?? 0, "time")}`, "bad"),
    muted && [chip("no longer stops calls", "warn"), rearm(id)],
  ];
  const repeated = ({ tally }) => chip(`said again ${count(tally.repeated, "time")}`, "warn");
  const all = h("a", { href: "#memories?shelf=unused" }, `See all ${number(report.unused_total)}`);
  const lists = [
    list(
      "Overridden",
      report.overridden,
      "Agents ran the command anyway. Narrow the trigger, or reword the lesson.",
      overridden,
    ),
    list(
      "You had to say again",
      report.repeated,
      "Give it a command or a file, so that it comes at its moment.",
      repeated,
    ),
    list(
      "Never used",
      report.unused,
      "No agent has seen it in a week or more. Give it a trigger, or forget it.",
      () => null,
      all,
    ),
  ].filter(Boolean);
  return lists.length > 0 && h("div.pair.mend", lists);
}

function fixes(report) {
  if (!report.delivered) {
    const advice = "When a command fails in a way that is known, the fix appears beside the error.";
    return empty("No fix has been delivered yet", advice, "hippo watch make test");
  }
  const rows = report.fixes.map(({ id, content, delivered, helped }) => [
    content ? [h("p", visible(content)), link(id)] : h("em", "Forgotten"),
    number(delivered),
    share(helped, delivered, "good"),
  ]);
  const totals = `${count(report.delivered, "fix", "fixes")} delivered at a failure, and ${number(report.learned)} learned from one.`;
  return [h("p.advice", totals), verdicts(report), table(["Most delivered", "Times", "Helped"], rows)];
}

function verdicts({ delivered, helped, did_not_help: failed }) {
  const parts = [
    ["good", helped, "helped"],
    ["bad", failed, "did not"],
    ["", Math.max(0, delivered - helped - failed), "had no verdict"],
  ].filter(([, total]) => total > 0);
  const strip = parts.map(([tone, total]) => h(`span.${tone}`, { style: { flexGrow: total } }));
  const legend = parts.map(([tone, total, label]) => h(`span.key.${tone}`, `${number(total)} ${label}`));
  return [h("div.strip", strip), h("div.meta", legend)];
}

function agents(hosts, tokens) {
  if (!hosts.length) return empty("No agent has called yet", "To see which agents are connected:", "hippo hook list");
  const rows = hosts.map((host) => [host.host, number(host.events), share(host.tokens, tokens), time(host.last_fired)]);
  return table(["Host", "Events", "Tokens", "Last fired"], rows);
}

function share(part, whole, tone) {
  const fraction = part / (whole || 1);
  return h("span.share", bar(fraction, percent(fraction), { tone }), number(part));
}
