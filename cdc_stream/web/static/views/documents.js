import { fill, h } from "../dom.js";
import { paged } from "../paging.js";
import { documentList, download } from "../parts.js";

export default function documents() {
  const csv = h("span");
  const all = paged("documents", "api/documents", {}, 25, (own) => documentList(own, "No documents yet."));

  async function load() {
    fill(csv, location.search, () => download("CSV", "api/documents.csv"));
    await all.load();
  }

  return {
    title: "Documents",
    live: true,
    load,
    nodes: [h("div.row.spread", {}, h("h1", {}, "Documents"), csv), h("section.card", {}, all.element)],
  };
}
