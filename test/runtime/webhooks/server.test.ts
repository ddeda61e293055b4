// What no API server sends, so the requests come from the test.
import { once } from 'node:events';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { connect, createServer, type AddressInfo } from 'node:net';
import { defineOperator, defineWebhook } from 'cdk8s-operator-kit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { DailyJob } from '../../../examples/daily-job/kind.js';
import { planWebhooks } from '../../../src/controller/webhook-plan.js';
import { createLog } from '../../../src/runtime/manager/log.js';
import { admissionEndpoint } from '../../../src/runtime/webhooks/admission.js';
import { conversionEndpoint } from '../../../src/runtime/webhooks/conversion.js';
import { mebibyte, startServer, type ServerProps } from '../../../src/runtime/webhooks/server.js';
import { createAuthority, issueCertificate } from '../../../src/util/certificate.js';

const host = '127.0.0.1';
const path = '/mutate/v1/dailyjobs.jobs.example.com';
const logs: string[] = [];
let gate: Promise<void> | undefined;
let entered = 0;
const webhook = defineWebhook(DailyJob, {
  async default({ spec }) {
    entered++;
    await gate;
    spec.timeZone ??= 'Etc/UTC';
  },
});

let props: ServerProps;
let server: Awaited<ReturnType<typeof startServer>>;
let ca: string;
beforeAll(async () => {
  const probe = createServer();
  await once(probe.listen(0, host), 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');

  const log = await createLog('debug', { write: (line) => logs.push(line) });
  const [route] = planWebhooks(
    defineOperator({ name: 'a', controllers: [], webhooks: [webhook] }),
    'a',
  ).routes;
  const endpoints = new Map([
    [route.path, admissionEndpoint(route, log, {} as never)],
    ['/convert', conversionEndpoint([DailyJob], log)],
  ]);
  props = { address: { host, port }, endpoints, log, observe() {}, drainMs: 10 };
  server = await startServer(props);
  const authority = await createAuthority({ commonName: 'a', lifetimeMs: 3_600_000 });
  ca = authority.cert;
  server.use(await issueCertificate(authority, { commonName: 'a', hosts: [host], lifetimeMs: 3_600_000 }));
});
afterAll(() => server.close());

function open(options: RequestOptions = {}) {
  const headers = { 'content-type': 'application/json', ...options.headers };
  const request = httpsRequest({
    ...props.address,
    ca,
    path,
    method: 'POST',
    agent: false,
    ...options,
    headers,
  });
  const answer = once(request, 'response').then(async ([response]) => {
    const text = (await response.setEncoding('utf8').toArray()).join('');
    request.destroy();
    return { code: response.statusCode, text };
  });
  return { request: request.on('error', () => {}), answer };
}

function send(body: unknown, options?: RequestOptions) {
  const { request, answer } = open(options);
  request.end(typeof body === 'string' ? body : JSON.stringify(body));
  return answer;
}

const object = {
  apiVersion: DailyJob.apiVersion,
  kind: 'DailyJob',
  metadata: { name: 'a' },
  spec: { image: 'a:1', at: { hour: 1, minute: 0 } },
};
const review = (request: object = {}) => ({
  apiVersion: 'admission.k8s.io/v1',
  kind: 'AdmissionReview',
  request: { uid: 'u1', operation: 'CREATE', object, ...request },
});
const conversion = (objects: unknown, desiredAPIVersion = 'jobs.example.com/v1alpha1') => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'ConversionReview',
  request: { uid: 'u2', desiredAPIVersion, objects },
});
const staysUp = async () => expect((await send(review())).code).toBe(200);

test('the patch holds just the change, and there is none without one', async () => {
  const { response } = JSON.parse((await send(review())).text);
  expect(response).toMatchObject({ uid: 'u1', allowed: true, patchType: 'JSONPatch' });
  expect(JSON.parse(atob(response.patch))).toEqual([{ op: 'add', path: '/spec/timeZone', value: 'Etc/UTC' }]);

  const whole = { ...object, spec: { ...object.spec, timeZone: 'Asia/Tokyo' } };
  expect(JSON.parse((await send(review({ object: whole }))).text).response).toEqual({
    uid: 'u1',
    allowed: true,
  });
});

