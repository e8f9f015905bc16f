/** Ledgers whose signatures all hold, with true and with false verdicts. */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { createDerivation, verifyLedger } from "../src/index.js";
import { bytes, createLedger, zip } from "./writer.js";

const path = (name) => fileURLToPath(new URL(name, import.meta.url));
const rule = (name, args, version = 1) => ({ name, version, args });
const PLAIN = { name: "s", parser: rule("auto"), matcher: rule("normalised") };
const FAILED = { text: null, error: "timed out" };

function openRun({ ledger = createLedger(), scorer = PLAIN, planned = 1 } = {}) {
  const add = (kind, of, body) => ledger.add(JSON.stringify(body), kind, of);
  const run = add("run", null, { model: "m", task: "t", scorers: [scorer], planned });
  const attempt = { item: "a", repeat: 1 };
  function respond(response, prompt) {
    const asked = add("prompt", run, { ...attempt, input: "?", expected: "4", ...prompt });
    return add("response", asked, typeof response === "string" ? { text: response } : response);
  }
  function decide(response, outcome, verdict) {
    const parse = add("parse", response, { scorer: "s", status: "answer" });
    return add("verdict", parse, { ...attempt, scorer: "s", outcome, answerable: true, ...verdict });
  }
  const close = (counts) => add("close", run, { status: "finished", counts: { s: counts } });
  const correct = (other, counts) => add("correction", run, { scorer: other, counts: { s: counts } });
  return { ledger, run, add, respond, decide, close, correct };
}

async function derive({ key, folder }, files = folder()) {
  const derivation = createDerivation();
  assert.equal((await verifyLedger({ files, key, onRecord: derivation.add })).result, "valid");
  return derivation.finish();
}

function deriveWithout(ledger, seq) {
  const chain = ledger.lines.with(seq, bytes(ledger.leaves[seq], "}\n"));
  const withheld = [{ reason: "private", records: [[seq, seq]] }];
  return derive(ledger, ledger.withManifest(ledger.folder(chain), { withheld }));
}

async function assertFault(ledger, code, record) {
  const found = await derive(ledger);
  assert.deepEqual([found.result, found.code, found.record], ["invalid", code, record]);
}

function cli(...args) {
  const { status, stdout } = spawnSync(process.execPath, [path("../cli.js"), ...args]);
  return { status, ...JSON.parse(stdout) };
}

test("a signed but false verdict fails only when derivation is asked for", (t) => {
  const { ledger, respond, decide } = openRun();
  const verdict = decide(respond("Answer: 5"), "correct");
  const folder = fs.mkdtempSync(join(tmpdir(), "derive-"));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  const bundle = join(folder, "evals.zip");
  fs.writeFileSync(bundle, zip(ledger.withManifest(ledger.folder())));

  assert.equal(cli(bundle, "--key", ledger.key).status, 0);
  const found = cli(bundle, "--key", ledger.key, "--derive", "--recount");
  assert.deepEqual(
    [found.status, found.result, found.code, found.record, found.integrity, found.rates],
    [1, "invalid", "verdict-mismatch", verdict, "valid", null],
  );
  const foreign = cli(bundle, "--key", createLedger().key, "--derive");
  assert.deepEqual([foreign.code, foreign.derivation], ["wrong-key", null]);
});

test("a verdict must be about its own attempt", async () => {
  for (const change of [{ item: "b" }, { repeat: 2 }, { answerable: false }, { tags: { a: "b" } }]) {
    const { ledger, respond, decide } = openRun();
    await assertFault(ledger, "verdict-mismatch", decide(respond("4"), "correct", change));
  }
});

test("interleaved runs, retries, shapes and errors", async () => {
  const shapes = { sum: { parser: rule("last-number"), matcher: rule("exact") } };
  const first = openRun({ scorer: { ...PLAIN, shapes, errors: "wrong" }, planned: 2 });
  const second = openRun({ ledger: first.ledger });
  const sum = { tags: { shape: "sum" } };
  first.decide(first.respond({ ...FAILED, text: " \n" }, sum), "wrong", sum);
  const responses = [first.respond("2 and 2 make 4", sum), second.respond("2 and 2 make 4", sum)];
  second.decide(responses[1], "wrong", sum);
  first.decide(responses[0], "correct", sum);
  first.close({ correct: 1, missing: 1 });
  second.close({ wrong: 1 });
  const { result, derived } = await derive(first.ledger);
  assert.deepEqual([result, derived], ["valid", 3]);
});

test("a judge's reply decides, after a call to it that failed", async () => {
  const judge = rule("grade", { grades: { C: "correct", I: "wrong" }, shapes: [] });
  for (const [outcome, result] of [["correct", "valid"], ["wrong", "invalid"]]) {
    const { ledger, add, respond, decide } = openRun({ scorer: { ...PLAIN, judge } });
    const response = respond("four");
    for (const reply of [FAILED, { text: "GRADE: C" }]) {
      add("judge-response", add("judge-prompt", response, { scorer: "s", input: "?" }), reply);
    }
    decide(response, outcome);
    assert.equal((await derive(ledger)).result, result);
  }
});

