import { selection } from "./selection.js";

// What was asked cannot be done. Any other error may pass, and is worth trying again.
export class Refusal extends Error {}

// Relative to the page, and without any user and password that its address holds.
export function address(path, parameters = {}) {
  const url = new URL(path, location.origin + location.pathname);
  for (const [key, value] of [...selection(), ...Object.entries(parameters)]) {
    if (value != null) url.searchParams.append(key, value);
  }
  return url;
}

async function call(url, method = "GET", body = undefined) {
  const response = await fetch(url, {
    method,
    headers: body === undefined ? {} : { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(30000),
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (answer == null) throw new Error("The service cannot be reached. Try again in a moment.");
  if (!response.ok) throw new (response.status < 500 ? Refusal : Error)(answer.detail);
  return [answer, response];
}

export const api = async (path, parameters) => (await call(address(path, parameters)))[0];
export const send = async (method, path, body, parameters) => (await call(address(path, parameters), method, body))[0];
export const item = (kind, id) => api(`api/${kind}/${encodeURIComponent(id)}`);

export async function page(path, parameters) {
  const [items, response] = await call(address(path, parameters));
  return { items, total: +response.headers.get("X-Total-Count") };
}
