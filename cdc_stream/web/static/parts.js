// Pieces that several views share.

import { colourOf } from "./colours.js";
import { count, h, href, moment, percent, plural } from "./dom.js";

export const empty = (text) => h("p.empty", {}, text);
export const badge = (text, kind = "badge") => h(`span.badge.${kind}`, {}, text);
export const dot = (id) => h("span.dot", { style: { background: colourOf(id) } });
export const columns = (...parts) => h("div.columns", {}, parts);

export const card = (title, body, aside) =>
  h("section.card", {}, h("div.row.spread", {}, h("h2", {}, title), aside), body);

export const list = (items, render, ifNone) =>
  items.length ? h("ul.list", {}, items.map((item) => h("li", {}, render(item)))) : empty(ifNone);

export const figures = (pairs) =>
  h("div.figures", {}, pairs.map(([name, value]) =>
    h("div.card", {}, h("span.soft", {}, name), h("strong", {}, value))));

export const switcher = (links) =>
  h("span.switch", {}, links.map(([name, to, on]) => h("a", { href: to, "aria-current": on && "true" }, name)));

export const clusterTag = (id, label) =>
  id ? h("a.tag", { href: href(id[0] === "t" ? "theme" : "cluster", id) }, dot(id), label) : h("span.tag", {}, dot(null), label ?? "no cluster");

export function trend(ratio) {
  if (ratio >= 1.5) return badge(`▲ ${ratio.toFixed(1)}×`, "warm");
  return ratio != null && ratio <= 0.67 ? badge(`▼ ${ratio < 0.1 ? "<0.1" : ratio.toFixed(1)}×`) : h("span.soft", {}, ratio == null ? "–" : "steady");
}

export function documentList(documents, ifNone, { tagged = true, clamped = true } = {}) {
  return list(documents, (doc) => [
    h(clamped ? "a.snippet.clamp" : "a.snippet", { href: href("document", doc.id) },
      doc.snippet.length ? doc.snippet.map((piece) => piece.marked ? h("mark", {}, piece.text) : piece.text) : doc.id),
    h("div.row.spread", {}, tagged && clusterTag(doc.cluster, doc.label), h("span.soft", {}, moment(doc.time))),
  ], ifNone);
}

export const storyList = (stories, ifNone) => list(stories, (story) => [
  h("div.row.spread.unbroken", {},
    h("a", { href: href("story", story.id) }, story.label),
    h("span.soft", {}, story.trending && [badge("trending", "warm"), " "], plural(story.size, "document"))),
  h("div.soft.clamp.one", {}, story.headline),
], ifNone);

const EVENTS = {
  cluster_created: ["New cluster", "cluster"],
  cluster_merged: ["Merged", "cluster"],
  cluster_split: ["Split", "cluster"],
  cluster_retired: ["Retired", "cluster"],
  cluster_relabelled: ["Relabelled", "cluster"],
  cluster_edited: ["Corrected", "cluster"],
  story_trending: ["Trending", "story"],
  word_emerging: ["New word", "word"],
};

export const eventList = (events, ifNone) => list(events, (event) => {
  const [name, kind] = EVENTS[event.type];
  const target = href(event.level ?? kind, kind === "word" ? event.label.split(", ")[0] : event.subject);
  return h("div.row.spread.unbroken", {},
    h("span", {}, badge(event.level === "theme" ? name.replace("cluster", "theme") : name, kind === "cluster" ? "badge" : "warm"), " ", h("a", { href: target }, event.label)),
    h("span.soft", {}, event.time == null ? `document ${count(event.documents)}` : moment(event.time)));
}, ifNone);

export function bars(rows) {
  const most = Math.max(...rows.map(([, share]) => share));
  return h("div.bars", {}, rows.map(([name, share]) => [
    name, h("div.bar", { style: { width: `${100 * share / most}%` } }), h("span.soft.number", {}, percent(share)),
  ]));
}

export const wordBars = (words) => bars(words.map(({ word, probability, share }) =>
  [h("a", { href: href("word", word) }, word), probability ?? share]));

const UNTAGGED = {
  empty: "It has no terms: only stop words, numbers or links.",
  unrecognized: "The model knows too few of its words to place it.",
  warming_up: "There is no model yet. The first comes after 20 documents.",
};

export function verdict(answer) {
  if (!answer.cluster) return empty(UNTAGGED[answer.status]);
  return [
    bars([answer, ...answer.alternatives].map(({ cluster, label, confidence }) =>
      [h("a", { href: href("cluster", cluster) }, dot(cluster), label), confidence])),
    h("p.soft", {}, `JS divergence from the attractor: ${answer.divergence.toFixed(3)} bits. The words that decided it:`),
    wordBars(answer.words),
  ];
}

export const folders = (result, more) => result.folders.map((folder) => h("section.card.folder", {},
  h("div.row.spread", {},
    h("h2", {}, dot(folder.cluster),
      folder.cluster ? h("a", { href: href("cluster", folder.cluster) }, folder.label) : "No cluster"),
    more && folder.cluster && folder.count > folder.documents.length
      ? h("a.soft", { href: more(folder.cluster) }, `${plural(folder.count, "document")} →`)
      : h("span.soft", {}, plural(folder.count, "document"))),
  h("div.row", {}, folder.phrases.map((phrase) => badge(phrase))),
  documentList(folder.documents, "", { tagged: false, clamped: false })));
