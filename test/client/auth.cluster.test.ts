import dns from 'node:dns';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { ConfigError } from 'cdk8s-operator-kit/client';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { createAuthority } from '../../src/util/certificate.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { usePlane } from '../support/plane.js';
import { failure, kubeconfigOf, open, scratch, whoAmI } from './fixtures.js';

const plane = usePlane({ controllerManager: false });
const base64 = (text: string) => Buffer.from(text).toString('base64');
let write: ReturnType<typeof scratch>;

beforeEach(() => {
  write = scratch();
  for (const name of ['KUBECONFIG', 'HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy'])
    vi.stubEnv(name, '');
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

function clientFor(user: object, cluster: object = {}) {
  const trusted = { server: plane.url, 'certificate-authority-data': base64(plane.ca), ...cluster };
  return open({ kubeconfig: write('config', kubeconfigOf(trusted, user)) });
}

async function nameOf(user: object, cluster?: object) {
  return (await whoAmI(clientFor(user, cluster))).username;
}

async function certificateOf(name: string) {
  const { user } = parse(readFileSync(await plane.kubeconfigForUser({ name }), 'utf8')).users[0];
  const pem = (field: string) => Buffer.from(user[field], 'base64').toString();
  return { cert: pem('client-certificate-data'), key: pem('client-key-data') };
}

function minutesLater(minutes: number) {
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + minutes * 60_000);
}

describe('in a Pod', () => {
  async function pod() {
    const proxy = await startFaultProxy(plane);
    onTestFinished(() => proxy.close());
    const account = { namespace: await plane.namespace(), name: 'default' };
    const tokenFile = (env: Record<string, string>) => join(env.OPKIT_SERVICE_ACCOUNT_DIR!, 'token');
    const env = proxy.inCluster(await plane.inClusterEnv(account));
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    const client = open({});
    expect((await whoAmI(client)).username).toBe(`system:serviceaccount:${account.namespace}:default`);
    expect([client.context, client.namespace]).toEqual(['in-cluster', account.namespace]);
    const old = readFileSync(tokenFile(env), 'utf8');
    const rotate = () => writeFileSync(tokenFile(env), `${plane.token}\n`);
    return { proxy, client, old, rotate };
  }

  test('a rotated token is picked up before the old one expires', async () => {
    const { proxy, client, rotate } = await pod();
    rotate();
    minutesLater(1.1);
    expect((await whoAmI(client)).username).toBe('admin');
    expect(proxy.requests.map(({ code }) => code)).toEqual([201, 201]);
  });

  test('an expired token is read again at once, and only once', async () => {
    const { proxy, client, old, rotate } = await pod();
    proxy.expireToken(old);
    await expect(whoAmI(client)).rejects.toMatchObject({ reason: 'Unauthorized' });
    rotate();
    expect((await whoAmI(client)).username).toBe('admin');
    expect(proxy.requests.map(({ code }) => code)).toEqual([201, 401, 401, 401, 201]);
  });
});

describe('a kubeconfig', () => {
  test('with a client certificate inside it', async () => {
    const client = open({ kubeconfig: await plane.kubeconfigForUser({ name: 'ada', group: 'staff' }) });
    expect(await whoAmI(client)).toMatchObject({
      username: 'ada',
      groups: expect.arrayContaining(['staff']),
    });
  });

  test('with certificate files beside it, which may be replaced', async () => {
    const install = ({ cert, key }: { cert: string; key: string }) => [
      write('pki/crt', cert),
      write('pki/key', key),
    ];
    install(await certificateOf('first'));
    write('pki/ca', plane.ca);
    const client = clientFor(
      { 'client-certificate': 'pki/crt', 'client-key': 'pki/key' },
      { 'certificate-authority': 'pki/ca', 'certificate-authority-data': '' },
    );
    expect((await whoAmI(client)).username).toBe('first');
    install(await certificateOf('second'));
    minutesLater(1.1);
    expect((await whoAmI(client)).username).toBe('second');
  });

  test('that impersonates acts as that user', async () => {
    const user = {
      token: plane.token,
      as: 'ada',
      'as-groups': ['a', 'b'],
      'as-user-extra': { 'opkit.dev/x': ['1'] },
    };
    expect(await whoAmI(clientFor(user))).toMatchObject({
      username: 'ada',
      groups: ['a', 'b', 'system:authenticated'],
      extra: { 'opkit.dev/x': ['1'] },
    });
  });

  test('trusts only its own authority and server name, unless it says not to check', async () => {
    const user = { token: plane.token };
    const stranger = await createAuthority({ commonName: 'stranger', lifetimeMs: 60_000 });
    const wrong = { 'certificate-authority-data': base64(stranger.cert) };
    await expect(nameOf(user, wrong)).rejects.toThrow(/certificate/);
    await expect(nameOf(user, { 'tls-server-name': 'other.invalid' })).rejects.toThrow(/altnames/);
    expect(await nameOf(user, { ...wrong, 'insecure-skip-tls-verify': true })).toBe('admin');
  });

  test.for([
    [
      { 'client-certificate-data': base64('x'), 'client-key-data': base64('y') },
      {},
      'certificate or key is unusable',
    ],
    [{}, { 'certificate-authority-data': base64('x') }, 'holds no PEM certificate'],
    [{ tokenFile: 'absent' }, {}, 'no such file'],
    [{}, { 'proxy-url': 'me:hunter2@' }, "proxy-url is not a proxy's address"],
  ] as const)('with %j and %j is refused by name', async ([user, cluster, message]) => {
    const error = await failure(nameOf(user, cluster));
    expect(error).toBeInstanceOf(ConfigError);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain('hunter2');
  });
});

describe('an exec plugin', () => {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const script = `
    const fs = require('node:fs');
    fs.appendFileSync(process.env.CALLS, process.env.KUBERNETES_EXEC_INFO + '\\n');
    process.stdout.write(fs.readFileSync(process.argv[2]));`;

  function plugin(first: object) {
    const answer = (status: object) => write('answer', { apiVersion, kind: 'ExecCredential', status });
    const log = write('calls', '');
    const args = [write('plugin.cjs', script), answer(first)];
    const env = [{ name: 'CALLS', value: log }];
    const client = clientFor({
      exec: { apiVersion, command: process.execPath, args, env, provideClusterInfo: true },
    });
    const calls = () =>
      readFileSync(log, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    return { client, answer, calls };
  }

  test('runs once for many requests, and again when its credential expires', async () => {
    const expirationTimestamp = new Date(Date.now() + 60 * 60_000).toISOString();
    const { client, answer, calls } = plugin({ token: plane.token, expirationTimestamp });
    await Promise.all([whoAmI(client), whoAmI(client)]);
    const { cert, key } = await certificateOf('ada');
    answer({ clientCertificateData: cert, clientKeyData: key });
    minutesLater(30);
    expect((await whoAmI(client)).username).toBe('admin');
    expect(calls()).toMatchObject([
      { apiVersion, spec: { interactive: false, cluster: { server: plane.url } } },
    ]);
    minutesLater(31);
    expect((await whoAmI(client)).username).toBe('ada');
  });

  test('runs again when the server turns its token down', async () => {
    const { client, answer } = plugin({ token: 'revoked' });
    await expect(whoAmI(client)).rejects.toMatchObject({ code: 401 });
    answer({ token: plane.token });
    expect((await whoAmI(client)).username).toBe('admin');
  });

  test('that is slow does not hold up a call that is aborted', async () => {
    const client = clientFor({
      exec: { apiVersion, command: process.execPath, args: ['-e', 'setTimeout(() => {}, 2000)'] },
    });
    const request = client.request({ path: '/version', signal: AbortSignal.timeout(1) });
    await expect(request).rejects.toMatchObject({ name: 'TimeoutError' });
  });

  test.for([
    [{ command: './absent', installHint: 'Install it first.' }, /did not start.*Install it first\./],
    [{ command: process.execPath, args: ['-e', 'process.exit(3)'] }, /ended with 3/],
    [
      { command: process.execPath, args: ['-p', '"hunter2"'] },
      /^(?!.*hunter2).*did not print an ExecCredential/,
    ],
    [{}, /has no command/],
  ] as const)('that fails says how: %j', async ([exec, message]) => {
    await expect(nameOf({ exec: { apiVersion, ...exec } })).rejects.toThrow(message);
  });
});

describe('a proxy', () => {
  const far = { server: 'https://api.opkit.invalid:6443', 'tls-server-name': 'localhost' };
  let lookups: string[];

  // Only the tunnel knows the made-up name. A client that goes direct is stopped before any resolver.
  beforeEach(() => {
    lookups = [];
    const lookup: any = dns.lookup;
    vi.spyOn(dns, 'lookup').mockImplementation(((host: string, ...rest: any[]) => {
      if (host === '127.0.0.1') return lookup(host, ...rest);
      lookups.push(host);
      process.nextTick(rest.at(-1), new Error('went direct'));
    }) as never);
  });

  async function tunnel(answer = '200 OK') {
    const asked: { target?: string; login?: string }[] = [];
    const server = createServer().on('connect', ({ url, headers }, socket) => {
      asked.push({ target: url, login: headers['proxy-authorization'] });
      const upstream = connect(Number(new URL(plane.url).port), '127.0.0.1');
      socket.on('error', () => upstream.destroy()).write(`HTTP/1.1 ${answer}\r\n\r\n`);
      socket.pipe(upstream.on('error', () => socket.destroy())).pipe(socket);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return { asked, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
  }

  test('from proxy-url carries the login, outranks the environment, and keeps its tunnel', async () => {
    const [chosen, other] = [await tunnel(), await tunnel()];
    vi.stubEnv('HTTPS_PROXY', other.address);
    vi.stubEnv('NO_PROXY', '*');
    const { cert, key } = await certificateOf('ada');
    const user = { 'client-certificate-data': base64(cert), 'client-key-data': base64(key) };
    const client = clientFor(user, { ...far, 'proxy-url': `http://me:p%40ss@${chosen.address}` });
    for (let count = 0; count < 10; count++) expect((await whoAmI(client)).username).toBe('ada');
    expect(chosen.asked[0]).toEqual({
      target: 'api.opkit.invalid:6443',
      login: `Basic ${base64('me:p@ss')}`,
    });
    expect(chosen.asked.length).toBeLessThan(3);
    expect([other.asked, lookups]).toEqual([[], []]);
  });

  test('from HTTPS_PROXY is used, but not for loopback or a name in NO_PROXY', async () => {
    const { asked, address } = await tunnel();
    const user = { token: plane.token };
    vi.stubEnv('HTTPS_PROXY', address);
    expect(await nameOf(user, { ...far, 'proxy-url': '' })).toBe('admin');
    expect([asked.length, lookups]).toEqual([1, []]);
    expect(await nameOf(user)).toBe('admin');
    vi.stubEnv('NO_PROXY', 'other.invalid, .opkit.invalid');
    await expect(nameOf(user, far)).rejects.toThrow('went direct');
    expect([asked.length, lookups]).toEqual([1, ['api.opkit.invalid']]);
  });

  test('does not excuse the server from proving its name', async () => {
    const cluster = { server: far.server, 'proxy-url': `http://${(await tunnel()).address}` };
    await expect(nameOf({ token: plane.token }, cluster)).rejects.toThrow(/altnames/);
  });

  test('that refuses is named as the cause', async () => {
    const { address } = await tunnel('407 Proxy Authentication Required');
    await expect(nameOf({}, { ...far, 'proxy-url': `http://${address}` })).rejects.toThrow(/Proxy.*407/);
  });
});
