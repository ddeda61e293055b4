import { expect, test } from 'vitest';
import { observeVolume, type VolumeState } from '../../../../operators/shared/full-volume.js';

/** Looks at a volume of 1Gi every 30 s, and gives the capacity at which it is full. */
function watch() {
  let state: VolumeState | undefined;
  let now = Date.parse('2026-01-01T00:00:00Z');
  return (facts: object) =>
    (state = observeVolume({ capacity: '1Gi', ...facts }, state, (now += 30_000))).fullAt;
}
const writes = (failed: number, stored: number) => ({ usage: { memory: 0, writes: { failed, stored } } });
const crash = (finishedAt: string, message: string) => ({
  pod: {
    status: {
      containerStatuses: [{ name: 'a', lastState: { terminated: { exitCode: 1, finishedAt, message } } }],
    },
  },
});

test("Prometheus' volume is full from a new failed write until it stores a sample", () => {
  const look = watch();
  const answers = [
    writes(5, 10),
    writes(5, 20),
    writes(6, 20),
    writes(6, 20),
    {},
    writes(0, 0),
    writes(0, 1),
  ];
  expect(answers.map(look)).toEqual([undefined, undefined, '1Gi', '1Gi', '1Gi', '1Gi', undefined]);
});

test('one crash grows a volume once, and a crash for another cause never does', () => {
  const look = watch();
  expect(look(crash('2026-01-01T00:00:00Z', 'Bad file format'))).toBeUndefined();
  const first = crash('2026-01-01T00:00:40Z', 'open wal/1: no space left on device');
  expect(look(first)).toBe('1Gi');
  for (let times = 0; times < 3; times++) expect(look({ ...first, capacity: '2Gi' })).toBeUndefined();
  expect(look({ ...crash('2026-01-01T00:02:50Z', 'No space left on device'), capacity: '2Gi' })).toBe('2Gi');
  // The claim is replaced.
  expect([look({ capacity: undefined }), look({ capacity: '2Gi' })]).toEqual([undefined, undefined]);
});

test("Prometheus' share of its volume is told from 70% up, and kept while it gives no answer", () => {
  const usedAt = (share: number | undefined, before?: VolumeState) => {
    const usage = share === undefined ? undefined : { ...writes(0, 1).usage, disk: share * 2 ** 30 };
    return observeVolume({ capacity: '1Gi', usage }, before, 0).usedPercent;
  };
  expect([0.69, 0.701, 0.799, 0.8, 3].map((share) => usedAt(share))).toEqual([undefined, 70, 70, 80, 100]);
  expect([usedAt(undefined, { usedPercent: 80 }), usedAt(0.1, { usedPercent: 80 })]).toEqual([80, undefined]);
});
