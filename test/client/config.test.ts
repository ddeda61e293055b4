import { dirname, join, delimiter } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { loadConfig } from '../../src/client/config.js';
import { ConfigError } from '../../src/client/errors.js';
import { proxyFor } from '../../src/client/proxy.js';
import { kubeconfigOf, scratch } from './fixtures.js';

const clean = `apiVersion: v1
kind: Config
current-context: dev
contexts:
- name: dev
  context: {cluster: dev, user: dev, namespace: team}
clusters:
- name: dev
  cluster:
    server: https://127.0.0.1:6443
users:
- name: dev
  user:
    token: hunter2
`;

const read = (content: string | Buffer | object) =>
  loadConfig({ kubeconfig: scratch()('config', content) }, {});

describe('finding the cluster', () => {
  test('with none configured there is an error, and no guess', () => {
    const HOME = dirname(scratch()('other', ''));
    expect(() => loadConfig({}, { HOME })).toThrow(
      `No cluster is configured: there is no ${join(HOME, '.kube', 'config')}. Set KUBECONFIG or pass --kubeconfig.`,
    );
    expect(() => loadConfig({}, { HOME, KUBECONFIG: join(HOME, 'absent') })).toThrow(
      'No cluster is configured',
    );
    const pod = { HOME, KUBERNETES_SERVICE_HOST: '127.0.0.1', OPKIT_SERVICE_ACCOUNT_DIR: HOME };
    expect(() => loadConfig({}, pod)).toThrow('Set automountServiceAccountToken');
  });

  test('the option comes first, then KUBECONFIG, the home folder and the Pod; an operator prefers its Pod', () => {
    const write = scratch();
    const at = (name: string, port: number) => write(name, clean.replace('6443', String(port)));
    write('pod/namespace', 'team\n');
    const home = { HOME: dirname(dirname(at('.kube/config', 4))) };
    const pod = {
      ...home,
      KUBERNETES_SERVICE_HOST: '::1',
      KUBERNETES_SERVICE_PORT: '3',
      OPKIT_SERVICE_ACCOUNT_DIR: dirname(write('pod/token', 'token')),
    };
    const all = { ...pod, KUBECONFIG: at('listed', 2) };
    const found = [
      loadConfig({ kubeconfig: at('given', 1) }, all),
      loadConfig({}, all, { podFirst: true }),
      loadConfig({}, pod, { podFirst: true }),
      loadConfig({}, pod),
      loadConfig({}, home, { podFirst: true }),
      loadConfig({}, { ...pod, HOME: pod.OPKIT_SERVICE_ACCOUNT_DIR }),
    ];
    expect(found.map(({ server }) => server.host)).toEqual([
      '127.0.0.1:1',
      '127.0.0.1:2',
      '[::1]:3',
      '127.0.0.1:4',
      '127.0.0.1:4',
      '[::1]:3',
    ]);
    write('.kube/config', 'kind: Config');
    expect(loadConfig({}, pod)).toMatchObject({ inCluster: true, namespace: 'team' });
    write('.kube/config', { 'current-context': 'a', contexts: [{ name: 'a', context: { namespace: 'b' } }] });
    expect(loadConfig({}, pod)).toMatchObject({ inCluster: true, namespace: 'b' });
    // A file that cannot be read may well name another cluster.
    write('.kube/config', 'clusters: [');
    expect(() => loadConfig({}, pod)).toThrow('bad YAML');
  });

  test('files in KUBECONFIG merge, the first wins, and each path counts from its own file', () => {
    const write = scratch();
    const first = write('a/config', {
      users: [{ name: 'dev', user: { tokenFile: 'token', exec: { command: './login' } } }],
    });
    const { user, namespace } = loadConfig(
      {},
      { KUBECONFIG: [first, '', `${first}.absent`, write('b/config', clean)].join(delimiter) },
    );
    const beside = (name: string) => join(dirname(first), name);
    expect([user, namespace]).toEqual([
      { tokenFile: beside('token'), exec: { command: beside('login') } },
      'team',
    ]);
  });
});

