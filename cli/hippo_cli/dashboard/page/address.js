// What is shown stands in the address, as `#view/id?name=value`, so that Reload and Back keep it.

export function readAddress() {
  const [, view, id = "", query = ""] = /^#?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s.exec(location.hash);
  return { view, id: decoded(id), options: Object.fromEntries(new URLSearchParams(query)) };
}

export function address(view, id, options = {}) {
  const query = String(new URLSearchParams(Object.entries(options).filter(([, value]) => value)));
  return `#${view}${id ? `/${encodeURIComponent(id)}` : ""}${query && `?${query}`}`;
}

/** Notes a change that the view has shown by itself. With `isStep`, Back returns to what came before. */
export function setAddress(hash, isStep = false) {
  if (hash !== location.hash) history[isStep ? "pushState" : "replaceState"](null, "", hash);
  dispatchEvent(new Event("addressed"));
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
