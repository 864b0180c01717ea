import { api, item } from "../api.js";
import { bucketNote, canvas, drawTimeline } from "../charts.js";
import { chooser, correct, renamer } from "../corrections.js";
import { fill, h, href, plural } from "../dom.js";
import { paged, pagedItems } from "../paging.js";
import { card, documentList, dot, download, eventList, marks, storyList, trend, wordBars } from "../parts.js";

export default function cluster(id) {
  const [heading, keywords, central, csv, actions, merging] = ["div", "div", "div", "span", "div.row", "div"].map((tag) => h(tag));
  const chart = canvas("The cluster's documents over time", "low");
  const note = h("span.soft");
  const rename = renamer(id);
  const documents = paged("documents", "api/documents", { cluster: id }, 10, (all) => documentList(all, "None is in the window.", { tagged: false }));
  const stories = paged("stories", "api/stories", { cluster: id, order: "size" }, 5, (all) => storyList(all, "No two of its documents share a story."));
  const history = pagedItems("history", 8, (all) => eventList(all, "No recent changes."));
  const button = (name, edit, said) => h("button", { onclick: () => correct(id, edit, said) }, name);
  let others = { model: null };

  async function load({ model }) {
    const [data] = await Promise.all([item("clusters", id), documents.load(), stories.load()]);
    if (others.model === null) rename.name.value = data.name ?? "";
    if (others.model !== model) others = { model, all: (await api("api/clusters")).filter((other) => other.id !== data.id) };
    rename.element.hidden = data.topic;
    fill(heading, data, () => [
      h("h1", {}, dot(data.id), data.label, marks(data)),
      h("p.soft", {}, plural(data.size, "document"), " in the window · ", trend(data.trend),
        " · context word ", h("a", { href: href("word", data.context_word) }, data.context_word),
        " · in the theme ", h("a", { href: href("theme", data.theme) }, data.theme_label), " · ", h("code", {}, data.id)),
      data.succeeds && h("p.error", {}, `${data.succeeds} was retired. This cluster is its successor.`),
    ]);
    fill(actions, [data.pinned, data.ignored], () => [
      !data.topic && button(data.pinned ? "Unpin" : "Pin", { pinned: !data.pinned }, data.pinned ? "Unpinned." : "Pinned."),
      !data.topic && button("Split", { split: true }, "Split in two. This is the larger part."),
      button(data.ignored ? "Heed" : "Ignore", { ignored: !data.ignored }, data.ignored ? "No longer ignored." : "Ignored."),
    ]);
    fill(merging, model, () => chooser("Take in", "Merge", others.all, (merge) => correct(id, { merge }, "Merged.")));
    fill(csv, location.search, () => download("CSV", "api/documents.csv", { cluster: id }));
    note.textContent = bucketNote(data.timeline);
    drawTimeline(chart, data.timeline);
    fill(keywords, data.keywords.slice(0, 15), wordBars);
    fill(central, data.key_documents.slice(0, 5), (all) => documentList(all, "None is in the window.", { tagged: false }));
    history.show(data.history);
    return data.label;
  }

  return {
    title: "Cluster",
    live: true,
    load,
    nodes: [heading, h("div.columns.wide-first", {},
      h("div.stack", {}, card("Timeline", chart, note),
        card("Key documents", central, h("span.soft", {}, "nearest the attractor")),
        card("All documents", documents.element, csv), card("Largest stories", stories.element)),
      h("div.stack", {},
        card("Correct it", [rename.element, actions, merging,
          h("p.soft", {}, "A pinned cluster is never merged or retired. An ignored one counts in no trend. An empty name restores the keywords.")]),
        card("Keywords", keywords), card("Births and merges", history.element)))],
  };
}
