import { expect, test } from 'vitest';
import { nextStatus } from '../../src/controller/status.js';
import { clip } from '../../src/util/text.js';

const good = { state: 'ready', reason: 'Reconciled', message: '' } as const;
const bad = { state: 'failed', reason: 'ReconcileError', message: 'boom' } as const;
const long = '2020-01-01T00:00:00Z';
const stored = (status: 'True' | 'False') => ({
  url: 'old',
  observedGeneration: 1,
  conditions: [
    { type: 'Ready', status, reason: 'Old', message: '', lastTransitionTime: long, observedGeneration: 1 },
  ],
});

test('the transition time moves only when the status does', () => {
  expect(nextStatus(stored('True'), undefined, good, 2)).toMatchObject({
    url: 'old',
    observedGeneration: 2,
    conditions: [{ reason: 'Reconciled', lastTransitionTime: long, observedGeneration: 2 }],
  });
  expect(nextStatus(stored('True'), undefined, bad, 2).conditions![0].lastTransitionTime).not.toBe(long);
});

test('an author cannot call a failure ready, nor keep an old failure alive by copying it', () => {
  const claim = { conditions: [{ type: 'Ready', status: 'True', reason: 'Trust' }] } as const;
  expect(nextStatus(undefined, claim, bad, 1).conditions).toMatchObject([
    { status: 'False', message: 'boom' },
  ]);
  expect(nextStatus(stored('False'), stored('False'), good, 1).conditions).toMatchObject([
    { status: 'True' },
  ]);
});

test('a long message is cut between characters', () => {
  expect(clip('ab😀😀', 4)).toBe('ab…');
  expect(clip('ab😀', 4)).toBe('ab😀');
});
