import { item } from "../api.js";
import { count, fill, h } from "../dom.js";
import { card, figures, wordBars } from "../parts.js";

export default function word(text) {
  const page = h("div.stack");
  const render = (data) => [
    h("div.row.spread", {}, h("h1", {}, `The context of “${data.word}”`),
      h("a", { href: `#/search?${new URLSearchParams({ q: data.word })}` }, "Search for it →")),
    figures([["Documents", count(data.df)], ["Entropy, bits", data.entropy.toFixed(2)], ["Term", data.term]]),
    card("Its most probable co-occurring words", wordBars(data.context)),
  ];
  return { title: `${text} · Word`, whole: true, nodes: [page], load: async () => fill(page, await item("words", text), render) };
}
