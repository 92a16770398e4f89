// The picture of the mesh: this machine's projects, their circles, and the other members of those.

import { project } from "./calls.js";
import { h, number } from "./dom.js";

const HEADINGS = ["Projects here", "Circles", "Other machines"];
const DRAWN = 12; // in each column
const [WIDTH, TOP, BOX, BOX_HEIGHT, STEP] = [960, 28, 220, 46, 58];
const NAME_CHARACTERS = 24;

export function standing(member) {
  if (member.revoked) return { tone: "absent", note: "revoked" };
  if (member.last_error) return { tone: "bad", note: "failing" };
  if (!member.last_success && member.last_bundle) return { tone: "", note: "through a folder" };
  if (!member.last_success) return { tone: "", note: member.address ? "never synced" : "through others" };
  if (member.backlog) return { tone: "warn", note: `${number(member.backlog)} behind` };
  return { tone: "good", note: "in sync" };
}

/** Members choose their own names, so where two have one, the start of the key goes before it. */
export function nameOf({ key, name }, members) {
  const isShared = key && members.some((other) => other.name === name && other.key !== key);
  return isShared ? `${key.slice(0, 8)} ${name}` : name;
}

export function picture({ projects, circles, members }) {
  const seats = [...Map.groupBy(members, ({ key, address }) => key || address).values()];
  const machines = seats.map((own) => machineBox(nameOf(own[0], members), own));
  const noMachine = { name: "None yet", note: "pair one: hippo peer card", tone: "absent" };
  const ownFirst = projects.toSorted((a, b) => (b.key === project.key) - (a.key === project.key));
  const columns = [ownFirst.map(projectBox), circles.map(circleBox), machines.length ? machines : [noMachine]].map(cut);
  const rows = Math.max(...columns.map((boxes) => boxes.length));
  const left = (column) => 2 + (column * (WIDTH - BOX - 4)) / 2;
  const [ours, rings, theirs] = columns.map((boxes, column) =>
    boxes.map((box, row) => ({ ...box, x: left(column), y: TOP + ((rows - boxes.length + 1) / 2 + row) * STEP })),
  );
  const ringsOf = (box) => rings.filter(({ name }) => box.circles?.includes(name));
  return h(
    "svg.map",
    { viewBox: `0 0 ${WIDTH} ${TOP + rows * STEP}`, role: "img", "aria-label": HEADINGS.join(", ") },
    HEADINGS.map((text, column) => h("text.heading", { x: left(column) + BOX / 2, y: 12 }, text)),
    ours.map((box) => ringsOf(box).map((ring) => edge(box, ring, box.tone))),
    theirs.map((box) => ringsOf(box).map((ring) => edge(ring, box, box.tone))),
    [...ours, ...rings, ...theirs].map(drawn),
  );
}

const projectBox = ({ key, name, circles }) =>
  key === project.key
    ? { name, circles, note: "shown here", tone: "accent" }
    : { name, circles, onclick: () => location.assign(`?project=${key}#mesh`) };

const circleBox = ({ name, personal, role }) => ({
  name,
  note: personal ? "your own machines" : `team, ${role || "revoked"}`,
  tone: "circle",
});

/** A machine has a seat in each of its circles. Of those that it still has, the one in trouble speaks for it. */
function machineBox(name, seats) {
  const held = seats.filter((seat) => !seat.revoked);
  const speaker = held.find((seat) => seat.last_error) ?? held[0] ?? seats[0];
  return { name, circles: held.map(({ circle }) => circle), ...standing(speaker) };
}

function cut(boxes) {
  if (boxes.length <= DRAWN) return boxes;
  const rest = boxes.slice(DRAWN - 1);
  return [...boxes.slice(0, DRAWN - 1), { name: `${rest.length} more`, circles: rest.flatMap((box) => box.circles) }];
}

function edge(from, to, tone = "") {
  const middle = (from.x + BOX + to.x) / 2;
  return h(`path.${tone}`, { d: `M${from.x + BOX} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}` });
}

function drawn({ name, note, tone = "", x, y, onclick }) {
  const short = name.length > NAME_CHARACTERS ? `${name.slice(0, NAME_CHARACTERS - 1)}…` : name;
  return h(
    `g.${onclick ? "link" : tone}`,
    { onclick },
    h("title", name),
    h("rect", { x, y: y - BOX_HEIGHT / 2, width: BOX, height: BOX_HEIGHT, rx: tone === "circle" ? BOX_HEIGHT / 2 : 8 }),
    h("text.name", { x: x + BOX / 2, y: note ? y - 2 : y + 4 }, short),
    h("text.note", { x: x + BOX / 2, y: y + 14 }, note),
  );
}
