import { api } from "../api.js";
import { canvas, draw } from "../charts.js";
import { colourOf } from "../colours.js";
import { undoButton } from "../corrections.js";
import { count, fill, h, href } from "../dom.js";
import { pagedItems } from "../paging.js";
import { card, dot, download, empty, marks, trend } from "../parts.js";

const LABEL_WIDTH = 90;

function treemap(clusters, colours) {
  const leaf = ({ id, label, size }) => ({ id, name: label, value: size, itemStyle: { color: colourOf(id) } });
  const groups = [...Map.groupBy(clusters, (cluster) => cluster.theme_label)];
  const nested = groups.length > 1;
  const total = clusters.reduce((sum, { size }) => sum + size, 0);
  const fitting = ({ name, value }) => value < total * LABEL_WIDTH / innerWidth / 10 ? "" : name.replaceAll(", ", "\n");
  const gaps = (gapWidth) => ({ itemStyle: { borderColor: colours.card, gapWidth, borderRadius: 4 } });
  return {
    tooltip: { formatter: ({ name, value }) => `${name}\n${count(value)} documents` },
    series: {
      type: "treemap", left: 0, right: 0, top: 0, bottom: 0, roam: false, nodeClick: false, squareRatio: 1.3,
      breadcrumb: { show: false },
      label: { color: "#fff", fontSize: 13, fontWeight: 600, lineHeight: 17, formatter: fitting },
      levels: nested
        ? [gaps(10), { ...gaps(2), upperLabel: { show: true, height: 22, color: colours.soft, formatter: "{b}" } }, gaps(0)]
        : [gaps(3), gaps(0)],
      data: nested ? groups.map(([name, members]) => ({ name: name ?? "", children: members.map(leaf) })) : clusters.map(leaf),
    },
  };
}

const row = (cluster) => h("tr", {},
  h("td", {}, h("a", { href: href("cluster", cluster.id) }, dot(cluster.id), cluster.label), marks(cluster)),
  h("td.soft.optional", { dir: "auto" }, h("div.clamp", {}, cluster.example ?? cluster.keywords.slice(0, 8).map(({ word }) => word).join(", "))),
  h("td.number", {}, count(cluster.size)),
  h("td.number", {}, trend(cluster.trend)));

export const clusterTable = (all) => h("table", {},
  h("tr", {}, h("th", {}, "Cluster"), h("th.optional", {}, "Example"), h("th.number", {}, "Documents"), h("th.number", {}, "Trend")),
  all.map(row));

export default function clusters() {
  const map = canvas("Clusters by theme and size; the table below lists them", "tall");
  const mapCard = card("Map", map, h("span.soft", {}, "Area is documents in the window; clusters are grouped by theme"));
  const table = pagedItems("clusters", 50, (all) => all.length ? clusterTable(all) : empty("There are no clusters yet."));
  const actions = h("span.row");

  async function load({ corrections }) {
    const all = await api("api/clusters");
    mapCard.style.display = all.length ? "" : "none";
    if (all.length) {
      draw(map, all.map(({ id, label, size, theme_label }) => ({ id, label, size, theme_label })), treemap,
        ({ data }) => data?.id && (location.hash = href("cluster", data.id)));
    }
    fill(actions, [corrections, location.search], () =>
      [corrections > 0 && undoButton("Undo the last correction"), download("CSV", "api/counts.csv")]);
    await table.show(all);
  }

  return { title: "Clusters", live: true, load, nodes: [h("div.row.spread", {}, h("h1", {}, "Clusters"), actions), mapCard, h("section.card", {}, table.element)] };
}
