// What the memory has done for this project, and what it has cost. Counts of what happened, with no estimates of savings.

import { call } from "./calls.js";
import { empty, h, link, number, section, table, time, visible } from "./dom.js";

export async function value() {
  const report = await call("Value");
  const tokens = report.hooks.reduce((sum, host) => sum + host.tokens, 0);
  const unknown = Math.max(0, report.delivered - report.helped - report.did_not_help);
  const figure = (total, label, note) => h("div.card.figure", h("strong", number(total)), label, h("p.note", note));
  const fixes = report.fixes.map((fix) => [
    fix.content ? [h("p", visible(fix.content)), link(fix.id)] : h("em", "Forgotten"),
    number(fix.delivered),
    number(fix.helped),
  ]);
  const hosts = report.hooks.map((host) => [
    host.host,
    number(host.events),
    number(host.tokens),
    time(host.last_fired),
  ]);
  const noFixes = empty(
    "No fix has been delivered yet",
    "When a command fails in a way that is known, the fix appears beside the error.",
    "hippo watch make test",
  );
  const noHosts = empty("No agent has called yet", "To see which agents are connected:", "hippo hook list");
  return {
    node: h(
      "div.stack",
      h(
        "div.figures",
        figure(report.delivered, "fixes delivered", "at the moment of a failure"),
        figure(report.helped, "helped", `${report.did_not_help} did not, and ${unknown} had no verdict`),
        figure(report.learned, "fixes learned", "from a failure and its recovery"),
        figure(tokens, "tokens injected", "by hooks, at four characters a token"),
      ),
      section("Fixes", fixes.length ? table(["Lesson", "Delivered", "Helped"], fixes) : noFixes),
      section("Agents", hosts.length ? table(["Host", "Events", "Tokens", "Last fired"], hosts) : noHosts),
    ),
  };
}
