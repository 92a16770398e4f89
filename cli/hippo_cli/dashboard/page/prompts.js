// Telling and asking the person.

import { fill, h } from "./dom.js";

const SHOWN_MS = 8000;

function teller(selector) {
  let timer;
  return (...message) => {
    const node = fill(document.querySelector(selector), message);
    clearTimeout(timer);
    timer = setTimeout(() => fill(node), SHOWN_MS);
  };
}

// Each has a line of its own, so that word of a success cannot hide a warning that came with it.
export const toast = teller("#toast");
export const warn = teller("#warning");

/**
 * Once the person agrees, calls `act`, which reads the controls in `fields` if there are any. Resolves to its result,
 * or to null if they cancel. If it fails, the dialog stays open, so that what they typed is not lost.
 */
export function ask({ title, body, action, fields, danger, act }) {
  const dialog = document.querySelector("dialog");
  dialog.onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    confirm.click();
  };
  const failure = h("p.failure", { role: "alert" });
  const confirm = h(`button.${danger ? "danger" : "primary"}`, action);
  const cancel = h("button", { onclick: () => dialog.close() }, "Cancel");
  fill(dialog, h("h2", title), h("div.body", body), fields, failure, h("div.actions.end", cancel, confirm));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.oncancel = () => !confirm.disabled; // once the call is under way, it is too late
    dialog.onclose = () => dialog.open || resolve(null); // the event of the last dialog may come late
    confirm.onclick = async () => {
      confirm.disabled = cancel.disabled = true;
      try {
        resolve(await act());
        dialog.close();
      } catch (error) {
        fill(failure, error.message);
        confirm.disabled = cancel.disabled = false;
      }
    };
  });
}
