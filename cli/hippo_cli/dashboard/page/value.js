// What the memory has done for this project, and what it has cost. Counts of what happened, and no estimates.

import { call } from "./calls.js";
import { bar, empty, h, link, number, percent, section, table, time, visible } from "./dom.js";

export async function value() {
  const report = await call("Value");
  const tokens = report.hooks.reduce((sum, host) => sum + host.tokens, 0);
  const fixesWord = (total) => (total === 1 ? "fix" : "fixes");
  const figure = (total, label, note) => h("div.card.figure", h("strong", number(total)), label, h("p.note", note));
  const figures = [
    figure(report.delivered, `${fixesWord(report.delivered)} delivered`, "at the moment of a failure"),
    figure(report.helped, "helped", "the retry then worked"),
    figure(report.learned, `${fixesWord(report.learned)} learned`, "from a failure and its recovery"),
    figure(tokens, "tokens spent", "by hooks, at four characters a token"),
  ];
  const sections = [section("Fixes", fixes(report)), section("Agents", agents(report.hooks, tokens))];
  return { node: h("div.stack", h("div.figures", figures), sections) };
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
  return [verdicts(report), table(["Most delivered", "Times", "Helped"], rows)];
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
