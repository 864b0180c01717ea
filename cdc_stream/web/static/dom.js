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

const CONTROLS = "a, button, input, select, summary, [tabindex]";
const nameOf = (control) => control.href ?? control.ariaLabel ?? control.textContent;

// Redraws only on a change, and keeps the keyboard's place.
export function fill(element, data, render) {
  const key = JSON.stringify(data);
  const focused = element.contains(document.activeElement) && document.activeElement;
  const isChoosing = focused && focused.form && focused.matches("select, input");
  if (shown.get(element) === key || isChoosing) return;
  shown.set(element, key);
  const place = focused && [...element.querySelectorAll(CONTROLS)].indexOf(focused);
  element.replaceChildren(...present([render(data)]));
  if (focused) {
    const controls = [...element.querySelectorAll(CONTROLS)];
    const distance = (control) => Math.abs(controls.indexOf(control) - place);
    const alike = controls.filter((control) => nameOf(control) === nameOf(focused));
    const [nearest] = (alike.length ? alike : controls).toSorted((a, b) => distance(a) - distance(b));
    nearest?.focus({ preventScroll: true });
  }
}

export const entitle = (title) => { document.title = `${title} · cdc-stream`; };
export const href = (kind, id) => `#/${kind}/${encodeURIComponent(id)}`;
export const count = (number) => Math.round(number).toLocaleString();
export const percent = (share) => `${(share * 100).toFixed(share < 0.1 ? 1 : 0)}%`;
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const refresh = () => dispatchEvent(new Event("reload"));
