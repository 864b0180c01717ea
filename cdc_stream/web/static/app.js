// Routing, and the poll that keeps a view and the connection's state current.

import { api, Refusal } from "./api.js";
import { clearCharts } from "./charts.js";
import { count, entitle, h } from "./dom.js";
import { showFilters } from "./filters.js";
import { empty } from "./parts.js";

const POLL_MS = 2000;
const PATIENCE = 20;
// A page is a file in views/ that takes its id and query, and gives {title, nodes, load, live}.
// If `load` returns a text, that is the page's title. The filters apply unless it is `whole`.
// It is either listed in the navigation under a name, or lies within a listed one.
const PAGES = [
  { path: "", file: "overview", name: "Overview" },
  { path: "clusters", name: "Clusters" },
  { path: "cluster", within: "clusters" },
  { path: "theme", within: "clusters" },
  { path: "stories", name: "Stories" },
  { path: "story", within: "stories" },
  { path: "documents", name: "Documents" },
  { path: "document", within: "documents" },
  { path: "review", name: "Review" },
  { path: "search", name: "Search" },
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
const filters = document.getElementById("filters");
let current = null;
let timer = null;
let turns = 0;

function announce(state, good, message) {
  const connection = document.getElementById("connection");
  connection.textContent = state;
  connection.classList.toggle("good", good);
  Object.assign(document.getElementById("banner"), { textContent: message ?? "", hidden: !message });
}

function announceStats({ phase, problems, seen }) {
  if (problems.length) announce("Paused", false, `Waiting: ${problems[0]}`);
  else if (phase === "empty") announce("Empty", false, "No documents yet. They will appear here as they arrive.");
  else if (phase === "warming_up") announce("Warming up", false, `Warming up: the first model needs a few more documents than the ${count(seen)} so far.`);
  else announce("Live", true);
}

async function poll() {
  const [view, turn] = [current, ++turns];
  const started = performance.now();
  clearTimeout(timer);
  try {
    if (!view.loaded || !document.hidden) {
      const stats = await api("api/stats");
      announceStats(stats);
      filters.hidden = view.whole || !stats.seen;
      await showFilters(filters, stats);
      if (view === current && (!view.loaded || (view.live && !view.refused))) await load(view, stats);
    }
  } catch (error) {
    view.loaded = false;
    announce("Disconnected", false, error.message);
  }
  // The service's time belongs to the feed, so a page that is slow to load asks less often.
  const pause = Math.max(POLL_MS, Math.min(PATIENCE * (performance.now() - started), 5 * POLL_MS));
  if (turn === turns) timer = setTimeout(poll, pause);
}

async function load(view, stats) {
  let nodes = view.nodes;
  try {
    if (view.refused) main.replaceChildren(...nodes);
    const title = await view.load?.(stats);
    if (view === current && typeof title === "string") entitle(title);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    nodes = [h("h1", {}, view.title), h("section.card", {}, empty(`Sorry: ${error.message}.`))];
  }
  if (view !== current) return;
  view.refused = nodes !== view.nodes;
  if (view.refused) main.replaceChildren(...nodes);
  if (view.scroll) scrollTo(0, view.scroll);
  Object.assign(view, { loaded: true, scroll: 0 });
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
  current.scroll = history.state?.scroll;
  entitle(current.title);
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
  reload();
}

function reload() {
  current.loaded = false;
  poll();
}

addEventListener("reload", reload);
// A page fills in after the browser would have restored its place.
history.scrollRestoration = "manual";
addEventListener("click", () => history.replaceState({ ...history.state, scroll: scrollY }, ""), true);

document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", () => {
  route();
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
});
route();
