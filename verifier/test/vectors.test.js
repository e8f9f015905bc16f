/** The format's conformance vectors, through the command line's batch mode. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";

const path = (name) => fileURLToPath(new URL(name, import.meta.url));

test("conformance vectors", (t) => {
  const copy = fs.mkdtempSync(join(tmpdir(), "vectors-"));
  t.after(() => fs.rmSync(copy, { recursive: true }));
  fs.cpSync(path("../../schemas/vectors"), copy, { recursive: true });
  for (const name of fs.readdirSync(copy, { recursive: true })) {
    if (!name.endsWith(".gz")) continue;
    const packed = join(copy, name);
    fs.writeFileSync(packed.slice(0, -3), gunzipSync(fs.readFileSync(packed)));
    fs.rmSync(packed);
  }

  const vectors = JSON.parse(fs.readFileSync(join(copy, "index.json")));
  const requests = vectors.map((vector, i) => {
    const since = vector.since === undefined ? [] : [join(copy, `since-${i}`)];
    for (const file of since) fs.writeFileSync(file, vector.since);
    return `${JSON.stringify({ path: join(copy, vector.path), key: vector.key, since })}\n`;
  });
  const options = { input: requests.join(""), encoding: "utf8", timeout: 120_000 };
  const output = execFileSync(process.execPath, [path("../cli.js"), "--batch"], options);
  const results = output.trimEnd().split("\n").map((line) => JSON.parse(line));

  assert.equal(results.length, vectors.length);
  const differences = vectors.flatMap(({ path, result, code }, i) => {
    const got = results[i];
    if (got.result === result && got.code === code) return [];
    return [`${path}: expected ${result} ${code}, got ${got.result} ${got.code}: ${got.message}`];
  });
  assert.deepEqual(differences, []);
  t.diagnostic(`${vectors.length} vectors`);
});
