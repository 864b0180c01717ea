// The API's reference, drawn from its OpenAPI schema, with a form to call each route.

import { api } from "../api.js";
import { form } from "../corrections.js";
import { fill, h } from "../dom.js";
import { badge, card, list } from "../parts.js";

function typeOf(schema = {}) {
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.join(" | ");
  return schema.type === "array" ? `[${typeOf(schema.items)}]` : schema.type ?? "any";
}

const bodyType = (part) => part?.content?.["application/json"]?.schema;
const line = (name, schema) => h("div.soft", {}, h("code", {}, name), `: ${typeOf(schema)}`,
  schema.default != null && ` (default ${schema.default})`, schema.description && `. ${schema.description}`);

const SHOWN_CHARACTERS = 20000;
const token = h("input", { type: "password", "aria-label": "Token", placeholder: "Token, if the service has one", autocomplete: "off" });

function caller(path, method, { parameters = [], requestBody }) {
  const fields = parameters.map(({ name, required }) => h("input", { "aria-label": name, placeholder: name, required: required && "" }));
  const example = bodyType(requestBody)?.examples?.[0] ?? {};
  const body = requestBody && h("textarea", { "aria-label": "Body", rows: 3 }, JSON.stringify(example));
  const reply = h("pre", { hidden: "", tabindex: 0, "aria-live": "polite" });

  async function call() {
    const given = parameters.map((parameter, place) => ({ ...parameter, value: fields[place].value })).filter(({ value }) => value);
    const filled = path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(given.find((own) => own.name === name).value));
    const url = new URL(`.${filled}`, location.origin + location.pathname);
    url.search = new URLSearchParams(given.filter((own) => own.in === "query").map(({ name, value }) => [name, value]));
    const headers = { ...body && { "Content-Type": "application/json" }, ...token.value && { Authorization: `Bearer ${token.value}` } };
    try {
      const response = await fetch(url, { method: method.toUpperCase(), headers, body: body?.value, signal: AbortSignal.timeout(30000) });
      const isJson = response.headers.get("Content-Type") === "application/json";
      const text = isJson ? JSON.stringify(await response.json(), null, 2) : await response.text();
      reply.textContent = `${response.status}\n${text.slice(0, SHOWN_CHARACTERS)}${text.length > SHOWN_CHARACTERS ? "…" : ""}`;
    } catch {
      reply.textContent = "The service cannot be reached.";
    }
    reply.hidden = false;
  }

  return h("details.call", { "data-route": `${method} ${path}` }, h("summary.soft", {}, "Call it"), form(call, fields, body, h("button", {}, "Send")), reply);
}

const operation = ([path, method, details]) => [
  h("div", {}, badge(method.toUpperCase(), method === "get" ? "badge" : "warm"), " ", h("code", {}, path)),
  h("p", {}, details.description?.replaceAll("`", "")),
  details.parameters?.filter((parameter) => parameter.in === "query").map(({ name, schema }) => line(name, schema)),
  bodyType(details.requestBody) && line("body", bodyType(details.requestBody)),
  bodyType(details.responses[200]) && line("answer", bodyType(details.responses[200])),
  path !== "/api/stream" && caller(path, method, details),
];

const shape = ([name, schema]) => h("details", {}, h("summary", {}, name),
  Object.entries(schema.properties ?? {}).map(([field, details]) => line(field, details)));

export default function reference() {
  const page = h("div.columns.wide-first");
  const render = ({ paths, components }) => [
    card("Routes", list(Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map((method) => [path, ...method])), operation)),
    card("Shapes", list(Object.entries(components.schemas), shape)),
  ];
  return {
    title: "API",
    whole: true,
    nodes: [h("div.row.spread", {}, h("h1", {}, "API"), h("a", { href: "openapi.json" }, "openapi.json")), h("div.row", {}, token), page],
    load: async () => fill(page, await api("openapi.json"), render),
  };
}
