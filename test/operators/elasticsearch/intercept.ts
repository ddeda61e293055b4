import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { createAuthority, issueCertificate } from '../../../src/util/certificate.js';
import type { TestPlane } from '../../support/plane.js';
import { operatorUser } from './site.js';

/**
 * Makes a race certain. An admission webhook holds the operator's next write to this Elasticsearch while `rival`
 * runs, which is after the operator has read the object and before its write is stored.
 */
export function beforeNextWrite(plane: TestPlane, namespace: string, name: string, rival: () => unknown) {
  let pending = true;
  return onWrite(plane, namespace, name, async () => {
    if (!pending) return undefined;
    pending = false;
    await rival();
    return undefined;
  });
}

/** Stands where ECK's webhook does. `judge` sees the operator's updates, and denies one by giving a message. */
export async function onWrite(
  plane: TestPlane,
  namespace: string,
  name: string,
  judge: () => string | undefined | Promise<string | undefined>,
) {
  const authority = await createAuthority({ commonName: 'race', lifetimeMs: 3_600_000 });
  const keys = await issueCertificate(authority, {
    commonName: 'race',
    hosts: ['127.0.0.1'],
    lifetimeMs: 3_600_000,
  });
  let active = false;
  const server = createServer(keys, async (incoming, response) => {
    const { request, ...review } = (await json(incoming)) as any;
    active = true;
    const message = request.userInfo.username === operatorUser ? await judge() : undefined;
    const status = message ? { code: 422, reason: 'Invalid', message } : undefined;
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ ...review, response: { uid: request.uid, allowed: !message, status } }));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());

  const group = 'elasticsearch.k8s.elastic.co';
  await plane.request('POST', '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {
    metadata: { name: namespace },
    webhooks: [
      {
        name: 'race.test.opkit.dev',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        failurePolicy: 'Ignore',
        timeoutSeconds: 30,
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        rules: [
          { apiGroups: [group], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['elasticsearches'] },
        ],
        clientConfig: {
          url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/`,
          caBundle: Buffer.from(authority.cert).toString('base64'),
        },
      },
    ],
  });
  const probe = `/apis/${group}/v1/namespaces/${namespace}/elasticsearches/${name}?dryRun=All`;
  await expect.poll(() => plane.request('PATCH', probe, {}).then(() => active)).toBe(true);
}
