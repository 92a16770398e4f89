// Telling and asking the person.

import { fill, h } from "./dom.js";

const TOAST_MS = 8000;
let toastTimer;

export function toast(...message) {
  const node = fill(document.querySelector("#toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(node), TOAST_MS);
}

/** Resolves to null if the person cancels; else to the edited `text`, or to true if there was none to edit. */
export function ask({ title, body, action, text, danger }) {
  const dialog = document.querySelector("dialog");
  const accept = () => dialog.close("yes");
  const onkeydown = ({ key, ctrlKey, metaKey }) => void (key === "Enter" && (ctrlKey || metaKey) && accept());
  const editor = text !== undefined && h("textarea", { rows: 7, "aria-label": title, onkeydown }, text);
  const confirm = h(`button.${danger ? "danger" : "primary"}`, { onclick: accept }, action);
  const cancel = h("button", { onclick: () => dialog.close() }, "Cancel");
  fill(dialog, h("h2", title), h("p", body), editor, h("div.actions.end", cancel, confirm));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? (editor ? editor.value : true) : null);
  });
}
