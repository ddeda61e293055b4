import { describe, expect, test } from 'vitest';
import { nextStatus, readyCondition } from '../../../src/controller/status.js';
import { fitMessage } from '../../../src/kube/refusal.js';
import { explain, stackOf } from '../../../src/util/errors.js';

const caused = (message: string, cause: unknown) => new Error(message, { cause });

test.each([
  [caused('a', caused('b', 'c')), 'a: b: c'],
  [caused('GET failed: timeout', caused('timeout', new Error('no route'))), 'GET failed: timeout: no route'],
  [caused('fetch failed', new AggregateError([new Error('v4'), new Error('v6')])), 'fetch failed: v4; v6'],
  [new AggregateError([caused('x', 'y'), 'z', 'z'], 'All failed', { cause: 'w' }), 'All failed: x: y; z: w'],
  [caused('query', { message: 'plain object', password: 'unseen' }), 'query: plain object'],
  [caused('parse', new RangeError()), 'parse: RangeError'],
  [caused('nothing below', null), 'nothing below'],
  [Object.create(null), 'an object that has no message'],
])('an error is told with its causes and parts: %#', (error, text) => expect(explain(error)).toBe(text));

test('a chain that leads back to itself, and a crowd of parts, come to an end', () => {
  const first = new Error('first');
  first.cause = caused('second', first);
  expect(explain(first)).toBe('first: second');
  expect(stackOf(first).match(/Error: \w+/g)).toEqual(['Error: first', 'Error: second']);
  const crowd = new AggregateError(Array.from({ length: 100 }, (_, index) => new Error(`e${index}`)));
  expect(explain(crowd)).toMatch(/^e0; e1; .* e18; and 81 more$/);
});

describe('a long refusal', () => {
  const struct = `core.PodTemplateSpec{${'Name:"a: }", '.repeat(20_000)}}`;
  const head = 'Job.batch "run" is invalid: ';

  test('keeps the cause of each fault in status', () => {
    const message = `${head}[spec.template: Invalid value: ${struct}: field is immutable, spec.selector: Invalid value: ${struct}: must match]`;
    const status = nextStatus(
      undefined,
      undefined,
      { state: 'failed', reason: 'ReconcileError', message },
      1,
    );
    expect(readyCondition(status)?.message).toBe(
      `${head}field is immutable (spec.template); must match (spec.selector)`,
    );
  });

  test("is summarized also when it is a webhook's", () => {
    const denied = 'admission webhook "a.io" denied the request: ';
    for (const start of [denied, denied + head])
      expect(fitMessage(`${start}spec: Invalid value: ${struct}: no`, 500)).toBe(`${start}no (spec)`);
  });

  test('keeps both ends when it cannot be read, and a short one stays as it is', () => {
    expect(fitMessage(`${head}spec: Invalid value: {${struct}: the cause`, 200)).toMatch(
      /^Job\.batch.*….*: the cause$/,
    );
    const short = `${head}spec.a: Invalid value: 1: too small`;
    expect(fitMessage(short, 200)).toBe(short);
  });
});
