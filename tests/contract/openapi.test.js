// The OpenAPI document is valid, and the service's real replies are as it says.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import Ajv from "ajv/dist/2020.js";

import { scratchFolder, startService } from "../support/service.js";
import { REQUESTS } from "./requests.js";

const service = await startService();
after(() => service.stop());
const documentOf = async ({ url }) => (await fetch(`${url}/openapi.json`)).json();
const document = await documentOf(service);
const ajv = new Ajv({ allowUnionTypes: true, keywords: ["components"] });

function lint(t, content) {
  const file = join(scratchFolder(t), "openapi.json");
  writeFileSync(file, JSON.stringify(content));
  const env = { ...process.env, REDOCLY_TELEMETRY: "off", REDOCLY_SUPPRESS_UPDATE_NOTICE: "true" };
  const options = ["lint", "--extends=spec", file];
  return spawnSync("node_modules/.bin/redocly", options, { env, encoding: "utf8" });
}

function assertMatches(schema, value) {
  const matches = ajv.compile({ ...schema, components: document.components });
  assert.ok(matches(value), ajv.errorsText(matches.errors));
}

/** Gives the reply's status, having checked its type and its body against the document. */
async function check(path, { query = "", type = "application/json", body }) {
  const operation = document.paths[path].post;
  for (const name of new URLSearchParams(query).keys()) {
    assert.ok(
      operation.parameters.some((each) => each.name === name),
      `${name} is described`,
    );
  }
  assert.ok(operation.requestBody.content[type], `a body of ${type} is described`);
  const reply = await fetch(`${service.url}${path}?${query}`, {
    method: "POST",
    headers: { "Content-Type": type },
    body: type === "application/json" ? JSON.stringify(body) : body,
  });
  const listed = operation.responses[reply.status] ?? operation.responses["4XX"];
  const { content } = listed.$ref ? document.components.responses.Problem : listed;
  const [replyType] = reply.headers.get("Content-Type").split(";");
  const text = await reply.text();
  assert.ok(content[replyType], `a reply of ${replyType} is described`);
  if (replyType.endsWith("json")) assertMatches(content[replyType].schema, JSON.parse(text));
  return { status: reply.status, text };
}

async function assertServed(path, request) {
  const schema = document.paths[path].post.requestBody.content["application/json"]?.schema;
  if ((request.type ?? "application/json") === "application/json")
    assertMatches(schema, request.body);
  const { status, text } = await check(path, request);
  assert.equal(status, 200, text);
}

test("the document is valid OpenAPI 3.1, with a token or without", async (t) => {
  const tokenFile = join(scratchFolder(t), "token");
  writeFileSync(tokenFile, "secret");
  const guarded = await startService("--token-file", tokenFile);
  t.after(() => guarded.stop());
  for (const content of [document, await documentOf(guarded)]) {
    const { status, stdout, stderr } = lint(t, content);
    assert.equal(status, 0, stdout + stderr);
  }
});

test("the validators refuse what is wrong", (t) => {
  assert.match(lint(t, { ...document, components: {} }).stdout, /Can't resolve \$ref/);
  const { schema } = document.paths["/v1/flsa"].post.responses[200].content["application/json"];
  assert.throws(() => assertMatches(schema, { segments: [{ start: 0 }] }), /required/);
  assert.throws(() => assertMatches(schema, { undescribed: 1 }), /additional/);
});

for (const [path, { get, post }] of Object.entries(document.paths)) {
  if (get) {
    test(`GET ${path}`, async () => assert.equal((await fetch(service.url + path)).status, 200));
  }
  if (!post) continue;
  test(`POST ${path}`, async () => {
    const examples = Object.entries(post.requestBody.content).filter(([, media]) => media.example);
    assert.ok(examples.length > 0, "it has an example");
    for (const [type, { example }] of examples) await assertServed(path, { type, body: example });
    for (const request of REQUESTS[path]) await assertServed(path, request);
    const [[type, { example }]] = examples;
    const listed = post.parameters.find(({ name }) => name === "format").schema.enum;
    for (const format of ["json", "binary", "csv", "seg"]) {
      const { status } = await check(path, { query: `format=${format}`, type, body: example });
      assert.equal(status, listed.includes(format) ? 200 : 400, format);
    }
    assert.equal((await check(path, { type, body: "" })).status, 400);
  });
}
