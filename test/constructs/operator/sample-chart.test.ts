import { ApiObject, Testing } from 'cdk8s';
import { Construct } from 'constructs';
import { expect, test } from 'vitest';
import { SampleChart } from '../../../constructs/operator/sample-chart.js';
import { Guestbook as GuestbookObject } from '../../../imports/example.my.domain.js';
import { Guestbook } from '../../../operators/guestbook/kind.js';
import { guestbookSample } from '../../../operators/guestbook/sample.js';
import { withVersion, z } from '../../../src/index.js';

function synth(fill: (chart: SampleChart) => unknown, kinds: any[] = [Guestbook]) {
  const app = Testing.app();
  const chart = new SampleChart(app, 'samples', { kinds, namespace: 'demo' });
  fill(chart);
  app.synthYaml();
  return chart.toJson();
}

const raw = (scope: Construct, apiVersion: string, spec: object, kind = 'Guestbook') =>
  new ApiObject(scope, 'a', { apiVersion, kind, metadata: { name: 'a' }, spec });

test('a good sample is written as it was given, with no defaults added', () => {
  const objects = synth(guestbookSample);
  expect(objects[0].spec.storage).toEqual({ type: 'Volume', size: '1Gi' });
  expect(objects[0].spec).not.toHaveProperty('replicas');
  expect(objects).toMatchSnapshot();
});

test('a bad sample fails synth with kind, name, field and cause, however deep it sits', () => {
  const props = { metadata: { name: 'lobby' }, spec: { title: 'T', replicas: 101 } };
  expect(() => synth((chart) => new GuestbookObject(new Construct(chart, 'group'), 'lobby', props))).toThrow(
    'Guestbook demo/lobby: spec.replicas is 101; use 0 to 100',
  );
});

test('an unknown field or version fails, and other kinds pass', () => {
  expect(() => synth((chart) => raw(chart, Guestbook.apiVersion, { title: 'T', titel: 1 }))).toThrow(
    'spec.titel is not a known field',
  );
  expect(() => synth((chart) => raw(chart, 'example.my.domain/v2', {}))).toThrow('use example.my.domain/v1');
  expect(synth((chart) => raw(chart, 'v1', { any: 1 }, 'Service'))).toHaveLength(1);
});

test('a sample in another version is held to that version', () => {
  const kind = withVersion(Guestbook, {
    version: 'v2',
    spec: z.object({ heading: z.string() }),
    toHub: ({ spec }) => ({ spec: { title: spec.heading } }),
    fromHub: ({ spec }) => ({ spec: { heading: spec.title } }),
  });
  expect(synth((chart) => raw(chart, 'example.my.domain/v2', { heading: 'H' }), [kind])).toHaveLength(1);
  expect(() => synth((chart) => raw(chart, 'example.my.domain/v2', {}), [kind])).toThrow(
    'spec.heading is missing',
  );
});
