import { item } from "../api.js";
import { bucketNote, canvas, drawTimeline } from "../charts.js";
import { separate } from "../colours.js";
import { renamer } from "../corrections.js";
import { fill, h, href, plural } from "../dom.js";
import { paged, pagedItems } from "../paging.js";
import { card, clusterTag, columns, dot, download, eventList, marks, storyList, trend } from "../parts.js";
import { clusterTable } from "./clusters.js";

export default function theme(id) {
  const [heading, legend, csv, note] = [h("div"), h("div.row"), h("span"), h("span.soft")];
  const chart = canvas("The theme's documents by cluster over time");
  const rename = renamer(id);
  const renaming = card("Rename it", rename.element);
  const clusters = pagedItems("clusters", 25, clusterTable);
  const stories = paged("stories", "api/stories", { theme: id, order: "size" }, 6, (all) => storyList(all, "No two of its documents share a story."));
  const history = pagedItems("history", 8, (all) => eventList(all, "No recent changes."));

  async function load() {
    const [data] = await Promise.all([item("themes", id), stories.load()]);
    const names = data.timeline.series.map((series) => [series.id, series.label]);
    separate(names.map(([cluster]) => cluster));
    renaming.hidden = data.topic;
    fill(heading, data, () => [
      h("h1", {}, dot(data.id), data.label, marks(data)),
      h("p.soft", {}, plural(data.size, "document"), " in the window · ", trend(data.trend), " · ", h("code", {}, data.id)),
      data.succeeds && h("p.error", {}, `${data.succeeds} was retired. This theme is its successor.`),
    ]);
    note.textContent = bucketNote(data.timeline);
    drawTimeline(chart, data.timeline, (cluster) => cluster && (location.hash = href("cluster", cluster)));
    fill(legend, names, () => names.map((name) => clusterTag(...name)));
    fill(csv, location.search, () => download("Documents as CSV", "api/documents.csv", { theme: id }));
    await Promise.all([clusters.show(data.clusters), history.show(data.history)]);
    return data.label;
  }

  return {
    title: "Theme",
    live: true,
    load,
    nodes: [heading, card("Timeline", [chart, legend], note), card("Clusters", clusters.element, csv),
      columns(card("Largest stories", stories.element), card("Births and merges", history.element), renaming)],
  };
}
