// The API's reference, drawn from its OpenAPI schema.

import { api } from "../api.js";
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

const operation = ([path, method, details]) => [
  h("div", {}, badge(method.toUpperCase(), method === "get" ? "badge" : "warm"), " ", h("code", {}, path)),
  h("p", {}, details.description?.replaceAll("`", "")),
  details.parameters?.filter((parameter) => parameter.in === "query").map(({ name, schema }) => line(name, schema)),
  bodyType(details.requestBody) && line("body", bodyType(details.requestBody)),
  bodyType(details.responses[200]) && line("answer", bodyType(details.responses[200])),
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
    nodes: [h("div.row.spread", {}, h("h1", {}, "API"), h("a", { href: "openapi.json" }, "openapi.json")), page],
    load: async () => fill(page, await api("openapi.json"), render),
  };
}
