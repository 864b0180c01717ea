export class Refusal extends Error {}

export async function api(path, method = "GET", body = undefined) {
  // Relative to the page, and without any user and password that its address holds.
  const response = await fetch(new URL(path, location.origin + location.pathname), {
    method,
    headers: body === undefined ? {} : { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(30000),
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.detail);
  return answer;
}

export const item = (kind, id) => api(`api/${kind}/${encodeURIComponent(id)}`);
