import { api } from "../api.js";
import { axis, canvas, draw } from "../charts.js";
import { count, fill, h, href, moment } from "../dom.js";
import { pagedItems } from "../paging.js";
import { badge, card, columns, empty, figures, list } from "../parts.js";

const compact = (value) => value.toLocaleString([], { notation: "compact" });
const logAxis = (colours, name, nameGap) =>
  axis(colours, { type: "log", name, nameGap, axisLabel: { color: colours.soft, formatter: compact } });

const lawChart = (x, y, sign) => (law, colours) => ({
  tooltip: { formatter: ({ value }) => `${x}: ${count(value[0])}\n${y}: ${count(value[1])}` },
  xAxis: logAxis(colours, x, 26),
  yAxis: logAxis(colours, y, 38),
  series: [
    { type: "scatter", symbolSize: 6, color: colours.accent, data: law.points },
    {
      type: "line", symbol: "none", silent: true, color: colours.warm, lineStyle: { type: "dashed", width: 1.5 },
      data: law.exponent == null ? [] : law.points
        .map(([at]) => [at, law.constant * at ** (sign * law.exponent)]).filter(([, fitted]) => fitted >= 1),
    },
  ],
});

function entropyChart({ words, bands }, colours) {
  const points = (chosen) => words.filter((word) => word.chosen === chosen)
    .map(({ word, df, entropy }) => ({ name: word, value: [df, entropy] }));
  return {
    tooltip: { formatter: ({ name, value }) => `${name}\ndf ${count(value[0])}, ${value[1].toFixed(2)} bits` },
    xAxis: { ...logAxis(colours, "df", 26), splitLine: { show: false } },
    yAxis: axis(colours, { type: "value", name: "entropy of the context, bits", nameGap: 30, scale: true }),
    series: [
      {
        type: "scatter", symbolSize: 5, color: colours.accent, itemStyle: { opacity: 0.35 }, data: points(false),
        markLine: {
          silent: true, symbol: "none", label: { show: false }, lineStyle: { color: colours.soft, opacity: 0.5 },
          data: bands.map((edge) => ({ xAxis: edge })),
        },
      },
      {
        type: "scatter", symbolSize: 9, color: colours.warm, itemStyle: { opacity: 1 }, data: points(true),
        label: { show: true, position: "bottom", color: colours.ink, formatter: "{b}" },
        labelLayout: { hideOverlap: true },
      },
    ],
  };
}

const rejection = ({ kind, place, reason, time }) => [
  h("div.row.spread", {}, h("span", {}, badge(kind.replace("_", " "), "warm"), " ", h("code", {}, place)), h("span.soft", {}, moment(time))),
  h("div", {}, reason),
];

export default function health() {
  const [zipf, heaps] = [canvas("Term frequency against rank"), canvas("Terms against tokens")];
  const entropy = canvas("Entropy of each word's context against its df", "tall");
  const top = h("div", {}, empty("Counting…"));
  const sample = h("p.soft");
  const charts = h("div.stack", { style: { display: "none" } },
    columns(
      card("Zipf's law", [zipf, h("p.soft", {}, "Natural text has an exponent near 1. Far above, a few terms dominate.")]),
      card("Heaps' law", [heaps, h("p.soft", {}, "Natural text has 0.4 to 0.8. Near 1, the feed brings ids or noise as words.")])),
    card("Entropy against df", [entropy, sample]));

  const state = h("div.stack");
  const rejections = pagedItems("rejections", 10, (all) => list(all, rejection, "None since this process started."));

  async function load(stats) {
    const { well, concerns, rejections: recent } = await api("api/health");
    fill(state, [well, concerns, stats], () => [
      h(well ? "section.card.well" : "section.card.unwell", {},
        h("h2", {}, well ? "The service is well" : "The service needs attention"), concerns.map((concern) => h("p", {}, concern))),
      figures([
        ["Per second", count(stats.rate)], ["Lag", stats.lag == null ? "–" : count(stats.lag)],
        ["Dead letters", count(stats.dead_letters)], ["Window", count(stats.window)], ["Model", stats.model ?? "–"],
      ]),
    ]);
    await rejections.show(recent);
    if (!stats.problems.length) await showCorpus();
  }

  async function showCorpus() {
    const data = await api("api/stats/corpus");
    const exponent = (law) => law.exponent?.toFixed(2) ?? "–";
    fill(top, data.tokens, () => !data.tokens ? empty("No terms have been counted yet.") : figures([
      ["Documents", count(data.documents)], ["Terms", count(data.terms)], ["Tokens", count(data.tokens)],
      ["Zipf", exponent(data.zipf)], ["Heaps", exponent(data.heaps)],
    ]));
    if (!data.tokens) return;
    charts.style.display = "";
    sample.textContent = `Over ${count(data.sampled_documents)} documents. Low words have narrow contexts. `
      + "Dashed lines part the bands of df; named words are the clusters' context words.";
    draw(zipf, data.zipf, lawChart("rank", "frequency", -1));
    draw(heaps, data.heaps, lawChart("tokens", "terms", 1));
    draw(entropy, data, entropyChart, ({ name }) => name && (location.hash = href("word", name)));
  }

  const nodes = [h("h1", {}, "Health"), state, card("Dead letters and refused records", rejections.element), h("h2", {}, "The corpus"), top, charts];
  return { title: "Health", live: true, whole: true, load, nodes };
}
