// The same kubeconfigs, given to the real kubectl and to the client. The API server says whom it takes each for.
import 'reflect-metadata';
import { execFile, spawn } from 'node:child_process';
import { KeyObject, webcrypto } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { delimiter, dirname } from 'node:path';
import { promisify } from 'node:util';
import * as x509 from '@peculiar/x509';
import { ConfigError, connect } from 'cdk8s-operator-kit/client';
import { afterEach, beforeEach, expect, inject, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { issueCertificate } from '../../src/util/certificate.js';
import { usePlane } from '../support/plane.js';
import { kubeconfigOf, scratch, whoAmI } from './fixtures.js';

const plane = usePlane({ controllerManager: false });
const base64 = (text: string) => Buffer.from(text).toString('base64');
const robot = 'system:serviceaccount:default:robot';
let write: ReturnType<typeof scratch>;
let token: string;
let ada: Record<string, string>;

plane.beforeAll(async () => {
  const userIn = (file: string) => parse(readFileSync(file, 'utf8')).users[0].user;
  await plane.request('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'robot' } });
  ({ token } = userIn(await plane.kubeconfigFor({ namespace: 'default', name: 'robot' })));
  ada = userIn(await plane.kubeconfigForUser({ name: 'ada' }));
});
beforeEach(() => void (write = scratch()));
afterEach(() => void vi.unstubAllEnvs());

const trusted = () => ({ server: plane.url, 'certificate-authority-data': base64(plane.ca) });
const pem = (field: string) => Buffer.from(ada[`${field}-data`]!, 'base64').toString();

/** A plugin that signs in as the administrator, unless it is given something else to print. */
function exec(status: object = { token: plane.token }) {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const args = [write('answer', { apiVersion, kind: 'ExecCredential', status })];
  return { apiVersion, command: 'cat', args, interactiveMode: 'Never' };
}

/** Expects both to be the same user in this environment, and gives the name. Null if both are refused. */
async function sharedUser(settings: Record<string, string>) {
  const HOME = dirname(write('home', ''));
  // With a server of last resort, kubectl never tries its default of localhost:8080.
  const env = {
    HOME,
    KUBECONFIG: '',
    KUBERNETES_SERVICE_HOST: '',
    KUBERNETES_MASTER: plane.url,
    ...settings,
  };
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  const args = ['create', '--raw', path, '-f', write('review', {})];
  const options = { env: { PATH: process.env.PATH, ...env } };
  const running = promisify(execFile)(inject('binaries')!.kubectl, args, options);
  running.child.stdin!.end();
  const theirs = await running.then(
    ({ stdout }) => JSON.parse(stdout).status.userInfo,
    () => null,
  );
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  let ours = null;
  try {
    const client = connect();
    ours = await whoAmI(client).finally(() => client.close());
  } catch (error: any) {
    if (theirs || !(error instanceof ConfigError || /^(Api|Connection)Error$/.test(error.name))) throw error;
  }
  expect(ours).toEqual(theirs);
  return theirs?.username ?? null;
}

const userOf = (user: object, cluster: object = trusted()) =>
  sharedUser({ KUBECONFIG: write('config', kubeconfigOf(cluster, user)) });

test.for<[string, () => object, string | null]>([
  ['a token', () => ({ token }), robot],
  ['a token file', () => ({ tokenFile: write('token', `${token}\n`) }), robot],
  ['a token and a token file', () => ({ token: plane.token, tokenFile: write('token', token) }), robot],
  ['a token and a file that is missing', () => ({ token, tokenFile: 'absent' }), robot],
  ['a token and an empty file', () => ({ token, tokenFile: write('token', '') }), robot],
  ['a certificate', () => ada, 'ada'],
  ['a certificate and a token', () => ({ ...ada, token: plane.token }), 'ada'],
  ['a key alone, and a token', () => ({ 'client-key-data': ada['client-key-data'], token }), robot],
  ['a plugin', () => ({ exec: exec() }), 'admin'],
  [
    'a plugin with a PATH of its own',
    () => ({ exec: { ...exec(), env: [{ name: 'PATH', value: '/absent' }] } }),
    'admin',
  ],
  ['a plugin and empty fields', () => ({ exec: exec(), token: '', username: '', as: '' }), 'admin'],
  [
    'a plugin that gives a certificate',
    () => ({
      exec: exec({ clientCertificateData: pem('client-certificate'), clientKeyData: pem('client-key') }),
    }),
    'ada',
  ],
  ['a plugin and a token', () => ({ exec: exec(), token }), robot],
  ['a plugin and a token file', () => ({ exec: exec(), tokenFile: write('token', token) }), robot],
  ['a plugin and a certificate', () => ({ exec: exec(), ...ada }), 'ada'],
  ['a broken plugin and a token', () => ({ exec: { ...exec(), command: './absent' }, token }), robot],
  ['a plugin and a revoked token', () => ({ exec: exec(), token: 'revoked' }), null],
  ['a plugin and a password', () => ({ exec: exec(), username: 'a', password: 'b' }), null],
  ['a plugin and an empty token file', () => ({ exec: exec(), tokenFile: write('token', '') }), null],
  [
    'a plugin that gives half a certificate',
    () => ({ exec: exec({ token, clientKeyData: pem('client-key') }) }),
    null,
  ],
  ['impersonation', () => ({ exec: exec(), as: 'bo', 'as-uid': '7', 'as-groups': ['a', 'b, c'] }), 'bo'],
  [
    'impersonation beyond ASCII',
    () => ({
      token: plane.token,
      as: 'josé 李',
      'as-groups': ['ü'],
      'as-user-extra': { 'a.b/c(é)': ['1', 'ß'] },
    }),
    'josé 李',
  ],
  ['impersonation that is not allowed', () => ({ token, as: 'admin' }), null],
  ['groups but no user', () => ({ token: plane.token, 'as-groups': ['a'] }), null],
  ['a line end in a name', () => ({ token: plane.token, as: 'a\nb' }), null],
  ['a token and a password', () => ({ token, username: 'a', password: 'b' }), null],
  [
    'a certificate without its key',
    () => ({ token, 'client-certificate-data': ada['client-certificate-data'] }),
    null,
  ],
  [
    'a certificate given twice',
    () => ({ ...ada, 'client-certificate': write('crt', pem('client-certificate')) }),
    null,
  ],
])('a user with %s', async ([, user, name]) => {
  expect(await userOf(user())).toBe(name);
});

test('files that are merged', async () => {
  const whole = kubeconfigOf(trusted(), { token: plane.token, as: 'bo' });
  const users = [{ name: 'test', user: { token } }];
  const merged = (...files: (object | string)[]) =>
    sharedUser({ KUBECONFIG: files.map((file, index) => write(`${index}/config`, file)).join(delimiter) });
  expect(await merged({ users }, '', whole)).toBe(robot);
  expect(await merged(whole, { users })).toBe('bo');
  const contexts = [{ name: 'other', context: { cluster: 'test', user: 'ada' } }];
  const other = { contexts, users: [{ name: 'ada', user: ada }] };
  expect(await merged({ ...other, 'current-context': 'other' }, whole)).toBe('ada');
  expect(await merged({ ...other, 'current-context': '' }, whole)).toBe('bo');
  write('0/token', token);
  expect(await merged({ users: [{ name: 'test', user: { tokenFile: 'token' } }] }, whole)).toBe(robot);
  expect(await merged({ ...whole, users: [...whole.users, ...users] })).toBe(null);
  const yaml = `x: &x {token: ${token}}\nusers:\n- name: test\n  user:\n    token: ${plane.token}\n    <<: *x\n`;
  expect(await merged(yaml, whole)).toBe(robot);
});

test('in a Pod, ~/.kube/config comes first', async () => {
  const pod = await plane.inClusterEnv({ namespace: 'default', name: 'robot' });
  const HOME = dirname(dirname(write('.kube/config', kubeconfigOf(trusted(), ada))));
  expect(await sharedUser({ ...pod, HOME, KUBECONFIG: '' })).toBe('ada');
});

test('through kubectl proxy, impersonation is sent and credentials are not', async () => {
  const proxy = spawn(inject('binaries')!.kubectl, ['--kubeconfig', plane.kubeconfig, 'proxy', '--port=0']);
  onTestFinished(() => void proxy.kill());
  const [address] = /127\.0\.0\.1:\d+/.exec(String(await once(proxy.stdout, 'data')))!;
  const server = `http://${address}`;
  expect(await userOf({ as: 'josé', 'as-groups': ['a', 'b'] }, { server })).toBe('josé');
  expect(await userOf({ as: 'bo' }, { server: address })).toBe('bo');
  expect(await userOf({ token }, { server })).toBe('admin');
  expect(await userOf({ exec: { ...exec(), command: './absent' } }, { server })).toBe('admin');
});

test('any certificate of the chain may be the authority', async () => {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  async function authority(subject: string, parent?: { subject: string; signingKey: CryptoKey }) {
    const { publicKey, privateKey } = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
    const certificate = await x509.X509CertificateGenerator.create({
      serialNumber: '01',
      subject,
      issuer: parent?.subject ?? subject,
      notBefore: new Date(Date.now() - 3_600_000),
      publicKey,
      signingKey: parent?.signingKey ?? privateKey,
      signingAlgorithm: algorithm,
      extensions: [new x509.BasicConstraintsExtension(true, undefined, true)],
    });
    const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
    return { subject, signingKey: privateKey as CryptoKey, cert: `${certificate.toString('pem')}\n`, key };
  }
  const root = await authority('CN=root');
  const [middle, sibling] = [await authority('CN=middle', root), await authority('CN=sibling', root)];
  const leaf = await issueCertificate(middle, {
    commonName: 'a',
    hosts: ['127.0.0.1'],
    lifetimeMs: 3_600_000,
  });
  // A load balancer with a certificate of its own, before the API server.
  const front = createServer({ key: leaf.key, cert: leaf.cert + middle.cert }, (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const onward = request(plane.url + url, { method, headers, ca: plane.ca, agent: false }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(onward);
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => front.close().closeAllConnections());
  const server = `https://127.0.0.1:${(front.address() as AddressInfo).port}`;
  const trusting = (cert: string) =>
    userOf({ token }, { server, 'certificate-authority-data': base64(cert) });
  for (const { cert } of [root, middle, leaf]) expect(await trusting(cert)).toBe(robot);
  expect(await trusting(sibling.cert)).toBe(null);
  expect(await userOf({ token }, { server })).toBe(null);
  expect(await userOf({ token }, { server, 'insecure-skip-tls-verify': true })).toBe(robot);
  expect(await userOf({ token }, { ...trusted(), 'tls-server-name': 'other.invalid' })).toBe(null);
});
