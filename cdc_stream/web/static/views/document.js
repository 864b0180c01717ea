import { item } from "../api.js";
import { fill, h, href, moment } from "../dom.js";
import { card, clusterTag, documentList, empty, verdict } from "../parts.js";

export default function documentView(id) {
  const page = h("div.stack");
  const render = (doc) => [
    h("div", {}, h("h1", {}, `Document ${doc.id}`),
      h("p.row.soft", {}, h("span", {}, moment(doc.time)), clusterTag(doc.cluster, doc.label),
        doc.story && h("span", {}, "story ", h("a", { href: href("story", doc.story) }, doc.story_label)))),
    h("div.columns.wide-first", {},
      h("div.stack", {},
        card("Text", doc.text == null ? empty("The text is not stored.") : h("p.text", { tabindex: 0, dir: "auto" }, doc.text)),
        card("Neighbours", documentList(doc.neighbours, "No other document is near it."), h("span.soft", {}, "by JS divergence"))),
      card("Why it goes where it does", verdict(doc.now))),
  ];
  return { title: "Document", nodes: [page], load: async () => fill(page, await item("documents", id), render) };
}
