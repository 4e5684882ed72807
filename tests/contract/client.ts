// A user's program, on the types that openapi-typescript generates. It must compile, and then run.

import createClient from "openapi-fetch";

import type { paths } from "./generated.js";

type Posted = {
  [P in keyof paths]: paths[P]["post"] extends { responses: { 200: { content: infer C } } }
    ? C[keyof C]
    : never;
};
/** The paths whose reply has no type. */
type Untyped = { [P in keyof Posted]: unknown extends Posted[P] ? P : never }[keyof Posted];
export const everyReplyIsTyped: [Untyped] extends [never] ? true : Untyped = true;

/** A reply is text in the other formats. */
function json<T>({ data, error }: { data?: T | string; error?: { detail: string } }): T {
  if (data === undefined || typeof data === "string") throw new Error(error?.detail);
  return data;
}

export async function run(baseUrl: string) {
  const client = createClient<paths>({ baseUrl });
  const y = [0, 0, 0, 4, 4, null];
  const X = [[0], [1], [2]];

  const flsa = json(await client.POST("/v1/flsa", { body: { y, lambda2: 1 } }));
  const puffed = json(await client.POST("/v1/preconditioned", { body: { y, lambda: 1 } }));
  const steps = json(await client.POST("/v1/segment", { body: { y, penalty: 1 } }));
  const body = { X, y: [1, 3, 5], lambda1: 0, lambda2: 0 };
  const line = json(await client.POST("/v1/regression", { body }));
  const csv = await client.POST("/v1/flsa", {
    params: { query: { format: "csv" } },
    body: { y },
    parseAs: "text",
  });
  // @ts-expect-error: regression has no SEG.
  const seg = await client.POST("/v1/regression", { params: { query: { format: "seg" } }, body });
  // @ts-expect-error: the name is misspelt.
  void flsa.segmants;

  const ends: (number[] | undefined)[] = [flsa, puffed, steps].map(({ segments }) =>
    segments?.map(({ end }) => end),
  );
  const slope: number | undefined = line.coefficients?.[0];
  return { ends, slope, header: csv.data?.split("\n")[0], refused: seg.error?.field };
}
