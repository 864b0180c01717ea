// The time range and the stored fields that every page obeys. They lie in the address before its
// #, so that links keep them and a copied address shows the same.

import { refresh } from "./dom.js";

const KEYS = ["since", "until", "where"];

export const selection = () =>
  [...new URLSearchParams(location.search)].filter(([key]) => KEYS.includes(key));

export const selected = (key) => new URLSearchParams(location.search).getAll(key);

export function select(changes) {
  const address = new URL(location);
  for (const [key, values] of Object.entries(changes)) {
    address.searchParams.delete(key);
    for (const value of [values].flat().filter(Boolean)) address.searchParams.append(key, value);
  }
  history.replaceState(history.state, "", address);
  refresh();
}
