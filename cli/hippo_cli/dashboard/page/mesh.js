// Projects, circles and machines, and what has passed between them.

import { call } from "./calls.js";
import { ask, chip, count, date, empty, fill, h, link, number, section, table, time, visible } from "./dom.js";

const DRAWN = 12; // in each column
const LISTED = 100;
const [WIDTH, BOX, STEP] = [900, 210, 58];

export async function mesh() {
  const [map, { project }] = await Promise.all([call("Map"), call("Status")]);
  const left = h("div");
  await departures(left);
  return {
    node: h(
      "div.stack",
      section("This machine in the mesh", picture(map, project)),
      h("div.pair", section(`What left ${project}`, left), section("Most confirmed", patterns(map.patterns))),
      section("Sync", health(map.members)),
    ),
  };
}

function standing(member) {
  if (member.last_error) return { tone: "bad", note: "failing" };
  if (!member.last_success) return { tone: "", note: member.address ? "never synced" : "no direct sync" };
  return member.backlog
    ? { tone: "warn", note: `${number(member.backlog)} behind` }
    : { tone: "good", note: "in sync" };
}

function picture({ projects, circles, members }, current) {
  const machines = Map.groupBy(members, ({ name }) => name);
  const columns = [
    projects.map(({ name, circles }) => ({ name, circles, note: "project", tone: name === current ? "accent" : "" })),
    circles.map(({ name, personal, role }) => ({
      name,
      note: personal ? "your machines" : `team, ${role || "revoked"}`,
    })),
    [...machines].map(([name, seats]) => ({
      name,
      circles: seats.map(({ circle }) => circle),
      ...standing(seats.find((seat) => seat.last_error) ?? seats[0]),
    })),
  ].map((items) =>
    items.length > DRAWN ? [...items.slice(0, DRAWN - 1), { name: `${items.length - DRAWN + 1} more` }] : items,
  );
  if (!members.length)
    columns[2].push({ name: "No other machine yet", note: "pair one: hippo peer card", tone: "absent" });
  const height = Math.max(...columns.map((items) => items.length)) * STEP;
  columns.forEach((items, column) =>
    items.forEach((item, row) => {
      item.x = (column * (WIDTH - BOX - 4)) / 2 + 2;
      item.y = (height - items.length * STEP) / 2 + row * STEP + STEP / 2;
    }),
  );
  const edges = [...columns[0], ...columns[2]].flatMap((item) =>
    columns[1].filter(({ name }) => item.circles?.includes(name)).map((circle) => edge(item, circle)),
  );
  const boxes = columns.flatMap((items, column) => items.map((item) => box(item, column === 1)));
  const about = {
    viewBox: `0 0 ${WIDTH} ${height}`,
    role: "img",
    "aria-label": "Projects, their circles, and other machines",
  };
  return h("svg.map", about, edges, boxes);
}

function edge(item, circle) {
  const [from, to] = item.x < circle.x ? [item, circle] : [circle, item];
  const middle = (from.x + BOX + to.x) / 2;
  return h(`path.${item.tone}`, {
    d: `M${from.x + BOX} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`,
  });
}

const box = ({ name, note, tone = "", x, y }, isCircle) =>
  h(
    `g.${isCircle ? "circle" : tone}`,
    h("title", name),
    h("rect", { x, y: y - 23, width: BOX, height: 46, rx: isCircle ? 23 : 8 }),
    h("text.name", { x: x + BOX / 2, y: y - 2 }, name.length > 24 ? `${name.slice(0, 23)}…` : name),
    h("text.note", { x: x + BOX / 2, y: y + 14 }, note),
  );

function health(members) {
  if (!members.length)
    return empty("No peers", "Lessons reach this machine's other projects. To add a machine:", "hippo peer --help");
  const rows = members.map((member) => [
    member.name,
    member.circle,
    chip(standing(member).note, standing(member).tone),
    member.last_success ? time(member.last_success) : "",
    member.last_error,
  ]);
  return table(["Peer", "Circle", "State", "Last success", "Last error"], rows);
}

async function departures(node) {
  const { departures: sent } = await call("ListDepartures");
  const all = [...Map.groupBy(sent, ({ id, content, retracted }) => `${id} ${retracted} ${content}`).values()].map(
    (copies) => ({
      ...copies[0],
      circle: copies.map(({ circle }) => circle).join(", "),
      // A project has another id in each circle, so a sum would count it twice.
      helped: Math.max(...copies.map(({ helped }) => helped.length)),
      harmed: Math.max(...copies.map(({ harmed }) => harmed.length)),
    }),
  );

  async function retract(id) {
    const body = "Every circle that got it erases it at its next sync. The memory stays here.";
    if (await ask({ title: "Retract this lesson?", body, action: "Retract", danger: true })) {
      await call("Unshare", { id });
      await departures(node);
    }
  }

  const entry = ({ id, content, circle, at, retracted, helped, harmed }) =>
    h(
      "li",
      h("p", content === null ? h("em", "Forgotten") : visible(content)),
      h(
        "div.meta",
        chip(`to ${circle}`),
        helped > 0 && chip(`helped in ${count(helped, "project")}`, "good"),
        harmed > 0 && chip(`misled in ${count(harmed, "project")}`, "bad"),
        retracted ? chip("retracted", "warn") : h("button.quiet", { onclick: () => retract(id) }, "Retract"),
        h("span.when", date(at)),
      ),
    );
  const rest =
    all.length > LISTED && h("p.note", `The last ${LISTED} of ${number(all.length)}. \`hippo shared\` lists them all.`);
  const none = empty("Nothing has ever left", "To see what would, and why:", "hippo share --auto --dry-run");
  fill(node, all.length ? [h("ul.entries", all.slice(-LISTED).reverse().map(entry)), rest] : none);
}

function patterns(found) {
  if (!found.length)
    return empty("No lesson is confirmed yet", "That takes a second project that learns it, or finds that it helped.");
  const entry = ({ id, content, author, confirmations }) =>
    h(
      "li",
      h("p", visible(content)),
      h("div.meta", chip(count(confirmations, "project"), "good"), author, h("span.when", link(id))),
    );
  return h("ul.entries", found.map(entry));
}
