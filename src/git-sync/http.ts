// The HTTP under Git's protocol.
import type { Dispatcher } from 'undici';
import { agentFor } from '../client/http.js';
import { send } from '../util/http.js';

const maxMiB = 100;
const maxRedirects = 5;

/** The requests of one session with a repository. Close it after use. */
export class GitHttp {
  private readonly agents = new Map<string, Dispatcher>();
  /** Where the repository is, which the first request may change. */
  private base: string;

  constructor(
    private readonly repository: URL,
    private readonly authorization: string | undefined,
    private readonly signal: AbortSignal,
  ) {
    this.base = repository.origin + repository.pathname.replace(/\/+$/, '');
  }

  /** As in Git, this may be redirected to any host, and later requests go straight there. */
  async advertisement(): Promise<Buffer> {
    const { url, content } = await this.exchange(new URL(`${this.base}/info/refs?service=git-upload-pack`));
    const [, path] = /^(.*)\/info\/refs$/.exec(url.pathname) ?? [];
    if (path === undefined) throw new Error(`it redirects to ${shown(url)}, which is no repository`);
    this.base = url.origin + path;
    return content;
  }

  async uploadPack(request: string): Promise<Buffer> {
    return (await this.exchange(new URL(`${this.base}/git-upload-pack`), request)).content;
  }

  async close(): Promise<void> {
    await Promise.all([...this.agents.values()].map((agent) => agent.destroy()));
  }

  private async exchange(url: URL, body?: string): Promise<{ url: URL; content: Buffer }> {
    for (let redirects = 0; ; redirects++) {
      const isOwn = url.origin === this.repository.origin;
      const dispatcher = this.agents.get(url.origin) ?? agentFor(url);
      this.agents.set(url.origin, dispatcher);
      const response = await send(url, {
        headers: {
          // Some servers offer the protocol only to a client whose name starts like this.
          'user-agent': 'git/opkit',
          ...(isOwn && this.authorization && { authorization: this.authorization }),
          ...(body && {
            'content-type': 'application/x-git-upload-pack-request',
            accept: 'application/x-git-upload-pack-result',
          }),
        },
        body,
        dispatcher,
        signal: this.signal,
      });
      const { code, status, location } = response;
      if (code === 200) return { url, content: await collect(response.read()) };
      if (location && code >= 300 && code < 400) {
        const next = new URL(location, url);
        next.username = next.password = '';
        // No downgrade to HTTP: whoever could tamper with the answer could change the cluster.
        const isSafe = next.protocol === 'https:' || (next.protocol === 'http:' && url.protocol === 'http:');
        if (!isSafe || (body && next.origin !== url.origin) || redirects === maxRedirects) {
          throw new Error(`it redirects to ${shown(next)}; configure the repository's own address`);
        }
        url = next;
        continue;
      }
      const hint = isOwn
        ? '; check the address, and that the token may read it'
        : ` at ${shown(url)}; no token is sent to another host, so configure the repository's own address`;
      throw new Error(`the server answered ${status}${[401, 403, 404].includes(code) ? hint : ''}`);
    }
  }
}

/** Without the query, which may hold a token. */
function shown({ protocol, host, pathname }: URL): string {
  return `${protocol}//${host}${pathname}`;
}

async function collect(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  let buffer = Buffer.allocUnsafe(1 << 20);
  let size = 0;
  for await (const chunk of chunks) {
    if (size + chunk.length > maxMiB << 20) {
      throw new Error(`one commit takes more than ${maxMiB} MiB; keep the manifests in a smaller repository`);
    }
    if (size + chunk.length > buffer.length) {
      // Pages take no memory until they are written. Joining chunks at the end would take twice the size.
      const whole = Buffer.allocUnsafe(maxMiB << 20);
      buffer.copy(whole, 0, 0, size);
      buffer = whole;
    }
    buffer.set(chunk, size);
    size += chunk.length;
  }
  return buffer.subarray(0, size);
}
