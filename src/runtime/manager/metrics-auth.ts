import type { Client } from '../../client/client.js';
import { digest } from '../../util/digest.js';

interface User {
  readonly username?: string;
  readonly uid?: string;
  readonly groups?: string[];
  readonly extra?: object;
}

// A granted token is asked about once a minute, and a refused one soon enough to notice a new binding.
const grantedMs = 60_000;
const refusedMs = 5000;
const maxRemembered = 1000;
const reviewsPerSecond = 20;

/**
 * Gives the HTTP status for a scrape with this Authorization header: 200 if the API server knows the token and
 * lets it get /metrics. Unknown callers cannot make it flood the server.
 */
export function metricsGuard(client: Client): (authorization: string | undefined) => Promise<number> {
  const answers = new Map<string, { code: number; until: number }>();
  let second = 0;
  let reviews = 0;

  async function ask<T>(path: string, spec: object): Promise<T> {
    return (await client.request<{ status: T }>({ method: 'POST', path, body: { spec }, timeoutMs: 10_000 }))
      .status;
  }

  async function review(token: string): Promise<number> {
    const who = await ask<{ authenticated?: boolean; user: User }>(
      '/apis/authentication.k8s.io/v1/tokenreviews',
      { token },
    );
    if (!who.authenticated) return 401;
    const { username, ...user } = who.user;
    const { allowed } = await ask<{ allowed: boolean }>(
      '/apis/authorization.k8s.io/v1/subjectaccessreviews',
      {
        ...user,
        user: username,
        nonResourceAttributes: { path: '/metrics', verb: 'get' },
      },
    );
    return allowed ? 200 : 403;
  }

  return async (authorization) => {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (!token) return 401;
    const id = digest(token);
    const now = performance.now();
    const known = answers.get(id);
    if (known && now < known.until) return known.code;

    if (Math.floor(now / 1000) !== second) [second, reviews] = [Math.floor(now / 1000), 0];
    // A scraper that was accepted before is still reviewed when unknown tokens have used up the rate limit.
    if (known?.code !== 200 && ++reviews > reviewsPerSecond) return 429;
    const code = await review(token);
    if (answers.size >= maxRemembered) {
      for (const [key, answer] of answers)
        if (answer.code !== 200 || now > answer.until + grantedMs) answers.delete(key);
    }
    answers.set(id, { code, until: now + (code === 200 ? grantedMs : refusedMs) });
    return code;
  };
}
