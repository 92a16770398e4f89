// Projects, circles and machines, and what has passed between them.

import { call } from "./calls.js";
import { chip, count, date, empty, fill, h, link, number, section, table, time, visible } from "./dom.js";
import { picture, standing } from "./map.js";
import { ask } from "./prompts.js";

const LISTED = 100;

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
    [member.name, h("p.note", member.address)],
    member.circle,
    [chip(standing(member).note, standing(member).tone), h("p.note", member.last_error)],
    member.last_success ? time(member.last_success) : "",
  ]);
  return members.length > 0 && table(["Peer", "Circle", "Sync", "Last success"], rows);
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

async function showDepartures(node) {
  const { departures } = await call("ListDepartures");
  const lessons = [...Map.groupBy(departures, (sent) => `${sent.id} ${sent.retracted} ${sent.content}`).values()];

  async function retract(id) {
    const body = "Every circle that got it erases it at its next sync. The memory stays here.";
    const act = () => call("Unshare", { id });
    if (await ask({ title: "Retract this lesson?", body, action: "Retract", danger: true, act }))
      await showDepartures(node);
  }

  function entry({ id, content, circle, at, retracted, helped, harmed }) {
    const meta = [
      chip(`to ${circle}`),
      helped > 0 && chip(`helped in ${count(helped, "project")}`, "good"),
      harmed > 0 && chip(`misled in ${count(harmed, "project")}`, "bad"),
      h("span.when", date(at)),
      retracted ? chip("retracted", "warn") : h("button.small", { onclick: () => retract(id) }, "Retract"),
    ];
    return h("li", h("p", content === null ? h("em", "Forgotten") : visible(content)), h("div.meta", meta));
  }

  const entries = h("ul.entries", lessons.slice(-LISTED).reverse().map(together).map(entry));
  const rest = `The last ${LISTED} of ${number(lessons.length)}. \`hippo shared\` lists them all.`;
  const none = empty("Nothing has ever left", "To see what would, and why:", "hippo share --auto --dry-run");
  fill(node, lessons.length ? entries : none, lessons.length > LISTED && h("p.note", rest));
}

function patterns(found) {
  function entry({ id, content, author, confirmations }) {
    const meta = [chip(count(confirmations, "project"), "good"), author, h("span.when", link(id))];
    return h("li", h("p", visible(content)), h("div.meta", meta));
  }

  const advice = "That takes a second project that learns it, or finds that it helped.";
  return found.length ? h("ul.entries", found.map(entry)) : empty("No lesson is confirmed yet", advice);
}
