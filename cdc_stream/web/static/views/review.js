import { api } from "../api.js";
import { correct, mover } from "../corrections.js";
import { h, percent } from "../dom.js";
import { paged } from "../paging.js";
import { documentList } from "../parts.js";

export default function review() {
  let clusters = [];
  const more = (doc) => h("div.row.review", {},
    h("span.soft", {}, `${percent(doc.confidence)} sure`),
    h("button", { onclick: () => correct(doc.cluster, { take: [doc.id] }, "Confirmed.") }, "It is right"),
    mover(doc, clusters));
  const queue = paged("queue", "api/documents", { order: "doubtful" }, 10, (all) => documentList(all, "No documents yet.", { more }));

  async function load() {
    clusters = await api("api/clusters");
    await queue.load();
  }

  return {
    title: "Review",
    load,
    nodes: [
      h("div", {}, h("h1", {}, "Review"), h("p.soft", {}, "The least confident documents first. Those like a moved one follow it.")),
      h("section.card", {}, queue.element),
    ],
  };
}