describe('a kubeconfig', () => {
  const utf16 = Buffer.from(`\ufeff${clean}`, 'utf16le');

  test.for([
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['a byte order mark', `\ufeff${clean}`],
    ['UTF-16', utf16],
    ['big-endian UTF-16', Buffer.from(utf16).swap16()],
    ['document markers', `---\n${clean}---\n`],
    ['empty fields', clean.replace('    server:', '    proxy-url: ""\n    tls-server-name:\n    server:')],
    ['a merge key', `base: &base {namespace: team}\n${clean.replace('namespace: team', '<<: *base')}`],
    ['a null in a list', clean.replace('users:\n', 'users:\n-\n')],
  ] as const)('reads the same with %s', ([, content]) => {
    expect(read(content)).toEqual(read(clean));
  });

  test.for(['2024', '007', '1e3', 'no', '2024-01-01', '1.10'])('keeps an unquoted %s as text', (word) => {
    const { name, namespace, user } = read(clean.replaceAll(/dev|team|hunter2/g, word));
    expect([name, namespace, user.token]).toEqual([word, word, word]);
  });

  test('keeps any name and token that is written as YAML', () => {
    const write = scratch();
    const text = fc.string({ minLength: 1, unit: 'grapheme' });
    const property = fc.property(text, text, (context, token) => {
      const config = kubeconfigOf({ server: '127.0.0.1:1', 'insecure-skip-tls-verify': true }, { token });
      config.contexts[0]!.name = context;
      const found = loadConfig(
        { kubeconfig: write('config', stringify(config, { version: '1.1' })), context },
        {},
      );
      expect([found.user.token, found.cluster['insecure-skip-tls-verify']]).toEqual([token, true]);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test.for([
    ['', 'no context is current'],
    ['- a', 'expected a mapping at the top'],
    [
      clean.replace('current-context: dev', 'current-context: prod'),
      'no context is named "prod"; it has dev',
    ],
    [clean.replace('user: dev', 'user: ada'), 'no user is named "ada"'],
    [clean.replace('https', 'ftp'), 'use https://host:port'],
    [clean.replace('token: hunter2', 'token: "hunter2'), /config:\d+: bad YAML/],
    [clean.replace('token: hunter2', 'token: *hunter2'), 'bad YAML'],
    [clean.replace('token: hunter2', 'token: [hunter2]'), 'user "dev": token must be text'],
    [clean.replace('token: hunter2', 'exec: {command: login, args: hunter2}'), 'exec.args must be a list'],
    [clean.replace('token: hunter2', 'auth-provider: {name: oidc}'), 'use an exec plugin'],
    [`${clean}---\n${clean}`, 'holds 2 documents'],
  ] as const)('case %# is refused with its cause, and never with the token', ([content, message]) => {
    expect(() => read(content)).toThrow(ConfigError);
    expect(() => read(content)).toThrow(message);
    expect(() => read(content)).not.toThrow('hunter2');
  });
});

test.for([
  ['api.example.invalid', '', true],
  ['localhost', '', false],
  ['127.96.0.1', '', false],
  ['[::1]', '', false],
  ['api.example.invalid', '*', false],
  ['api.example.invalid', 'a, EXAMPLE.invalid', false],
  ['example.invalid', '.example.invalid', true],
  ['api.example.invalid', '*.example.invalid', false],
  ['badexample.invalid', 'example.invalid', true],
  ['example.invalid', 'example.invalid:443', false],
  ['example.invalid:6443', 'example.invalid:443', true],
  ['192.0.2.1', '192.0.2.0/24', false],
  ['192.0.2.1', '192.0.2.128/25,192.0.2.0/99', true],
  ['[2001:db8::1]', '2001:db8::/32', false],
  ['[2001:db8::1]:6443', '[2001:db8::1]:6443', false],
] as const)('for %s and NO_PROXY=%s, a proxy is chosen: %s', ([host, no_proxy, proxied]) => {
  const proxy = proxyFor(new URL(`https://${host}`), undefined, { https_proxy: '127.0.0.1:3128', no_proxy });
  expect(proxy).toBe(proxied ? 'http://127.0.0.1:3128' : undefined);
});
