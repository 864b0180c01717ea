// A list that says how many it has, and shows a part at a time.

import { page } from "./api.js";
import { count, fill, h, refresh } from "./dom.js";

export const pager = (offset, size, total, go) => total > 0 && h("div.row.spread.pager", {},
  h("span.soft", {}, total > size ? `${count(offset + 1)}–${count(Math.min(offset + size, total))} of ${count(total)}` : `${count(total)} in all`),
  total > size && h("span", {},
    h("button.quiet", { "aria-disabled": offset < 1 && "true", onclick: () => offset && go(Math.max(offset - size, 0)) }, "← Previous"),
    h("button.quiet", { "aria-disabled": offset + size >= total && "true", onclick: () => offset + size < total && go(offset + size) }, "Next →")));

// Its place is kept with the page's history entry, so that Back returns to it.
function paging(name, size, fetchPart, render) {
  const element = h("div", { "data-list": name });
  let offset = history.state?.[name] ?? 0;

  async function load(to = offset) {
    const { items, total } = await fetchPart(to);
    if (to > 0 && to >= total) return load(0);
    if (to !== offset) history.replaceState({ ...history.state, [name]: to }, "");
    offset = to;
    const go = (next) => load(next).catch(() => refresh());
    fill(element, [items, total, offset], () => [render(items), pager(offset, size, total, go)]);
  }

  return { element, load: () => load() };
}

export const paged = (name, path, parameters, size, render) =>
  paging(name, size, (offset) => page(path, { ...parameters, offset, limit: size }), render);

// The same for items that are at hand.
export function pagedItems(name, size, render) {
  let all = [];
  const { element, load } = paging(name, size, (offset) => ({ items: all.slice(offset, offset + size), total: all.length }), render);
  return { element, show: (items) => ((all = items), load()) };
}
