import { mkdtemp, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { WebhookClientConfig } from 'kubernetes-types/admissionregistration/v1.js';
import { createAuthority, issueCertificate } from '../util/certificate.js';
import { reserveAddress } from './address.js';
import { lifetimeMs } from './credentials.js';
import type { ControlPlane } from './types.js';

interface Hook {
  clientConfig?: WebhookClientConfig;
}

/**
 * Routes a local API server to webhooks that run on this machine. It uses a URL, because only Linux
 * lets a server bind its Service's address.
 */
export interface WebhookRoute {
  readonly address: { readonly host: string; readonly port: number };
  readonly certDir: string;
  /** The flags that make a manager serve there. */
  readonly args: readonly string[];
  /** A copy of `object`. If it is a webhook configuration or a CRD, it calls there in place of its Service. */
  readonly point: <T extends object>(object: T) => T;
  readonly release: () => void;
}

export async function routeWebhooks(plane: Pick<ControlPlane, 'kubeconfig'>): Promise<WebhookRoute> {
  const host = '127.0.0.1';
  const authority = await createAuthority({ commonName: 'opkit webhook authority', lifetimeMs });
  const pair = await issueCertificate(authority, { commonName: 'opkit webhook', hosts: [host], lifetimeMs });
  // The control plane's folder is private, and goes when it does.
  const certDir = await mkdtemp(join(dirname(plane.kubeconfig), 'webhooks-'));
  await writeFile(join(certDir, 'tls.crt'), pair.cert);
  await writeFile(join(certDir, 'tls.key'), pair.key, { mode: 0o600 });
  const caBundle = Buffer.from(authority.cert).toString('base64');
  const reserved = await reserveAddress();
  const { port } = reserved;

  return {
    address: { host, port },
    certDir,
    args: [`--webhook-bind-address=${host}:${port}`, `--webhook-cert-dir=${certDir}`],
    release: () => reserved.release(),
    point(object) {
      const copy = structuredClone(object);
      const { webhooks, spec } = copy as { webhooks?: Hook[]; spec?: { conversion?: { webhook?: Hook } } };
      for (const hook of [...(webhooks ?? []), spec?.conversion?.webhook]) {
        const service = hook?.clientConfig?.service;
        if (service) hook.clientConfig = { url: `https://${host}:${port}${service.path ?? ''}`, caBundle };
      }
      return copy;
    },
  };
}
