import { api } from "../api.js";
import { eraser, mover } from "../corrections.js";
import { fill, h, href, moment } from "../dom.js";
import { badge, card, clusterTag, documentList, empty, origin, verdict } from "../parts.js";

const SHOWN_APART = ["title", "link", "source"];

function titleOf(doc) {
  const opening = String(doc.facets.title ?? doc.text?.trim().split("\n")[0] ?? "") || doc.id;
  return opening.length > 100 ? `${opening.slice(0, 90).replace(/\s\S*$/, "")}…` : opening;
}

const copyNote = (name, original) => original != null
  && h("p", {}, badge(name, "warm"), " of ", h("a", { href: href("document", original) }, original));

const render = (clusters) => (doc) => [
  h("div", {}, h("h1", { dir: "auto" }, titleOf(doc)),
    h("p.row.soft", {}, h("span", {}, moment(doc.time)), origin(doc.facets), clusterTag(doc.cluster, doc.label),
      doc.story && h("span", {}, "story ", h("a", { href: href("story", doc.story) }, doc.story_label)),
      Object.entries(doc.facets).filter(([name]) => !SHOWN_APART.includes(name)).map(([name, value]) => h("span", {}, `${name}: ${value}`)),
      h("code", {}, doc.id)),
    copyNote("Duplicate", doc.duplicate_of), copyNote("Near duplicate", doc.near_duplicate_of)),
  h("div.columns.wide-first", {},
    h("div.stack", {},
      card("Text", doc.text == null ? empty("The text is not stored.") : h("p.text", { tabindex: 0, dir: "auto" }, doc.text)),
      card("Neighbours", documentList(doc.neighbours, "No other document is near it."), h("span.soft", {}, "nearest first"))),
    h("div.stack", {},
      card("Why it goes where it does", verdict(doc.now)),
      card("Correct it", [
        doc.is_latest ? mover(doc, clusters) : h("p.soft", {}, "A ", h("a", { href: href("document", doc.id) }, "later document"), " has the same id."),
        h("div", {}, eraser(doc)),
      ]))),
];

export default function documentView(id, query) {
  const page = h("div.stack");

  async function load() {
    const [doc, clusters] = await Promise.all([api("api/document", { id, number: query.get("number") }), api("api/clusters")]);
    fill(page, doc, render(clusters));
    return titleOf(doc);
  }

  return { title: "Document", whole: true, nodes: [page], load };
}
