import { api } from "../api.js";
import { canvas, draw } from "../charts.js";
import { colourOf } from "../colours.js";
import { count, fill, h, href } from "../dom.js";
import { badge, card, dot, empty, trend } from "../parts.js";

function treemap(clusters, colours) {
  const leaf = ({ id, label, size }) => ({ id, name: label, value: size, itemStyle: { color: colourOf(id) } });
  const groups = [...Map.groupBy(clusters, (cluster) => cluster.parent)];
  const nested = groups.length > 1;
  const total = clusters.reduce((sum, { size }) => sum + size, 0);
  const fitting = ({ name, value }) => value < total / 200 ? "" : name.replaceAll(", ", "\n");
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

export const marks = (cluster) =>
  ["topic", "pinned", "dormant"].filter((mark) => cluster[mark]).map((mark) => [" ", badge(mark)]);

const row = (cluster) => h("tr", {},
  h("td", {}, h("a", { href: href("cluster", cluster.id) }, dot(cluster.id), cluster.label), marks(cluster)),
  h("td.soft.optional", {}, cluster.keywords.map(({ word }) => word)
    .filter((word) => !cluster.label.split(", ").includes(word)).slice(0, 7).join(", ")),
  h("td.number", {}, count(cluster.size)),
  h("td.number", {}, trend(cluster.trend)));

export const clusterTable = (all) => h("table", {},
  h("tr", {}, h("th", {}, "Cluster"), h("th.optional", {}, "More keywords"), h("th.number", {}, "Documents"), h("th.number", {}, "Trend")),
  all.map(row));

export default function clusters() {
  const map = canvas("Clusters by theme and size; the table below lists them", "tall");
  const mapCard = card("Map", map, h("span.soft", {}, "Area is documents in the window; clusters are grouped by theme"));
  const table = h("section.card");

  async function load() {
    const all = await api("api/clusters");
    mapCard.style.display = all.length ? "" : "none";
    if (all.length) {
      draw(map, all.map(({ id, label, size, parent }) => ({ id, label, size, parent })), treemap,
        ({ data }) => data?.id && (location.hash = href("cluster", data.id)));
    }
    fill(table, all, () => all.length ? clusterTable(all) : empty("There are no clusters yet."));
  }

  return { title: "Clusters", live: true, load, nodes: [h("h1", {}, "Clusters"), mapCard, table] };
}
