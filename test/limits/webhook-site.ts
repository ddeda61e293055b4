import { once } from 'node:events';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { defineOperator, defineWebhook } from 'cdk8s-operator-kit';
import { DailyJob } from '../../examples/daily-job/kind.js';
import { reserveAddress } from '../../src/control-plane/address.js';
import { planWebhooks } from '../../src/controller/webhook-plan.js';
import { createLog } from '../../src/runtime/manager/log.js';
import { admissionEndpoint } from '../../src/runtime/webhooks/admission.js';
import { conversionEndpoint } from '../../src/runtime/webhooks/conversion.js';
import { startServer } from '../../src/runtime/webhooks/server.js';
import { createAuthority, issueCertificate } from '../../src/util/certificate.js';

const object = {
  apiVersion: DailyJob.apiVersion,
  kind: 'DailyJob',
  metadata: { name: 'a', labels: { a: 'b' } },
  spec: { image: 'a:1', at: { hour: 1, minute: 0 } },
};

/** A sound body for each path. */
export const reviews = {
  '/admit': JSON.stringify({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: { uid: 'u', operation: 'UPDATE', userInfo: { groups: ['a'] }, object, oldObject: object },
  }),
  '/convert': JSON.stringify({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'ConversionReview',
    request: { uid: 'u', desiredAPIVersion: 'jobs.example.com/v1alpha1', objects: [object] },
  }),
};

/** The real webhook server on loopback. `pause` is awaited in each admission. */
export async function startWebhooks(pause?: () => Promise<unknown>) {
  const host = '127.0.0.1';
  const { port, release } = await reserveAddress();
  const address = { host, port };
  const webhook = defineWebhook(DailyJob, {
    async default({ spec }) {
      await pause?.();
      spec.timeZone ??= 'Etc/UTC';
    },
  });
  const log = await createLog('error', { write() {} });
  const [route] = planWebhooks(
    defineOperator({ name: 'a', controllers: [], webhooks: [webhook] }),
    'a',
  ).routes;
  const endpoints = new Map([
    ['/admit', admissionEndpoint(route!, log, {} as never)],
    ['/convert', conversionEndpoint([DailyJob], log)],
  ]);
  const server = await startServer({ address, endpoints, log, observe() {}, drainMs: 0 });
  const authority = await createAuthority({ commonName: 'a', lifetimeMs: 86_400_000 });
  server.use(await issueCertificate(authority, { commonName: 'a', hosts: [host], lifetimeMs: 86_400_000 }));
  const agent = new Agent({ ca: authority.cert, keepAlive: true });
  return {
    async send(path: string, body: string | Buffer) {
      const headers = { 'content-type': 'application/json' };
      const sent = request({ ...address, agent, path, headers, method: 'POST' }).end(body);
      const [response] = await once(sent, 'response');
      return `${response.statusCode} ${await text(response)}`;
    },
    close: () => (agent.destroy(), server.close().finally(release)),
  };
}
