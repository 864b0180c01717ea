import { item } from "../api.js";
import { bucketNote, canvas, drawTimeline } from "../charts.js";
import { fill, h, moment, plural } from "../dom.js";
import { badge, card, documentList, list, wordBars } from "../parts.js";

export default function story(id) {
  const [heading, keywords, documents, history] = Array.from({ length: 4 }, () => h("div"));
  const chart = canvas("The story's documents over time", "low");
  const note = h("span.soft");

  async function load() {
    const data = await item("stories", id);
    fill(heading, data, () => [
      h("h1", {}, data.label, data.trending && [" ", badge("trending", "warm")]),
      h("p.soft", {}, `A story of ${plural(data.size, "document")} in the window · `, h("code", {}, data.id)),
      data.succeeds && h("p.error", {}, `${data.succeeds} was merged into this story.`),
    ]);
    note.textContent = bucketNote(data.timeline);
    drawTimeline(chart, data.timeline);
    fill(keywords, data.keywords, wordBars);
    fill(documents, data.documents, (all) => documentList(all, ""));
    fill(history, [data.first_time, data.merged], () => list([
      [badge("First seen"), " ", moment(data.first_time)],
      ...data.merged.slice(0, 10).map((other) => [badge("Took in"), " ", h("code", {}, other)]),
    ], (line) => line));
  }

  return {
    title: "Story",
    live: true,
    load,
    nodes: [heading, h("div.columns.wide-first", {},
      h("div.stack", {}, card("Timeline", chart, note), card("Latest documents", documents)),
      h("div.stack", {}, card("Keywords", keywords), card("Birth and merges", history)))],
  };
}
