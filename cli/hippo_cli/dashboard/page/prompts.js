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
 * Once the person agrees, calls `act`, with the edited `text` if there is one. Resolves to its result, or to
 * null if they cancel. If it fails, the dialog stays open, so that what they typed is not lost.
 */
export function ask({ title, body, action, text, danger, act }) {
  const dialog = document.querySelector("dialog");
  const onkeydown = ({ key, ctrlKey, metaKey }) => void (key === "Enter" && (ctrlKey || metaKey) && confirm.click());
  const editor = text !== undefined && h("textarea", { rows: 7, "aria-label": title, onkeydown }, text);
  const failure = h("p.failure", { role: "alert" });
  const confirm = h(`button.${danger ? "danger" : "primary"}`, action);
  const cancel = h("button", { onclick: () => dialog.close() }, "Cancel");
  fill(dialog, h("h2", title), h("p", body), editor, failure, h("div.actions.end", cancel, confirm));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(null);
    confirm.onclick = async () => {
      confirm.disabled = cancel.disabled = true;
      try {
        resolve(await act(editor.value));
        dialog.close();
      } catch (error) {
        fill(failure, error.message);
        confirm.disabled = cancel.disabled = false;
      }
    };
  });
}
