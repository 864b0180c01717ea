// The controls that change a state. Each says what it did, or why it could not.

import { send } from "./api.js";
import { h, refresh } from "./dom.js";

async function attempt(action, done) {
  const notice = document.getElementById("notice");
  let parts;
  try {
    parts = [done(await action())];
  } catch (error) {
    parts = [h("span.error", {}, error.message)];
  }
  const close = h("button.quiet", { "aria-label": "Dismiss", onclick: () => notice.replaceChildren() }, "✕");
  notice.replaceChildren(...parts.flat(), close);
  refresh();
}

export const undoButton = (name = "Undo") =>
  h("button", { type: "button", onclick: () => attempt(() => send("POST", "api/undo"), () => "The last correction was taken back.") }, name);

export const correct = (id, edit, said) => attempt(
  () => send("PATCH", `api/${id[0] === "t" ? "themes" : "clusters"}/${encodeURIComponent(id)}`, edit),
  () => [said, undoButton()]);

export const form = (submit, ...controls) =>
  h("form.row", { onsubmit: (event) => { event.preventDefault(); submit(); } }, controls);

export function renamer(id) {
  const name = h("input", { "aria-label": "Name", placeholder: "A name of your own", maxlength: 200 });
  return { name, element: form(() => correct(id, { name: name.value }, "Renamed."), name, h("button.primary", {}, "Rename")) };
}

// A choice among the clusters, by theme, and the button that acts on it.
export function chooser(label, verb, clusters, act) {
  const choice = h("select", { "aria-label": label, required: "" }, h("option", { value: "" }, `${label}…`),
    [...Map.groupBy(clusters, (cluster) => cluster.theme_label)].map(([theme, own]) =>
      h("optgroup", { label: theme }, own.map(({ id, label: name }) => h("option", { value: id }, name)))));
  return form(() => act(choice.value), choice, h("button", {}, verb));
}

export const mover = (doc, clusters) => chooser("Move to", "Move", clusters.filter(({ id }) => id !== doc.cluster),
  (cluster) => correct(cluster, { take: [doc.id] }, "Moved. Documents like it follow."));

export const eraser = (doc) => h("button.danger", {
  onclick: () => confirm("Erase every document with this id from the state? This cannot be undone.") && attempt(
    () => send("POST", "api/erase", { documents: [doc.id] }),
    ({ out_of_reach }) => {
      location.hash = "#/";
      return `Erased. Out of reach: ${out_of_reach.join("; ")}.`;
    }),
}, "Erase");
