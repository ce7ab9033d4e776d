// Whatever a server does, a page gets right shadows or one clear error.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { type Handler, rangeOf, sendRange } from "../shot/server.ts";
import { call, packs, server, withPage } from "./harness.ts";
import type { Outcome } from "./in-page/plain.ts";

/** The header, the index and the coarsest levels. */
const OPENING_REQUESTS = 3;

interface Case {
  /** `count` is how many requests came before. */
  answer: (count: number) => Handler;
  error?: RegExp;
  /** Whether the shadows must end up with all their detail. */
  isRight: boolean;
}

function cases(first: Buffer, second: Buffer): Record<string, Case> {
  const ranges =
    (file: Buffer, headers: Record<string, string> = {}): Handler =>
    (request, response) => {
      sendRange(request, response.setHeaders(new Map(Object.entries(headers))), file);
    };
  const whole =
    (file: Buffer): Handler =>
    (_request, response) =>
      void response.end(file);
  const refuse =
    (status: number): Handler =>
    (_request, response) =>
      void response.writeHead(status).end();
  const gzipped = { "Content-Encoding": "gzip" };
  const compressEach: Handler = (request, response) => {
    const { bytes, contentRange } = rangeOf(request, first);
    response.writeHead(contentRange ? 206 : 200, {
      ...gzipped,
      ...(contentRange && { "Content-Range": contentRange }),
    });
    response.end(gzipSync(bytes));
  };
  const slowly: Handler = async (request, response) => ranges(first)(await setTimeout(200, request), response);
  const drop: Handler = (request, response) => {
    response.writeHead(206, { "Content-Length": rangeOf(request, first).bytes.length });
    response.write("x", () => response.destroy());
  };
  const later = (before: Handler, after: Handler) => (count: number) => (count < OPENING_REQUESTS ? before : after);
  return {
    "serves ranges": { answer: () => ranges(first), isRight: true },
    "ignores ranges": { answer: () => whole(first), isRight: true },
    "compresses each reply": { answer: () => compressEach, isRight: true },
    "compresses all but short replies": { answer: later(ranges(first), compressEach), isRight: true },
    "serves ranges of the compressed file": { answer: () => ranges(gzipSync(first), gzipped), isRight: true },
    "is slow": { answer: () => slowly, isRight: true },
    "has mirrors whose tags differ": { answer: (count) => ranges(first, { ETag: `"${count}"` }), isRight: true },
    "drops a reply": { answer: (count) => (count === OPENING_REQUESTS ? drop : ranges(first)), isRight: true },
    "fails for a moment": {
      answer: (count) => (count === OPENING_REQUESTS ? refuse(503) : ranges(first)),
      error: /pack\.sdfv: the server answered 503/,
      isRight: true,
    },
    "lacks the pack": { answer: () => refuse(404), error: /404/, isRight: false },
    "sends a page": {
      answer: () => whole(Buffer.from("<!doctype html>".repeat(9))),
      error: /not a shad/,
      isRight: false,
    },
    "replaces the pack": {
      answer: later(ranges(first, { ETag: '"a"' }), ranges(second, { ETag: '"b"' })),
      error: /replaced while it streamed/,
      isRight: false,
    },
    "replaces the pack with no sign": {
      answer: later(ranges(first), ranges(second)),
      error: /pack\.sdfv: .*(damaged|cut short)/,
      isRight: false,
    },
  };
}

void test("a server that", (context) =>
  withPage(async (page) => {
    await call(page, "plain", "bakeBlocks");
    for (const [name, { answer, error, isRight }] of Object.entries(cases(packs.get("first")!, packs.get("second")!))) {
      await context.test(name, async () => {
        let count = 0;
        server.routes.set("/pack.sdfv", (request, response) => answer(count++)(request, response));
        const outcome = (await call(page, "plain", "stream", "/pack.sdfv")) as Outcome;
        assert.equal(outcome.errors.length, error ? 1 : 0, outcome.errors.join("\n"));
        assert.match(outcome.errors.join(), error ?? /^$/);
        assert.equal(outcome.ofSecond, 0);
        assert.ok(outcome.isRight || !isRight);
      });
    }
  }));
