// The bar that sets the selection.

import { api } from "./api.js";
import { fill, h } from "./dom.js";
import { select, selected, selection } from "./selection.js";

const RANGES = { "Last hour": 1, "Last 24 hours": 24, "Last 7 days": 168, "Last 30 days": 720 };
let facets = {};
let counted = 0;

const local = (iso) => {
  const moment = new Date(iso ?? NaN);
  return Number.isNaN(+moment) ? "" : new Date(moment - moment.getTimezoneOffset() * 6e4).toISOString().slice(0, 16);
};
const universal = (moment) => moment && new Date(moment).toISOString().replace(/\.\d+/, "");

// A feed that is replayed has its own present: that of its newest document.
const ranges = (bar) => h("select", {
  "aria-label": "Time range",
  onchange: ({ target }) => select({ since: +target.value && universal((bar.latest - target.value * 3600) * 1000), until: "" }),
}, selected("since").length + selected("until").length > 0 && h("option", {}, "Chosen range"),
h("option", { value: 0 }, "All time"),
Object.entries(RANGES).map(([name, hours]) => h("option", { value: hours }, name)));

const bound = (key, name) => h("label.soft", {}, name, " ", h("input", {
  type: "datetime-local", "aria-label": name, value: local(selected(key)[0]),
  onchange: ({ target }) => select({ [key]: universal(target.value) }),
}));

function facet([name, values]) {
  const isOwn = (pair) => pair.startsWith(`${name}=`);
  const chosen = selected("where").find(isOwn);
  const pairs = new Set([chosen, ...values.map((value) => `${name}=${value}`)].filter(Boolean));
  const onchange = ({ target }) => select({ where: [...selected("where").filter((pair) => !isOwn(pair)), target.value] });
  return h("select", { "aria-label": name, onchange }, h("option", { value: "" }, `Any ${name}`),
    [...pairs].map((pair) => h("option", { value: pair, selected: pair === chosen && "" }, pair.slice(name.length + 1))));
}

export async function showFilters(bar, { seen, latest }) {
  if (Math.abs(seen - counted) > counted / 10) [facets, counted] = [await api("api/facets"), seen];
  bar.latest = latest;
  if (document.activeElement.type === "datetime-local") return;
  fill(bar, [selection(), facets], () => [
    ranges(bar), bound("since", "From"), bound("until", "To"), Object.entries(facets).map(facet),
    selection().length > 0 && h("button.quiet", { onclick: () => select({ since: "", until: "", where: [] }) }, "Clear"),
  ]);
}
