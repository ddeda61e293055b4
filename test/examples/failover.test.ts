// The choices that one node cannot stage. test/e2e/failover.e2e.ts runs the example.
import { expect, test } from 'vitest';
import { choose } from '../../examples/failover/failover.js';

const replica = (name: string, offset: number): any => ({
  pod: { metadata: { name } },
  offset,
  isPrimary: false,
});
const primary = (name: string, offset: number) => ({ ...replica(name, offset), isPrimary: true });

test.each([
  ['the primary stays, though a replica was asked later', [replica('b', 9), primary('a', 8)], 'a', true, 'a'],
  ['it stays when its record is lost', [replica('b', 9), primary('a', 8)], undefined, true, 'a'],
  ['one that comes back does not take over again', [primary('a', 9), primary('b', 8)], 'b', true, 'b'],
  [
    'the replica with the most writes follows a lost one',
    [replica('b', 7), replica('c', 8)],
    'a',
    false,
    'c',
  ],
  ['it also follows one that has restarted', [replica('a', 0), replica('b', 7)], 'a', true, 'b'],
  ['no empty one is chosen while another may have the data', [replica('a', 0)], 'a', false, undefined],
  ['an empty one is chosen when all are empty', [replica('a', 0), replica('b', 0)], 'b', true, 'a'],
])('%s', (_name, servers, recorded, allAnswer, expected) => {
  expect(choose(servers, recorded, allAnswer)?.pod.metadata.name).toBe(expected);
});
