import { item } from "../api.js";
import { bucketNote, canvas, drawTimeline } from "../charts.js";
import { separate } from "../colours.js";
import { fill, h, href, plural } from "../dom.js";
import { card, columns, dot, eventList, storyList, trend } from "../parts.js";
import { clusterTable, marks } from "./clusters.js";

export default function theme(id) {
  const [heading, rest, note] = [h("div"), h("div.stack"), h("span.soft")];
  const chart = canvas("The theme's documents by cluster over time");

  async function load() {
    const data = await item("themes", id);
    separate(data.timeline.series.map((series) => series.id));
    fill(heading, data, () => [
      h("h1", {}, dot(data.id), data.label, marks(data)),
      h("p.soft", {}, plural(data.size, "document"), " in the window · ", trend(data.trend), " · ", h("code", {}, data.id)),
      data.succeeds && h("p.error", {}, `${data.succeeds} was retired. This theme is its successor.`),
    ]);
    note.textContent = bucketNote(data.timeline);
    drawTimeline(chart, data.timeline, (cluster) => cluster && (location.hash = href("cluster", cluster)));
    fill(rest, data, () => [
      card("Clusters", clusterTable(data.clusters)),
      columns(
        card("Largest stories", storyList(data.stories, "No two of its documents share a story.")),
        card("Births and merges", eventList(data.history.slice(0, 12), "No recent changes."))),
    ]);
  }

  return { title: "Theme", live: true, load, nodes: [heading, card("Timeline", chart, note), rest] };
}
