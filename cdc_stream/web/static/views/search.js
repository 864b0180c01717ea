import { api, Refusal } from "../api.js";
import { fill, h, plural } from "../dom.js";
import { columns, empty, folders } from "../parts.js";

const address = (parameters) => `#/search?${new URLSearchParams(parameters)}`;

export default function search(_, query) {
  const q = query.get("q") ?? "";
  const cluster = query.get("cluster");
  const box = h("input", { type: "search", "aria-label": "Query", placeholder: "Search the window", value: q, autofocus: "" });
  const results = h("div.stack", { "aria-live": "polite" });

  function submit(event) {
    event.preventDefault();
    if (location.hash === address({ q: box.value })) load();
    else location.hash = address({ q: box.value });
  }

  const render = (result) => !result.folders.length ? empty(`No document in the window matches ${q}.`) : [
    h("p.soft", {}, `${plural(result.total, "document")} for ${q}`,
      cluster && [" · one folder shown · ", h("a", { href: address({ q }) }, "all folders")]),
    columns(folders(result, !cluster && ((id) => address({ q, cluster: id })))),
  ];

  async function load() {
    if (!q.trim()) return;
    try {
      const parameters = new URLSearchParams(cluster ? { q, cluster, per_folder: 30 } : { q, folders: 9 });
      fill(results, await api(`api/search?${parameters}`), render);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fill(results, error.message, (message) => h("p.error", { role: "alert" }, message));
    }
  }

  return {
    title: "Search",
    load,
    nodes: [
      h("h1", {}, "Search"),
      h("form.row", { role: "search", onsubmit: submit }, box, h("button.primary", {}, "Search")),
      h("p.soft", {}, 'Words, "a phrase", AND, OR, NOT and parentheses. To search by example, ', h("a", { href: "#/try" }, "paste a text"), "."),
      results,
    ],
  };
}
