import { send } from "../api.js";
import { fill, h } from "../dom.js";
import { card, columns, empty, folders, verdict } from "../parts.js";

let lastText = "";

export default function tryText() {
  const box = h("textarea", { rows: 8, dir: "auto", "aria-label": "Text", placeholder: "Paste a text", autofocus: "", required: "" }, lastText);
  const tags = h("div.stack", { "aria-live": "polite" }, empty("Its clusters, and the words that decide them, appear here."));
  const similar = h("div.stack");

  async function load() {
    if (!lastText) return;
    try {
      const [answer, result] = await Promise.all([
        send("POST", "api/assign", { text: lastText }), send("POST", "api/search", { text: lastText }, { folders: 6 }),
      ]);
      fill(tags, answer, verdict);
      fill(similar, result, () => result.total > 0 && [h("h2", {}, "The most similar documents"), columns(folders(result))]);
    } catch (error) {
      fill(tags, error.message, (message) => h("p.error", { role: "alert" }, message));
    }
  }

  const submit = (event) => {
    event.preventDefault();
    lastText = box.value;
    load();
  };

  return {
    title: "Try a text",
    load,
    nodes: [
      h("h1", {}, "Try a text"),
      columns(
        h("form.card", { onsubmit: submit }, box,
          h("div.row.spread", {}, h("span.soft", {}, "Nothing is stored or learnt."), h("button.primary", {}, "Tag it"))),
        card("Tags", tags)),
      similar,
    ],
  };
}
