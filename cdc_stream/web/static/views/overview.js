import { address, api } from "../api.js";
import { bucketNote, canvas, drawTimeline } from "../charts.js";
import { separate } from "../colours.js";
import { count, fill, h, href, plural } from "../dom.js";
import { paged } from "../paging.js";
import { card, clusterTag, columns, documentList, dot, download, empty, eventList, figures, list, storyList, switcher, trend } from "../parts.js";

const SHOWN_CLUSTERS = 5;
const CROWD = 20; // past so many clusters, all the others together would dwarf those in the chart
const rise = (subject) => Math.max(subject.trend ?? 1, 1, ...(subject.clusters ?? []).map(rise));
const risingFirst = (subjects) => subjects.toSorted((a, b) => rise(b) - rise(a));

const line = (cluster) => h("div.row.spread.unbroken", {},
  h("a", { href: href("cluster", cluster.id), title: cluster.example }, cluster.label),
  h("span.soft", {}, cluster.trend !== 1 && cluster.trend != null && [trend(cluster.trend), " "], count(cluster.size)));

const themeCard = (theme) => h("section.card.theme", {},
  h("div.row.spread.unbroken", {},
    h("h2", {}, dot(theme.id), h("a", { href: href("theme", theme.id) }, theme.label)),
    h("span.soft", {}, theme.trend > 1 && [trend(theme.trend), " "], plural(theme.size, "document"))),
  list(risingFirst(theme.clusters).slice(0, SHOWN_CLUSTERS), line, "It has no clusters yet."),
  theme.clusters.length > SHOWN_CLUSTERS && h("a.soft", { href: href("theme", theme.id) }, `All ${theme.clusters.length} clusters →`));

const firstSteps = () => card("Send the first document", [
  h("p", {}, "There are no documents yet. If this is ", h("code", {}, "run --http"), " with a ", h("code", {}, "--state"), ", post one:"),
  h("pre", { tabindex: 0 }, `curl ${address("api/documents")} -H 'Content-Type: application/json' \\\n  -d '{"text": "My card has not arrived"}'`),
  h("p.soft", {}, "With a token, add ", h("code", {}, "-H 'Authorization: Bearer TOKEN'"), ". Or name a file, a feed or a topic: ",
    h("code", {}, "cdc-stream run tickets.csv --http 127.0.0.1:8080"), "."),
]);

export default function overview(_, query) {
  const span = query.get("span") === "history" ? "history" : "window";
  const [start, top, legend, controls, themes] = ["div", "div", "div.row", "span.row", "div.columns"].map((tag) => h(tag));
  const chart = canvas("Documents over time");
  const lists = [
    paged("trending", "api/stories", { order: "trending" }, 6, (all) => storyList(all, "No story is trending.")),
    paged("events", "api/events", {}, 8, (all) => eventList(all, "Nothing has happened yet.")),
    paged("ticker", "api/documents", {}, 4, (all) => documentList(all, "No documents yet.")),
  ];

  async function load(stats) {
    const [all] = await Promise.all([api("api/themes"), ...lists.map((own) => own.load())]);
    // A cluster that rises would be lost in its theme.
    const level = query.get("level") ?? (all.some((theme) => rise(theme) > 1) ? "cluster" : "theme");
    const timeline = await api("api/timeline", { span, level });
    const hidesRest = level === "cluster" && stats.clusters > CROWD;
    if (hidesRest) timeline.series = timeline.series.filter(({ id }) => id);
    const choice = (name, change, on) => [name, `#/?${new URLSearchParams({ span, level, ...change })}`, on];
    separate(timeline.series.map((series) => series.id));
    fill(start, stats.seen > 0, (hasAny) => !hasAny && firstSteps());
    fill(top, stats, () => figures([
      ["Documents", count(stats.seen)],
      ["Per second", stats.rate < 10 ? stats.rate.toFixed(1) : count(stats.rate)],
      ["Lag", stats.lag == null ? "–" : count(stats.lag)],
      ["Themes", count(all.length)],
      ["Clusters", count(stats.clusters)],
      ["Dead letters", count(stats.dead_letters)],
    ]));
    chart.hidden = !timeline.series.length;
    if (!chart.hidden) drawTimeline(chart, timeline, (id) => id && (location.hash = href(level, id)));
    fill(controls, [level, hidesRest, location.search, bucketNote(timeline)], () => [
      !chart.hidden && h("span.soft", {}, hidesRest && "rising and largest clusters, ", bucketNote(timeline)),
      switcher([choice("Themes", { level: "theme" }, level === "theme"), choice("Clusters", { level: "cluster" }, level === "cluster")]),
      switcher([choice("Window", { span: "window" }, span === "window"), choice("History", { span: "history" }, span === "history")]),
      download("CSV", "api/counts.csv", { themes: level === "theme" }), download("Report", "api/report.html"),
    ]);
    fill(legend, timeline.series.map(({ id, label }) => [id, label]), (names) =>
      names.length ? names.map(([id, label]) => clusterTag(id, label)) : empty("Nothing to chart yet."));
    fill(themes, all, () => risingFirst(all).filter(({ size }) => size).map(themeCard));
  }

  return {
    title: "Overview",
    live: true,
    load,
    nodes: [
      start,
      top,
      card("What the feed is about", [chart, legend], controls),
      themes,
      columns(
        card("Trending stories", lists[0].element, h("a.soft", { href: "#/stories" }, "All stories →")),
        card("What is new", lists[1].element),
        card("Just tagged", lists[2].element)),
    ],
  };
}
