// The decisions from before this visit that can still be undone. The node keeps them, so they outlast a reload.

import { call, inTurn } from "./calls.js";
import { chip, fill, h, pager, quoted, section, visible } from "./dom.js";
import { toast } from "./prompts.js";

const PAGE_SIZE = 20;
const showAnew = () => dispatchEvent(new Event("hashchange"));

/** Resolves to a section that lists them, or to null if there are none. */
export async function earlierDecisions() {
  const { decisions } = await call("ListUndoable");
  const body = h("div");

  /** An undone entry keeps its place, so that a slow double click cannot reach another decision. */
  function entry({ undo, outcome, content }) {
    const button = h("button.small", { onclick: () => inTurn(act) }, "Undo");

    async function act() {
      if (button.disabled) return;
      await call("Undo", undo);
      const show = h("button.small", { onclick: showAnew }, "Refresh the queue");
      fill(button, "Undone").after(show);
      if (document.activeElement === button) show.focus();
      button.disabled = true;
      toast(`Undone (${outcome}): `, quoted(content));
      dispatchEvent(new Event("changed"));
    }

    return h("li", h("p", visible(content)), h("div.meta", chip(outcome), button));
  }

  const entries = decisions.map(entry);

  function turn(page) {
    const shown = entries.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
    const pages = decisions.length > PAGE_SIZE && pager({ page, page_size: PAGE_SIZE, total: decisions.length }, turn);
    fill(body, h("ul.entries", shown), pages);
  }

  turn(0);
  return decisions.length ? section("Decided earlier", body) : null;
}