test("a correction rests on the first reply of the judging that it names", async () => {
  const { ledger, run, add, respond, decide, close, correct } = openRun();
  const response = respond("The number of seasons.");
  decide(response, "wrong");
  const closed = close({ wrong: 1 });
  const [kind, stern] = [add("judging", closed, {}), add("judging", closed, {})];
  const ask = (judging, reply) => add("judging-response", add("judging-prompt", response, { judging }), reply);
  const grades = { C: "correct", I: "wrong" };
  const judgedBy = (judging) => ({ ...PLAIN, judge: rule("grade", { grades, judging }, 2) });

  ask(kind, FAILED);
  correct(judgedBy(kind), { ungraded: 1 });
  const sternReply = ask(stern, { text: "GRADE: I" });
  ask(kind, { text: "GRADE: C" });
  ask(kind, { text: "GRADE: I" });
  correct(judgedBy(kind), { correct: 1 });
  correct(judgedBy(stern), { wrong: 1 });
  assert.equal((await derive(ledger)).result, "valid");
  assert.match((await deriveWithout(ledger, sternReply)).not_derived[0].why, /withheld/);
  correct(judgedBy(run), { correct: 1 });
  assert.match((await derive(ledger)).not_derived[0].why, /no earlier judging/);
  await assertFault(ledger, "count-mismatch", correct(judgedBy(stern), { correct: 1 }));
});

test("a correction is counted without the items that it leaves out, and by its keys", async () => {
  function amended(items, counts) {
    const { ledger, run, add, respond, decide, close, correct } = openRun({ planned: 4 });
    const groups = [{ items: ["a", "b"], repeats: [1] }, { items: ["unasked"], repeats: [1, 2] }];
    add("plan", run, { groups });
    decide(respond("5"), "wrong");
    decide(respond("6", { item: "b" }), "wrong", { item: "b" });
    close({ wrong: 2, missing: 2 });
    return [ledger, correct({ ...PLAIN, matcher: rule("normalised", { items }) }, counts)];
  }
  const result = async (...given) => (await derive(amended(...given)[0])).code;
  const items = { leave_out: ["b", "unasked"], keys: { a: "5" } };
  assert.equal(await result(items, { correct: 1 }), null);
  assert.equal(await result(items, { wrong: 1 }), "count-mismatch");
  assert.equal(await result({ leave_out: ["c"] }, { wrong: 2, missing: 2 }), "bad-correction");
  assert.equal(await result({ weights: {} }, { correct: 1 }), "not-recomputable");
});

test("the counts of a close and of a correction follow from the responses", async () => {
  const { ledger, respond, decide, close, correct } = openRun();
  decide(respond("It is 4"), "wrong");
  close({ wrong: 1 });
  correct({ ...PLAIN, parser: rule("last-number") }, { correct: 1 });
  assert.equal((await derive(ledger)).result, "valid");
  correct({ ...PLAIN, parser: rule("auto", {}, 99) }, { correct: 1 });
  assert.equal((await derive(ledger)).result, "unchecked");
  await assertFault(ledger, "count-mismatch", correct(PLAIN, { correct: 1 }));

  const other = openRun();
  other.decide(other.respond("5"), "wrong");
  await assertFault(other.ledger, "count-mismatch", other.close({ correct: 1 }));
});

test("records out of place", async () => {
  for (const [code, write] of [
    ["orphan-record", ({ decide, respond }) => decide(respond("4"), "correct", { scorer: "t" })],
    ["orphan-record", ({ add, run }) => add("verdict", run, {})],
    ["orphan-record", ({ decide, respond }) => {
      const response = respond("5");
      decide(response, "wrong");
      return decide(response, "correct");
    }],
    ["second-response", ({ respond }) => [respond("5"), respond("4")][1]],
    ["missing-verdict", ({ respond, close }) => [respond("5"), close({ wrong: 1 })][0]],
    ["invalid-record", ({ add }) => add("run", null, { scorers: [7] })],
  ]) {
    const run = openRun();
    await assertFault(run.ledger, code, write(run));
  }
});

test("what is not derived is counted, and never passes", async () => {
  for (const [change, why] of [
    [{ parser: null, matcher: rule("inspect.match") }, /inspect\.match/],
    [{ parser: rule("auto", {}, 99) }, /version 99/],
    [{ parser: rule("auto", { greedy: true }) }, /greedy/],
    [{ matcher: rule("constructor") }, /constructor/],
    [{ errors: "correct" }, /scorer/],
  ]) {
    const { ledger, respond, decide } = openRun({ scorer: { ...PLAIN, ...change } });
    decide(respond("5"), "correct");
    const { result, derived, not_derived: [gap] } = await derive(ledger);
    assert.deepEqual([result, derived, gap.count], ["unchecked", 0, 1]);
    assert.match(gap.why, why);
  }
  assert.equal((await derive(createLedger())).code, "nothing-measured");
});

test("a withheld response is not derived, and a withheld verdict fails", async () => {
  const { ledger, respond, decide } = openRun();
  const response = respond("5");
  const verdict = decide(response, "correct");
  const { result, derived, not_derived: [gap] } = await deriveWithout(ledger, response);
  assert.deepEqual([result, derived, gap.why], ["unchecked", 0, "the records are withheld"]);
  assert.equal((await deriveWithout(ledger, verdict)).code, "withheld-structure");
});

test("the project's own ledgers", () => {
  const run = (ledger, key) =>
    cli(path(`../../${ledger}`), "--key", path(`../../${key}`), "--fast", "--derive");
  const audit = run("tests/frozen/escalation.ledger", "tests/frozen/escalation.vkey");
  assert.deepEqual([audit.status, audit.derivation.derived], [0, audit.derivation.verdicts]);
  for (const [ledger, key] of [
    ["v1.ledger", "v1.vkey"],
    ["a5296a3/evals.zip", "a5296a3/publisher.vkey"],
  ]) {
    const { status, derivation } = run(`tests/frozen/${ledger}`, `tests/frozen/${key}`);
    const gaps = derivation.not_derived.filter(({ correction }) => correction === null);
    const counted = gaps.reduce((sum, { count }) => sum + count, derivation.derived);
    assert.deepEqual([status, counted], [3, derivation.verdicts]);
    for (const { why } of gaps) assert.match(why, /withheld|"(harness|helm|inspect|lm-eval|promptfoo)\./);
  }
});
