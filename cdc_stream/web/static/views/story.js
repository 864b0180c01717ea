import { item } from "../api.js";
import { bucketNote, canvas, drawTimeline } from "../charts.js";
import { fill, h, moment, plural } from "../dom.js";
import { paged } from "../paging.js";
import { badge, card, documentList, download, list, wordBars } from "../parts.js";

export default function story(id) {
  const [heading, keywords, csv, history] = Array.from({ length: 4 }, () => h("div"));
  const chart = canvas("The story's documents over time", "low");
  const note = h("span.soft");
  const documents = paged("documents", "api/documents", { story: id, order: "time" }, 20, (all) => documentList(all, "None is in this range."));

  async function load() {
    const [data] = await Promise.all([item("stories", id), documents.load()]);
    fill(heading, data, () => [
      h("h1", {}, data.label, data.trending && [" ", badge("trending", "warm")]),
      h("p", { dir: "auto" }, data.headline),
      h("p.soft", {}, `A story of ${plural(data.size, "document")} in the window · `, h("code", {}, data.id)),
      data.succeeds && h("p.error", {}, `${data.succeeds} was merged into this story.`),
    ]);
    note.textContent = bucketNote(data.timeline);
    drawTimeline(chart, data.timeline);
    fill(keywords, data.keywords, wordBars);
    fill(csv, location.search, () => download("CSV", "api/documents.csv", { story: id }));
    fill(history, [data.first_time, data.merged], () => list([
      [badge("First seen"), " ", moment(data.first_time)],
      ...data.merged.slice(0, 10).map((other) => [badge("Took in"), " ", h("code", {}, other)]),
      ...data.merged.length > 10 ? ["…and more"] : [],
    ], (line) => line));
    return data.label;
  }

  return {
    title: "Story",
    live: true,
    load,
    nodes: [heading, h("div.columns.wide-first", {},
      h("div.stack", {}, card("Timeline", chart, note), card("Documents, earliest first", documents.element, csv)),
      h("div.stack", {}, card("Keywords", keywords), card("Birth and merges", history)))],
  };
}
