// Projects, circles and machines, and what has passed between them.

import { call } from "./calls.js";
import { chip, count, date, empty, fill, h, link, pager, quoted, section, table, time, visible } from "./dom.js";
import { nameOf, picture, standing } from "./map.js";
import { ask } from "./prompts.js";

const PAGE_SIZE = 20;

export async function mesh() {
  const left = h("div");
  const [map] = await Promise.all([call("Map"), showDepartures(left)]);
  return {
    node: h(
      "div.stack",
      section("This machine in the mesh", h("div.table", picture(map)), health(map.members)),
      h("div.pair", section("What has left", left), section("Most confirmed", patterns(map.patterns))),
    ),
  };
}

function health(members) {
  const rows = members.map((member) => [
    [nameOf(member, members), h("p.note", member.address)],
    member.circle,
    [chip(standing(member).note, standing(member).tone), !member.revoked && h("p.note", member.last_error)],
    lastSeen(member),
  ]);
  return members.length > 0 && table(["Peer", "Circle", "Sync", "Last seen"], rows);
}

/** A teammate behind a hub or a folder never talks to this machine, so they show only by what they leave there. */
function lastSeen({ last_success: synced, last_lesson: arrived, last_bundle: wrote }) {
  const signs = [
    [synced, ""],
    [arrived, "when their latest lesson arrived"],
    [wrote, "when they last wrote to the shared folder"],
  ];
  const [latest] = signs.filter(([at]) => at).sort(([a], [b]) => new Date(b) - new Date(a));
  return latest ? [time(latest[0]), latest[1] && h("p.note", latest[1])] : "No sync or lesson yet";
}

/** A lesson leaves once for each circle. Here it is one entry. */
function together(copies) {
  return {
    ...copies[0],
    circle: copies.map(({ circle }) => circle).join(", "),
    // A project has another id in each circle, so a sum would count it twice.
    helped: Math.max(...copies.map(({ helped }) => helped.length)),
    harmed: Math.max(...copies.map(({ harmed }) => harmed.length)),
  };
}

async function showDepartures(node, page = 0) {
  const { departures } = await call("ListDepartures");
  const lessons = [...Map.groupBy(departures, (sent) => `${sent.id} ${sent.retracted} ${sent.content}`).values()];

  async function retract(id, content) {
    const body = [
      h("p", quoted(content)),
      h("p", "Every circle that got it erases it at its next sync. The memory stays here."),
    ];
    const act = () => call("Unshare", { id });
    if (await ask({ title: "Retract this lesson?", body, action: "Retract", danger: true, act })) await turn(page);
  }

  async function turn(to) {
    await showDepartures(node, to);
    node.querySelector("ul").focus();
  }

  function entry({ id, content, circle, at, retracted, helped, harmed }) {
    const meta = [
      chip(`to ${circle}`),
      helped > 0 && chip(`helped in ${count(helped, "project")}`, "good"),
      harmed > 0 && chip(`misled in ${count(harmed, "project")}`, "bad"),
      h("span.when", date(at)),
      retracted ? chip("retracted", "warn") : h("button.small", { onclick: () => retract(id, content) }, "Retract"),
    ];
    return h("li", h("p", content === null ? h("em", "Forgotten") : visible(content)), h("div.meta", meta));
  }

  const shown = lessons.toReversed().slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  const entries = h("ul.entries", { tabindex: -1 }, shown.map(together).map(entry));
  const none = empty("Nothing has ever left", "To see what would, and why:", "hippo share --auto --dry-run");
  fill(node, lessons.length ? [entries, pager({ page, page_size: PAGE_SIZE, total: lessons.length }, turn)] : none);
}

function patterns(found) {
  function entry({ id, content, author, confirmations }) {
    const meta = [chip(count(confirmations, "project"), "good"), author, h("span.when", link(id))];
    return h("li", h("p", visible(content)), h("div.meta", meta));
  }

  const advice = "That takes a second project that learns it, or finds that it helped.";
  return found.length ? h("ul.entries", found.map(entry)) : empty("No lesson is confirmed yet", advice);
}
