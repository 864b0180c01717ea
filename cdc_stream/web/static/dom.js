// Elements are built from text nodes, never from HTML, so a feed's markup stays text.

export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
const shown = new WeakMap();

// Redraws only on a change, and keeps the keyboard's place.
export function fill(element, data, render) {
  const key = JSON.stringify(data);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  const focused = element.contains(document.activeElement) && document.activeElement.href;
  element.replaceChildren(...present([render(data)]));
  if (focused) {
    const links = [...element.querySelectorAll("a")];
    (links.find((link) => link.href === focused) ?? links[0])?.focus({ preventScroll: true });
  }
}

export const href = (kind, id) => `#/${kind}/${encodeURIComponent(id)}`;
export const count = (number) => Math.round(number).toLocaleString();
export const percent = (share) => `${(share * 100).toFixed(share < 0.1 ? 1 : 0)}%`;
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
