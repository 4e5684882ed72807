// The API reference, drawn from the service's own OpenAPI document.

import { getJson, postForJson, urlOf } from "../base/client.js";
import { curlCommand } from "../base/curl.js";
import { button, element, find } from "../base/dom.js";
import { Activity } from "../widgets/activity.js";
import { layOutJson } from "./json.js";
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
  const activity = new Activity(view);
  const send = () =>
    activity.run({
      label: `Sending to ${path}`,
      failure: `The example of ${path} got no answer.`,
      async work({ signal }) {
        reply.hidden = true;
        reply.textContent = layOutJson(await postForJson(call, signal));
        reply.hidden = false;
      },
    });
  return [
    element("h3", {}, "Example"),
    element("pre", {}, command),
    button("Send it", send),
    reply,
  ];
}

/**
 * The command for a file, which names a column for each array that is required.
 * @param {string} path
 * @param {Operation} operation
 * @param {Schema} body
 * @param {import("./schema.js").Field[]} columns
 */
function tableCommand(path, { security }, { required }, columns) {
  const needed = columns.filter(({ name }) => required?.includes(name));
  const named = (needed.length ? needed : columns.slice(0, 1)).map(
    ({ name }) => `${name}=${name === "X" ? "FIRST:LAST" : "COLUMN"}`,
  );
  return curlCommand({
    url: `${urlOf({ path: `.${path}` })}?${named.join("&")}`,
    type: "text/csv",
    fileName: "data.csv",
    needsToken: Boolean(security?.length),
  });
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
  /** @param {(inBody: Schema | undefined, description: string) => boolean} test */
  const inQuery = (test) => {
    const members = (operation.parameters ?? [])
      .filter(({ name, description }) => test(body.properties?.[name], description))
      .map(({ name, description, schema }) => [name, { ...schema, description }]);
    return fieldsOf({ properties: Object.fromEntries(members) }, {});
  };
  // An array of the body is in the query too, where it names a table's columns instead.
  const columns = inQuery((inBody, text) => inBody !== undefined && inBody.description !== text);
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
    ...fieldList("With a table as the body, the query names its columns", columns),
    ...(columns.length ? [element("pre", {}, tableCommand(path, operation, body, columns))] : []),
    ...fieldList(
      "Only in the query",
      inQuery((inBody) => !inBody),
    ),
    ...otherTypes("Bodies other than JSON", takes),
    ...fieldList("Reply", fieldsOf(gives["application/json"]?.schema ?? {}, components)),
    ...otherTypes("Replies other than JSON", gives),
  );
}

/** @param {import("../widgets/activity.js").Job} job */
async function load({ signal }) {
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
}

export function startReferenceView() {
  const failure = "The reference was not loaded.";
  new Activity(view).run({ label: "Loading the reference", failure, work: load });
}
