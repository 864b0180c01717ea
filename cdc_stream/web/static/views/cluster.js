import { api, item } from "../api.js";
import { bucketNote, canvas, drawTimeline } from "../charts.js";
import { fill, h, href, plural } from "../dom.js";
import { card, documentList, dot, eventList, storyList, trend, wordBars } from "../parts.js";
import { marks } from "./clusters.js";

export default function cluster(id) {
  const [heading, keywords, documents, stories, history] = Array.from({ length: 5 }, () => h("div"));
  const chart = canvas("The cluster's documents over time", "low");
  const note = h("span.soft");
  const name = h("input", { "aria-label": "Name", placeholder: "A name of your own", maxlength: 200 });
  const pin = h("button", { type: "button", onclick: () => change({ pinned: !shown.pinned }) }, "Pin");
  const problem = h("p.error", { role: "alert" });
  const rename = (event) => {
    event.preventDefault();
    change({ name: name.value });
  };
  const editor = card("Rename or pin", [
    h("form.row", { onsubmit: rename }, name, h("button.primary", {}, "Rename"), pin),
    h("p.soft", {}, "A pinned cluster is never merged or retired. An empty name restores the keywords."),
    problem,
  ]);
  let shown = null;

  async function change(edit) {
    try {
      show(await api(`api/clusters/${encodeURIComponent(id)}`, "PATCH", edit));
      problem.textContent = "";
    } catch (error) {
      problem.textContent = error.message;
    }
  }

  function show(data) {
    if (!shown) name.value = data.name ?? "";
    shown = data;
    pin.textContent = data.pinned ? "Unpin" : "Pin";
    if (data.topic) editor.remove();
    fill(heading, data, () => [
      h("h1", {}, dot(data.id), data.label, marks(data)),
      h("p.soft", {}, plural(data.size, "document"), " in the window · ", trend(data.trend),
        " · context word ", h("a", { href: href("word", data.context_word) }, data.context_word),
        " · in the theme ", h("a", { href: href("theme", data.theme) }, data.theme_label), " · ", h("code", {}, data.id)),
      data.succeeds && h("p.error", {}, `${data.succeeds} was retired. This cluster is its successor.`),
    ]);
    note.textContent = bucketNote(data.timeline);
    drawTimeline(chart, data.timeline);
    fill(keywords, data.keywords.slice(0, 15), wordBars);
    fill(documents, data.key_documents, (all) => documentList(all, "None is in the window.", { tagged: false }));
    fill(stories, data.stories, (all) => storyList(all, "No two of its documents share a story."));
    fill(history, data.history.slice(0, 12), (all) => eventList(all, "No recent changes."));
  }

  return {
    title: "Cluster",
    live: true,
    load: async () => show(await item("clusters", id)),
    nodes: [heading, h("div.columns.wide-first", {},
      h("div.stack", {}, card("Timeline", chart, note),
        card("Key documents", documents, h("span.soft", {}, "nearest the attractor")), card("Largest stories", stories)),
      h("div.stack", {}, card("Keywords", keywords), editor, card("Births and merges", history)))],
  };
}
