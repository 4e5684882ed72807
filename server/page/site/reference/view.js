// The API reference, drawn from the service's own OpenAPI document.

import { getJson, post, urlOf } from "../base/client.js";
import { curlCommand } from "../base/curl.js";
import { button, element, find } from "../base/dom.js";
import { Activity } from "../widgets/activity.js";
import { fieldsOf } from "./schema.js";

/** @typedef {import("./schema.js").Schema} Schema */
/** @typedef {Record<string, {schema?: Schema, example?: unknown} | undefined>} Content */

/**
 * @typedef {object} Operation
 * @property {string} summary
 * @property {string} [description]
 * @property {unknown[]} [security]
 * @property {{name: string, description: string, schema: Schema}[]} [parameters]
 * @property {{content: Content}} [requestBody]
 * @property {Record<string, {content?: Content}>} responses
 */

const view = find("reference-view", HTMLElement);
const activity = new Activity(view);

/**
 * Descriptions put code between backticks.
 * @param {string} text
 */
function prose(text) {
  return text.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part));
}

/**
 * @param {string} title
 * @param {import("./schema.js").Field[]} fields
 */
function fieldList(title, fields) {
  const rows = fields.map(({ name, depth, type, note, description }) =>
    element(
      "div",
      { className: depth > 0 ? "nested" : "" },
      element("dt", {}, element("code", {}, name), element("small", {}, note)),
      element("dd", {}, ...prose(description)),
      element("dd", { className: "type" }, type),
    ),
  );
  return rows.length
    ? [element("h3", {}, title), element("dl", { className: "fields" }, ...rows)]
    : [];
}

/**
 * @param {string} title
 * @param {Content} content
 */
function otherTypes(title, content) {
  const fields = Object.entries(content)
    .filter(([type]) => type !== "application/json")
    .map(([name, media]) => {
      return { name, depth: 0, type: "", note: "", description: media?.schema?.description ?? "" };
    });
  return fieldList(title, fields);
}

/**
 * @param {string} path
 * @param {Operation} operation
 */
function exampleOf(path, { requestBody, security }) {
  const [type, media] =
    Object.entries(requestBody?.content ?? {}).find(([, m]) => m?.example) ?? [];
  if (!type || !media) return [];
  const text = typeof media.example === "string" ? media.example : JSON.stringify(media.example);
  const call = { path: `.${path}`, body: new Blob([text], { type }) };
  const command = curlCommand({
    url: urlOf(call),
    type,
    text,
    needsToken: Boolean(security?.length),
  });
  const reply = element("pre", { hidden: true, role: "status" });
  const send = () =>
    activity.run("Sending", async ({ signal }) => {
      reply.textContent = await (await post(call, signal)).text();
      reply.hidden = false;
    });
  return [
    element("h3", {}, "Example"),
    element("pre", {}, command),
    button("Send it", send),
    reply,
  ];
}

/**
 * @param {string} path
 * @param {string} verb
 * @param {Operation} operation
 * @param {Record<string, Schema>} components
 */
function describeOperation(path, verb, operation, components) {
  const takes = operation.requestBody?.content ?? {};
  const gives = operation.responses["200"].content ?? {};
  const body = takes["application/json"]?.schema ?? {};
  const inQuery = (operation.parameters ?? [])
    .filter(({ name }) => !body.properties?.[name])
    .map(({ name, description, schema }) => [name, { ...schema, description }]);
  const summary = element(
    "summary",
    {},
    element("span", { className: "verb" }, verb.toUpperCase()),
    element("code", {}, path),
    element("span", {}, operation.summary),
  );
  return element(
    "details",
    { className: "card operation" },
    summary,
    element("p", {}, ...prose(operation.description ?? "")),
    ...exampleOf(path, operation),
    ...fieldList("Parameters", fieldsOf(body, components)),
    ...fieldList("Only in the query", fieldsOf({ properties: Object.fromEntries(inQuery) }, {})),
    ...otherTypes("Bodies other than JSON", takes),
    ...fieldList("Reply", fieldsOf(gives["application/json"]?.schema ?? {}, components)),
    ...otherTypes("Replies other than JSON", gives),
  );
}

export function startReferenceView() {
  activity.run("Loading the reference", async ({ signal }) => {
    const { info, paths, components } = await getJson("openapi.json", signal);
    /** @type {[string, Record<string, Operation>][]} */
    const entries = Object.entries(paths);
    const operations = entries.flatMap(([path, verbs]) =>
      Object.entries(verbs).map(([verb, operation]) =>
        describeOperation(path, verb, operation, components.schemas),
      ),
    );
    find("reference-version", HTMLElement).textContent = info.version;
    find("reference-about", HTMLElement).replaceChildren(...prose(info.description));
    find("operations", HTMLElement).replaceChildren(...operations);
    find("errors", HTMLElement).replaceChildren(
      element("p", {}, components.responses.Problem.description),
      ...fieldList("Reply", fieldsOf(components.schemas.Problem, {})),
    );
  });
}
