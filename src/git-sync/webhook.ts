// GitHub's deliveries. A push only says "look now": its payload is never parsed, or even kept.
import { createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { readSecret } from './remote.js';

export interface Answer {
  readonly code: number;
  readonly text: string;
  readonly type?: string;
}

// The most that GitHub sends.
const maxBytes = 25 * 1024 * 1024;

export async function receive(
  request: IncomingMessage,
  secretFile: string,
  onPush: () => void,
): Promise<Answer> {
  if (request.method !== 'POST') return { code: 405, text: 'Use POST' };
  const [, signature] = /^sha256=([0-9a-f]{64})$/.exec(String(request.headers['x-hub-signature-256'])) ?? [];
  if (!signature)
    return { code: 401, text: "X-Hub-Signature-256 is missing or malformed; set the webhook's secret" };
  const tooLarge = { code: 413, text: 'A delivery holds at most 25 MiB' };
  if (Number(request.headers['content-length']) > maxBytes) return tooLarge;

  const hmac = createHmac('sha256', await readSecret(secretFile));
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > maxBytes) return tooLarge;
    hmac.update(chunk);
  }
  if (!timingSafeEqual(hmac.digest(), Buffer.from(signature, 'hex')))
    return { code: 401, text: 'The signature is wrong; give the webhook the same secret as this service' };
  if (request.headers['x-github-event'] !== 'push') return { code: 200, text: 'Only a push starts a sync' };
  onPush();
  return { code: 202, text: 'Accepted' };
}
