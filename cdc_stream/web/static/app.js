// Routing, and the poll that keeps a view and the connection's state current.

import { api, Refusal } from "./api.js";
import { clearCharts } from "./charts.js";
import { count, h } from "./dom.js";
import { empty } from "./parts.js";

const POLL_MS = 2000;
// A page is a file in views/ that takes its id and query, and gives {title, nodes, load, live}.
// It is either listed in the navigation under a name, or lies within a listed one.
const PAGES = [
  { path: "", file: "overview", name: "Overview" },
  { path: "clusters", name: "Clusters" },
  { path: "cluster", within: "clusters" },
  { path: "theme", within: "clusters" },
  { path: "stories", name: "Stories" },
  { path: "story", within: "stories" },
  { path: "search", name: "Search" },
  { path: "document", within: "search" },
  { path: "word", within: "search" },
  { path: "try", name: "Try a text" },
  { path: "health", name: "Health" },
  { path: "api", file: "reference", name: "API" },
];
await Promise.all(PAGES.map(async (page) => {
  page.view = (await import(`./views/${page.file ?? page.path}.js`)).default;
}));
document.querySelector("nav").append(
  ...PAGES.filter(({ name }) => name).map(({ path, name }) => h("a", { href: `#/${path}` }, name)));

const main = document.getElementById("view");
let current = null;
let timer = null;

function announce(state, good, message) {
  const connection = document.getElementById("connection");
  connection.textContent = state;
  connection.classList.toggle("good", good);
  Object.assign(document.getElementById("banner"), { textContent: message ?? "", hidden: !message });
}

function announceStats({ phase, problems, seen }) {
  if (problems.length) announce("Paused", false, `Waiting: ${problems[0]}`);
  else if (phase === "empty") announce("Empty", false, "No documents yet. They will appear here as they arrive.");
  else if (phase === "warming_up") announce("Warming up", false, `Warming up: ${count(seen)} of the 20 documents that the first model needs.`);
  else announce("Live", true);
}

async function poll() {
  const view = current;
  clearTimeout(timer);
  try {
    if (!view.loaded || !document.hidden) {
      const stats = await api("api/stats");
      announceStats(stats);
      if (view === current && (!view.loaded || view.live)) await view.load?.(stats);
      view.loaded = true;
    }
  } catch (error) {
    if (!(error instanceof Refusal)) {
      announce("Disconnected", false, "Disconnected from the service. Trying again…");
    } else if (view === current) {
      Object.assign(view, { loaded: true, live: false });
      main.replaceChildren(h("h1", {}, view.title), h("section.card", {}, empty(`Sorry: ${error.message}.`)));
    }
  }
  if (view === current) timer = setTimeout(poll, POLL_MS);
}

function decoded(text) {
  try { return decodeURIComponent(text); } catch { return text; }
}

function route() {
  const [, name, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/);
  clearCharts();
  const page = PAGES.find(({ path }) => path === name);
  current = page
    ? page.view(decoded(id), new URLSearchParams(query))
    : { title: "Not found", nodes: [empty("There is no such page.")] };
  document.title = `${current.title} · cdc-stream`;
  main.replaceChildren(...current.nodes);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${page?.within ?? name}` ? "page" : null;
  }
  poll();
}

const dark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;
document.getElementById("theme").addEventListener("click", () => {
  const isDark = (root.dataset.theme ?? (dark.matches ? "dark" : "light")) === "dark";
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
  repaint();
});
dark.addEventListener("change", repaint);

function repaint() {
  clearCharts();
  current.loaded = false;
  poll();
}

document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", () => {
  route();
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
});
route();
