// Pieces that several views share.

import { address } from "./api.js";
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
  if (ratio > 1) return badge(`▲ ${ratio.toFixed(1)}×`, "warm");
  return ratio != null && ratio < 1 ? badge(`▼ ${ratio < 0.1 ? "<0.1" : ratio.toFixed(1)}×`) : h("span.soft", {}, ratio == null ? "–" : "steady");
}

const documentHref = (doc) => `${href("document", doc.id)}?number=${doc.number}`;

// A feed could give a link that runs a script.
export function origin({ source, link }) {
  const url = URL.parse(link ?? "");
  const name = source ?? url?.hostname;
  return ["http:", "https:"].includes(url?.protocol)
    ? h("a.soft", { href: url, target: "_blank", rel: "noopener noreferrer" }, name, " ↗")
    : source && h("span.soft", {}, source);
}

export function documentList(documents, ifNone, { tagged = true, clamped = true, more } = {}) {
  return list(documents, (doc) => {
    const text = doc.snippet.map((piece) => piece.marked ? h("mark", {}, piece.text) : piece.text);
    const title = String(doc.facets.title ?? "");
    const repeats = title && text[0]?.startsWith?.(title);
    if (repeats) text[0] = text[0].slice(title.length).trimStart();
    return [
      h("a.snippet", { href: documentHref(doc), dir: "auto" }, title && h("strong", {}, title),
        h(clamped ? "div.clamp" : "div", {}, text.length || title ? text : doc.id)),
      h("div.row.spread", {}, tagged && clusterTag(doc.cluster, doc.label),
        h("span.row", {}, origin(doc.facets), h("span.soft", {}, moment(doc.time)))),
      more?.(doc),
    ];
  }, ifNone);
}

export const download = (name, path, parameters) =>
  h("a.soft", { href: address(path, parameters), download: "" }, `↓ ${name}`);

export const marks = (cluster) =>
  ["topic", "pinned", "ignored", "dormant"].filter((mark) => cluster[mark]).map((mark) => [" ", badge(mark)]);

export const storyList = (stories, ifNone) => list(stories, (story) => [
  h("div.row.spread.unbroken", {},
    h("a", { href: href("story", story.id) }, story.label),
    h("span.soft", {}, story.trending && [badge("trending", "warm"), " "], plural(story.size, "document"))),
  h("div.soft.clamp.one", { dir: "auto" }, story.headline),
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

function bars(rows) {
  const most = Math.max(...rows.map(([, share]) => share));
  return h("div.bars", {}, rows.map(([name, share]) => [
    name, h("div.bar", { style: { width: `${100 * share / most}%` } }), h("span.soft.number", {}, percent(share)),
  ]));
}

export const wordBars = (words) => bars(words.map(({ word, probability, share }) =>
  [h("a", { href: href("word", word) }, word), probability ?? share]));

const UNTAGGED = {
  empty: "It has no terms: only stop words, numbers or links.",
  unrecognized: "No cluster fits: the model knows too few of its words.",
  warming_up: "There is no model yet: it needs a few more documents.",
};

export function verdict(answer) {
  if (!answer.cluster) return empty(UNTAGGED[answer.status]);
  if (!answer.fits) {
    return h("p.empty", {}, "No cluster fits: few of its words speak for any. It would be tagged ",
      h("a", { href: href("cluster", answer.cluster) }, answer.label), ", for want of a better one.");
  }
  return [
    bars([answer, ...answer.alternatives].map(({ cluster, label, confidence }) =>
      [h("a", { href: href("cluster", cluster) }, dot(cluster), label), confidence])),
    h("p.soft", {}, `JS divergence from the attractor: ${answer.divergence.toFixed(3)} bits. `,
      answer.words.length ? "The words that decided it:" : "No word of it sets this cluster apart."),
    wordBars(answer.words),
  ];
}

export const folders = (result, more) => result.folders.map((folder) => h("section.card.folder", {},
  h("div.row.spread", {},
    h("h2", {}, dot(folder.cluster),
      folder.cluster ? h("a", { href: href("cluster", folder.cluster) }, folder.label) : "No cluster"),
    more && folder.count > folder.documents.length
      ? h("a.soft", { href: more(folder.cluster ?? "none") }, `${plural(folder.count, "document")} →`)
      : h("span.soft", {}, plural(folder.count, "document"))),
  h("div.row", {}, folder.phrases.map((phrase) => badge(phrase))),
  documentList(folder.documents, "", { tagged: false, clamped: false })));