const deep = JSON.stringify(review()).replace('"a:1"', '['.repeat(100_000) + ']'.repeat(100_000));
test.for<[string, unknown, RequestOptions, number, string]>([
  ['an empty body', '', {}, 400, 'not JSON'],
  ['a cut body', '{"password": "hunter2', {}, 400, 'not JSON'],
  ['null', 'null', {}, 400, 'no AdmissionReview'],
  ['v1beta1', { ...review(), apiVersion: 'admission.k8s.io/v1beta1' }, {}, 400, 'no AdmissionReview'],
  ['no uid', review({ uid: 7 }), {}, 400, 'request.uid'],
  ['an unknown operation', review({ operation: 'CONNECT' }), {}, 400, 'request.operation'],
  ['no object', review({ object: null }), {}, 400, 'request.object is no DailyJob'],
  ['another kind', review({ object: { ...object, kind: 'Pod' } }), {}, 400, 'request.object is no DailyJob'],
  ['an update with no old object', review({ operation: 'UPDATE' }), {}, 400, 'request.oldObject'],
  ['deep nesting', deep, {}, 400, 'nested more than 1000 levels'],
  [
    'a deep object',
    deep.replace(/\[{300,}\]{100000}/, '['.repeat(300) + ']'.repeat(300)),
    {},
    400,
    'nested over 256',
  ],
  ['a conversion of no list', conversion([null]), { path: '/convert' }, 400, 'list of objects'],
  ['another path', review(), { path: '/other' }, 404, 'no such webhook'],
  ['another method', review(), { method: 'PUT' }, 405, 'Use POST'],
  ['another content type', review(), { headers: { 'content-type': 'text/plain' } }, 415, 'application/json'],
])('%s is refused', async ([, body, options, code, text]) => {
  expect(await send(body, options)).toEqual({ code, text: expect.stringContaining(text) });
  expect(logs.join()).not.toContain('hunter2');
  await staysUp();
});

test('a body that is said to be too large is refused before it is sent', async () => {
  const { request, answer } = open({ headers: { 'content-length': 8 * mebibyte } });
  request.flushHeaders();
  expect(await answer).toEqual({ code: 413, text: 'The body is over 7 MiB' });
  await staysUp();
});

test('a body of unstated length is refused at the limit, before its end', async () => {
  const { request, answer } = open({ headers: { connection: 'keep-alive' } });
  request.write(Buffer.alloc(7 * mebibyte + 1, ' '));
  expect((await answer).code).toBe(413);
  await staysUp();
});

test('requests that are abandoned give their memory back', async () => {
  for (let count = 0; count < 18; count++) {
    const { request, answer } = open();
    await new Promise((resolve) => request.write(Buffer.alloc(6 * mebibyte, ' '), resolve));
    request.destroy();
    await expect(answer).rejects.toThrow();
  }
  await expect.poll(async () => (await send(JSON.stringify(review()).padEnd(6.5 * mebibyte))).code).toBe(200);
});

test('plain HTTP is dropped', async () => {
  const socket = connect(props.address.port, host).on('error', () => {});
  await new Promise((resolve) => socket.end('GET / HTTP/1.1\r\n\r\n').resume().on('close', resolve));
  await staysUp();
});

test('a conversion that fails names the object', async () => {
  const { text } = await send(conversion([object], 'jobs.example.com/v9'), { path: '/convert' });
  expect(JSON.parse(text).response).toEqual({
    uid: 'u2',
    result: { status: 'Failure', message: expect.stringMatching(/^DailyJob a: cannot convert with .*v9/) },
  });
});

test('a conversion keeps every digit of a 64-bit integer', async () => {
  const body = JSON.stringify(conversion([{ ...object, metadata: { name: 'a', generation: 0 } }]));
  const exact = '"generation":1234567890123456789';
  const { text } = await send(body.replace('"generation":0', exact), { path: '/convert' });
  expect(text).toContain(exact);
});

test('the preStop hook is answered', async () => {
  expect((await send('', { method: 'GET', path: '/drain' })).code).toBe(200);
});

test('a port in use is reported with the flag', async () => {
  await expect(startServer(props)).rejects.toThrow(/EADDRINUSE.*change --webhook-bind-address/);
});

test('closing lets a request under way finish', async () => {
  let release!: () => void;
  gate = new Promise((resolve) => (release = resolve));
  const before = entered;
  const answer = send(review());
  await expect.poll(() => entered).toBe(before + 1);
  const closed = server.close();
  release();
  expect((await answer).code).toBe(200);
  await closed;
  await expect(send(review())).rejects.toThrow('ECONNREFUSED');
});
