import { h } from "../dom.js";
import { paged } from "../paging.js";
import { card, columns, storyList } from "../parts.js";

export default function stories() {
  const [hottest, largest] = ["heat", "size"].map((order) =>
    paged(order, "api/stories", { order }, 15, (all) => storyList(all, "No two documents share a story yet.")));
  return {
    title: "Stories",
    live: true,
    load: () => Promise.all([hottest.load(), largest.load()]),
    nodes: [h("h1", {}, "Stories"), columns(card("Hottest now", hottest.element), card("Largest in the window", largest.element))],
  };
}
