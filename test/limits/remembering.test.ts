import { parser } from '@prometheus-io/lezer-promql';
import { expect, test, vi } from 'vitest';
import { Document } from 'yaml';
import { cached } from '../../constructs/monitoring/cached.js';
import { renderStack } from '../constructs/monitoring/render.js';

test('a stack that has not changed is neither parsed nor written as YAML again', () => {
  const spies = [
    vi.spyOn(Object.getPrototypeOf(parser), 'createParse'),
    vi.spyOn(Document.prototype, 'toString'),
  ];
  function render(expr: string, retention?: string) {
    for (const spy of spies) spy.mockClear();
    const rules = [{ name: 'g', rules: [{ alert: 'A', expr }] }];
    const files = renderStack({ prometheus: { rules, retention }, grafana: { enabled: false } }).files(
      'config',
    );
    return { files, calls: spies.map((spy) => spy.mock.calls.length) };
  }
  const first = render('up == 0');
  expect(first.calls).not.toContain(0);
  expect(render('up == 0')).toEqual({ files: first.files, calls: [0, 0] });
  expect(render('up == 1').files['rules.yml']).toContain('up == 1');
  expect(() => render('up == 0', 'long')).toThrow('is not a duration');
});

test('nor are its dashboards, until they or the datasources change', () => {
  const json = '{"title":"${DS_A}"}';
  const spy = vi.spyOn(JSON, 'parse');
  function render(name: string) {
    spy.mockClear();
    const datasources = [{ name, type: 'loki', url: 'http://a' }];
    const { objects } = renderStack({ grafana: { dashboards: [{ name: 'd', json }], datasources } });
    const parses = spy.mock.calls.filter(([text]) => text === json).length;
    return [JSON.parse(objects.find((each) => each.data?.['d.json']).data['d.json']).title, parses];
  }
  expect(['one', 'one', 'two'].map(render)).toEqual([
    ['one', 1],
    ['one', 0],
    ['two', 1],
  ]);
  spy.mockRestore();
});

test('what was used longest ago is forgotten first, and callers share nothing', () => {
  const work = vi.fn((name: string) => [name.repeat(3_000_000)]);
  const remembered = cached(work);
  for (const name of 'abacab') expect(remembered(name).pop()?.[0]).toBe(name);
  expect(work.mock.calls.join('')).toBe('abcb');
});
