const PALETTE = [
  "#3b74d9", "#ee8a3c", "#2fa887", "#d9534f", "#8e6bd1", "#c9a227",
  "#3aa9cf", "#d96aa7", "#6f9c3b", "#a8714b", "#5560a8",
];
const OTHER = "#98a1b0";
const given = new Map(JSON.parse(localStorage.colours ?? "[]"));
addEventListener("pagehide", () => { localStorage.colours = JSON.stringify([...given].slice(-500)); });

// A cluster keeps its colour in this browser. The first eleven to be seen all differ.
export function colourOf(id) {
  if (!id) return OTHER;
  if (!given.has(id)) given.set(id, PALETTE[given.size % PALETTE.length]);
  return given.get(id);
}

// Makes the colours of clusters that share a chart differ, changing as few as it can.
export function separate(ids) {
  const taken = new Set();
  const lacking = ids.filter((id) => id && (!given.has(id) || taken.size === taken.add(given.get(id)).size));
  const free = PALETTE.filter((colour) => !taken.has(colour));
  lacking.slice(0, free.length).forEach((id, place) => given.set(id, free[place]));
}
