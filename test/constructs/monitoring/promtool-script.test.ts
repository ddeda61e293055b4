import { describe, expect, test } from 'vitest';
import { needs } from '../../support/needs.js';
import { judge } from './promtool.js';
import { renderStack } from './render.js';

function verdict(prometheus: object) {
  // Not the default config: Debian builds promtool without Kubernetes discovery.
  const files = renderStack({ prometheus: { config: 'scrape_configs: []', ...prometheus } }).files('config');
  // Outside a Pod, the files are in the working directory.
  return judge({ ...files, 'prometheus.yml': files['prometheus.yml']!.replace('/etc/prometheus/', '') });
}
const job = (fields: string) => `scrape_configs:\n- {job_name: a, ${fields}}`;
const groupsOf = (...rules: object[]) => [{ name: 'mine', rules }];

describe('the script that runs promtool', () => {
  needs('promtool');

  test.each([
    {},
    { rules: groupsOf({ record: 'a', expr: 'up' }, { record: 'a', expr: 'down' }) },
    {
      config: 'alerting:\nglobal: ~\n',
      externalLabels: { a: 'b' },
      alertmanagers: [{ url: 'https://a/b%20c' }],
    },
    { config: job('relabel_configs: [{regex: , action: drop}]'), externalLabels: { a: 'b' } },
  ])('takes %j', (prometheus) => {
    expect(verdict(prometheus)).toEqual({ ok: true, output: '' });
  });

  test.each([
    [
      { rules: groupsOf({ alert: 'Mine', expr: 'rate(up)' }) },
      /the rules: .*Mine.*expected type range vector/,
    ],
    [{ rules: groupsOf({ alert: 'A', expr: 'up', labels: { a: '{{ nope }}' } }) }, /nope not defined/],
    [
      { config: job('tls_config: {insecure_skip_verfy: true}') },
      /line 2: field insecure_skip_verfy not found/,
    ],
    [{ config: 'global: [a]', externalLabels: { a: 'b' } }, /cannot unmarshal !!seq/],
    [{ config: job('basic_auth: "hunter2-and-more"') }, /cannot unmarshal !!str \.\.\. into/],
    [{ config: job('basic_auth: "a`\\nhunter2"') }, /cannot unmarshal !!str/],
    [{ config: job('basic_auth: !!str {a: b}, scheme: [hunter2]') }, /cannot unmarshal/],
    [{ config: job('basic_auth: {password: a,hunter2}') }, /field \.\.\. not found/],
    [{ config: job('basic_auth: {password:hunter2}') }, /not found in type/],
    [{ config: job('static_configs: [{targets: ["http://me:hunter2@a/b"]}]') }, /is not a valid hostname/],
    [{ config: job('relabel_configs: [{action: keep, regex: "(hunter2"}]') }, /missing closing/],
    [{ config: job('bearer_token_file: /hunter2') }, /no such file/],
    [{ config: 'remote_write: [{url: "http://me:hunter2@a:b"}]' }, /invalid port/],
    [{ remoteWrite: [{ url: 'http://a', headers: { Authorization: 'hunter2' } }] }, /header/],
  ])('refuses %j in one line, with no value of the config', (prometheus, reason) => {
    const { ok, output } = verdict(prometheus);
    expect(ok).toBe(false);
    expect(output).toMatch(/^promtool refuses [^\n]+\n$/);
    expect(output).toMatch(reason);
    expect(output).not.toContain('hunter');
  });
});
