// A memory's strength, from its last retrieval, through today, to where it would be archived.

import { h, percent } from "./dom.js";

const FADED = 0.05;
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [400, 140, 40, 390, 16, 118];
const STEPS = 48;

export function curve({ memory, effective_half_life_days: halfLife, days_until_archived: left }) {
  const fades = memory.state === "active" ? left !== null : memory.strength < 1;
  const today = fades ? memory.idle_days : 0;
  const span = Math.ceil(Math.max(today + (left ?? 0), 30) * 1.1);
  const level = (day) => (fades ? 0.5 ** (day / halfLife) : 1);
  const x = (day) => LEFT + (day / span) * (RIGHT - LEFT);
  const y = (strength) => BOTTOM - strength * (BOTTOM - TOP);
  const label = (text, x, y, anchor) => h("text", { x, y, "text-anchor": anchor }, text);

  function line(from, to) {
    const days = Array.from({ length: STEPS + 1 }, (_, step) => from + ((to - from) * step) / STEPS);
    return `M${days.map((day) => `${x(day).toFixed(1)} ${y(level(day)).toFixed(1)}`).join("L")}`;
  }

  const grid = [1, 0.5, FADED].map((at) => [
    h("line.grid", { x1: LEFT, x2: RIGHT, y1: y(at), y2: y(at) }),
    label(percent(at), LEFT - 8, y(at) + 3, "end"),
  ]);
  return h(
    "svg.curve",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Strength by days since the last retrieval" },
    grid,
    h("path.area", { d: `${line(0, span)}V${BOTTOM}H${LEFT}Z` }),
    h("path.past", { d: line(0, today) }),
    h("path.future", { d: line(today, span) }),
    h("circle", { cx: x(today), cy: y(level(today)), r: 4.5 }),
    h("text.now", { x: x(today) + 7, y: y(level(today)) - 6 }, "now"),
    label(memory.retrieval_count ? "last recalled" : "written", LEFT, HEIGHT - 6, "start"),
    label(`${span} days later`, RIGHT, HEIGHT - 6, "end"),
  );
}
