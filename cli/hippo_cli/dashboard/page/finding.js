// Which memories the filters ask for. Looking strengthens nothing.

import { call } from "./calls.js";

const MOST = { listed: 1000, found: 200 };

/** Resolves to the `items`, best or newest first, and whether a higher limit would give `more`. */
export function find(filters, limit) {
  return (filters.query ? found : filters.shelf === "rules" ? rules : listed)(filters, limit);
}

async function listed({ shelf, layer, tag }, limit) {
  const { memories } = await call("List", { state: shelf, layer: layer || null, tags: tag ? [tag] : [], limit });
  return { items: memories.reverse(), more: memories.length === limit && limit < MOST.listed };
}

async function rules(filters, limit) {
  const { rules } = await call("ListRules");
  const items = rules.map((rule) => ({ ...rule, pinned: true, strength: 1, state: "active", tags: [] }));
  return { items: items.slice(0, limit), more: items.length > limit };
}

/** Recall can add the archive but cannot keep to it, nor to a tag. Then as much as it gives is sifted here. */
async function found({ query, shelf, layer, tag }, limit) {
  const isSifted = Boolean(tag) || !["active", "any"].includes(shelf);
  const { results } = await call("Recall", {
    query,
    layer: layer || null,
    archived: ["archived", "any"].includes(shelf),
    superseded: ["superseded", "any"].includes(shelf),
    limit: isSifted ? MOST.found : limit,
    budget: 1_000_000,
    reinforce: false,
  });
  const isOnShelf = (hit) => shelf === "any" || (shelf === "rules" ? hit.pinned : hit.state === shelf);
  const items = results.filter((hit) => isOnShelf(hit) && (!tag || hit.tags.includes(tag)));
  return { items, more: !isSifted && results.length === limit && limit < MOST.found };
}
