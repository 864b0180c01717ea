import { api, Refusal } from "../api.js";
import { fill, h, plural, refresh } from "../dom.js";
import { pager } from "../paging.js";
import { columns, empty, folders } from "../parts.js";

const [FOLDERS, DOCUMENTS] = [9, 30];
const address = (parameters) => `#/search?${new URLSearchParams(parameters)}`;

export default function search(_, query) {
  const [q, cluster, offset] = [query.get("q") ?? "", query.get("cluster"), +query.get("offset") || 0];
  const box = h("input", { type: "search", "aria-label": "Query", placeholder: "Search the window", value: q, autofocus: "" });
  const results = h("div.stack", { "aria-live": "polite" });
  const go = (to) => { location.hash = address({ ...Object.fromEntries(query), offset: to }); };

  function submit(event) {
    event.preventDefault();
    if (location.hash === address({ q: box.value })) refresh();
    else location.hash = address({ q: box.value });
  }

  const render = (result) => [
    h("p.soft", {}, `${plural(result.total, "document")} for ${q}`, " · read as ", h("code", {}, result.reading),
      result.left_out.length > 0 && `, without “${result.left_out.join("”, “")}”: common words count only in quotes`,
      cluster && [" · one folder shown · ", h("a", { href: address({ q }) }, "all folders")]),
    result.suggestion && h("p", {}, "Did you mean ", h("a", { href: address({ q: result.suggestion }) }, result.suggestion), "?"),
    result.folders.length ? columns(folders(result, !cluster && ((id) => address({ q, cluster: id })))) : empty("No document in the window matches."),
    cluster ? pager(offset, DOCUMENTS, result.folders[0]?.count, go)
      : result.folder_count > FOLDERS && h("div", {}, h("span.soft", {}, "Folders"), pager(offset, FOLDERS, result.folder_count, go)),
  ];

  async function load() {
    if (!q.trim()) return "Search";
    try {
      fill(results, await api("api/search", { q, offset, ...cluster ? { cluster, per_folder: DOCUMENTS } : { folders: FOLDERS } }), render);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      fill(results, error.message, (message) => h("p.error", { role: "alert" }, message));
    }
    return `${q} · Search`;
  }

  return {
    title: "Search",
    load,
    nodes: [
      h("h1", {}, "Search"),
      h("form.row", { role: "search", onsubmit: submit }, box, h("button.primary", {}, "Search")),
      h("p.soft", {}, 'Words, numbers, "a phrase", AND, OR, NOT or -word, and parentheses. To search by example, ', h("a", { href: "#/try" }, "paste a text"), "."),
      results,
    ],
  };
}
