import * as echarts from "./vendor/echarts.esm.min.js";
import { colourOf } from "./colours.js";
import { count, h } from "./dom.js";

const drawn = new Map();
const resizing = new ResizeObserver((entries) =>
  entries.forEach(({ target }) => drawn.get(target)?.chart.resize()));

export const canvas = (label, size = "chart") => h(`div.chart.${size}`, { role: "img", "aria-label": label });

export function clearCharts() {
  resizing.disconnect();
  drawn.forEach(({ chart }) => chart.dispose());
  drawn.clear();
}

function theme() {
  const resolve = (name) => {
    const probe = document.body.appendChild(h("i", { style: { color: `var(--${name})` } }));
    const colour = getComputedStyle(probe).color;
    probe.remove();
    return [name, colour];
  };
  return Object.fromEntries(["ink", "soft", "line", "card", "accent", "warm"].map(resolve));
}

export function draw(element, data, options, onClick) {
  const key = JSON.stringify(data);
  if (!element.isConnected || drawn.get(element)?.key === key) return;
  const chart = drawn.get(element)?.chart ?? echarts.init(element);
  drawn.set(element, { chart, key });
  resizing.observe(element);
  const colours = theme();
  const { tooltip, ...rest } = options(data, colours);
  const [zoom] = chart.getOption()?.dataZoom ?? [];
  rest.dataZoom?.forEach((own) => Object.assign(own, { start: zoom?.start, end: zoom?.end }));
  chart.off("click");
  if (onClick) chart.on("click", onClick);
  chart.setOption({
    animation: false,
    textStyle: { fontFamily: getComputedStyle(document.body).fontFamily, color: colours.soft },
    grid: { left: 4, right: 16, top: 12, bottom: 4, outerBoundsMode: "same", outerBoundsContain: "all" },
    // Drawn on the canvas, so that a label is never read as HTML.
    tooltip: {
      renderMode: "richText", confine: true, backgroundColor: colours.card,
      borderColor: colours.line, textStyle: { color: colours.ink, fontSize: 12 }, ...tooltip,
    },
    ...rest,
  }, true);
}

export const axis = (colours, more) => ({
  axisLine: { lineStyle: { color: colours.line } },
  axisTick: { show: false },
  axisLabel: { color: colours.soft, hideOverlap: true },
  splitLine: { lineStyle: { color: colours.line } },
  nameLocation: "middle",
  nameTextStyle: { color: colours.soft },
  ...more,
});

function bucketNames({ axis: kind, starts, step }) {
  if (kind === "documents") return starts.map(count);
  const span = starts.at(-1) - starts[0];
  const day = { month: "short", day: "numeric" };
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const format = step >= 86400 ? { ...day, year: "numeric", timeZone: "UTC" }
    : span > 86400 ? { ...day, ...clock }
    : step >= 60 ? clock : { ...clock, second: "2-digit" };
  return starts.map((start) => new Date(start * 1000).toLocaleString([], format));
}

export function bucketNote({ axis: kind, step, starts }) {
  if (kind === "documents") return `in order of arrival, ${count(step)} to a bar`;
  const [size, unit] = [[86400, "day"], [3600, "hour"], [60, "minute"], [1, "second"]]
    .find(([seconds]) => step >= seconds);
  const gaps = starts.at(-1) - starts[0] > starts.length * step ? "; long gaps are shortened" : "";
  return `documents per ${step === size ? unit : `${step / size} ${unit}s`}${gaps}`;
}

export function drawTimeline(element, timeline, onClick) {
  draw(element, timeline, (data, colours) => ({
    tooltip: {
      trigger: "axis",
      axisPointer: { type: "shadow" },
      formatter: (points) => [
        points[0].name,
        ...points.filter((point) => point.value).reverse()
          .map((point) => `${point.marker}${count(point.value)}  ${point.seriesName}`),
      ].join("\n"),
    },
    grid: { left: 4, right: 16, top: 12, bottom: 30, outerBoundsMode: "same", outerBoundsContain: "all" },
    dataZoom: [{
      type: "slider", left: 40, right: 20, height: 14, bottom: 6, showDetail: false, showDataShadow: false, brushSelect: false,
      borderColor: colours.line,
    }],
    xAxis: axis(colours, { type: "category", data: bucketNames(data), splitLine: { show: false } }),
    yAxis: axis(colours, { type: "value", minInterval: 1, splitNumber: 4 }),
    series: data.series.map((series) => ({
      type: "bar", stack: "all", barCategoryGap: "14%", barMaxWidth: 60,
      id: series.id || "other", name: series.label, data: series.counts,
      color: series.id.startsWith("s") ? colours.accent : colourOf(series.id),
    })),
  }), onClick && ((point) => onClick(timeline.series[point.seriesIndex].id)));
}
