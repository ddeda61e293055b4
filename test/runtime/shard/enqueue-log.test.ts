import { expect, test } from 'vitest';
import { enqueuedAnnotation, EnqueueLog } from '../../../src/runtime/shard/enqueue-log.js';

const resources = ['pots.example.com', 'pans.example.com'];
const pot = (name: string) => ({ resource: resources[0]!, namespace: 'a', name });
const replicas = () => [new EnqueueLog(resources), new EnqueueLog(resources)] as const;

test('a shard hears of each request once, and of a repeat again', () => {
  const [leader, shard] = replicas();
  for (const name of ['one', 'two', 'one']) leader.add(pot(name));
  expect(shard.news(leader.annotations)).toEqual([pot('two'), pot('one')]);
  expect(shard.news(leader.annotations)).toEqual([]);
  leader.add(pot('two'));
  expect(shard.news(leader.annotations)).toEqual([pot('two')]);
  expect(leader.news(leader.annotations)).toEqual([]);
});

test('a new leader counts from the start', () => {
  const [leader, shard] = replicas();
  for (const name of ['one', 'two']) leader.add(pot(name));
  shard.news(leader.annotations);
  const [next] = replicas();
  next.add(pot('three'));
  expect(shard.news(next.annotations)).toEqual([pot('three')]);
});

test('a shard that has missed a request passes over everything, and the Lease stays small', () => {
  const [leader, shard] = replicas();
  for (let count = 0; count < 5000; count++) leader.add(pot(String(count).padEnd(253, 'x')));
  expect(leader.annotations[enqueuedAnnotation]!.length).toBeLessThan(50_000);
  expect(shard.news(leader.annotations)).toEqual(resources.map((resource) => ({ resource })));
  leader.add(pot('one'));
  expect(shard.news(leader.annotations)).toEqual([pot('one')]);
});

test('what no shard could act on is not published', () => {
  const [leader] = replicas();
  leader.add({ resource: 'shelves.example.com' });
  leader.add(pot('x'.repeat(254)));
  expect(leader.annotations).toEqual({});
});

test.each(['', '{', 'null', '{"requests":1}'])('an annotation that reads %j asks for nothing', (text) => {
  expect(replicas()[0].news({ [enqueuedAnnotation]: text })).toEqual([]);
});
