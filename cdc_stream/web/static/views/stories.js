import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { card, columns, storyList } from "../parts.js";

export default function stories() {
  const lists = { heat: h("div"), size: h("div") };
  const load = () => Promise.all(Object.entries(lists).map(async ([order, element]) =>
    fill(element, await api(`api/stories?order=${order}&limit=20`), (all) => storyList(all, "No two documents share a story yet."))));
  return {
    title: "Stories",
    live: true,
    load,
    nodes: [h("h1", {}, "Stories"), columns(card("Hottest now", lists.heat), card("Largest in the window", lists.size))],
  };
}
