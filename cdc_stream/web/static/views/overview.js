import { api } from "../api.js";
import { bucketNote, canvas, drawTimeline } from "../charts.js";
import { separate } from "../colours.js";
import { count, fill, h, href } from "../dom.js";
import { card, clusterTag, columns, documentList, empty, eventList, figures, storyList, switcher } from "../parts.js";

export default function overview(_, query) {
  const span = query.get("span") === "history" ? "history" : "window";
  const [top, legend, stories, ticker, events] = ["div", "div.row", "div", "div.ticker", "div"].map((tag) => h(tag));
  const chart = canvas("Documents by theme over time");
  const note = h("span.soft");
  const spans = switcher([["Window", "#/", span === "window"], ["History", "#/?span=history", span === "history"]]);

  async function load(stats) {
    const [timeline, hottest, latest, happened] = await Promise.all([
      api(`api/timeline?span=${span}&level=theme`), api("api/stories?limit=7"), api("api/documents?limit=5"), api("api/events?limit=10"),
    ]);
    separate(timeline.series.map((series) => series.id));
    fill(top, stats, () => figures([
      ["Documents", count(stats.seen)],
      ["Per second", stats.rate < 10 ? stats.rate.toFixed(1) : count(stats.rate)],
      ["Lag", stats.lag == null ? "–" : count(stats.lag)],
      ["Clusters", count(stats.clusters)],
      ["Stories", count(stats.stories)],
      ["Dead letters", count(stats.dead_letters)],
    ]));
    chart.hidden = !timeline.series.length;
    note.textContent = chart.hidden ? "" : bucketNote(timeline);
    if (!chart.hidden) drawTimeline(chart, timeline, (id) => id && (location.hash = href("theme", id)));
    fill(legend, timeline.series.map(({ id, label }) => [id, label]), (names) =>
      names.length ? names.map(([id, label]) => clusterTag(id, label)) : empty("Nothing to chart yet."));
    fill(stories, hottest, () => storyList(hottest, "No two documents share a story yet."));
    fill(ticker, latest, () => documentList(latest, "No documents yet."));
    fill(events, happened, () => eventList(happened, "Nothing has happened yet."));
  }

  return {
    title: "Overview",
    live: true,
    load,
    nodes: [
      top,
      card("What the feed is about", [chart, legend], h("span.row", {}, note, spans)),
      columns(
        card("Trending stories", stories, h("a.soft", { href: "#/stories" }, "All stories →")),
        card("Just tagged", ticker),
        card("What is new", events)),
    ],
  };
}
