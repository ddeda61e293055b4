// Requests to servers that users name. Not with `fetch`, which decodes Brotli in any answer: Node 20's decoder has
// known faults, and gets no more fixes.
import { STATUS_CODES } from 'node:http';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { interceptors, request, type Dispatcher } from 'undici';

export interface HttpRequest {
  /** Destroy it after use, which also drops an answer that was not read. */
  readonly dispatcher: Dispatcher;
  readonly headers?: Readonly<Record<string, string>>;
  /** Makes it a POST. */
  readonly body?: string;
  readonly signal?: AbortSignal;
  /** No credentials follow a redirect to another origin. */
  readonly followRedirects?: boolean;
}

export interface HttpResponse {
  readonly code: number;
  /** Such as `404 Not Found`. */
  readonly status: string;
  readonly location?: string;
  /** The body, with gzip undone. Throws for any other encoding. */
  read(): AsyncIterable<Buffer>;
}

export async function send(url: URL, options: HttpRequest): Promise<HttpResponse> {
  const { dispatcher, followRedirects, signal } = options;
  const { statusCode, headers, body } = await request(url, {
    dispatcher: followRedirects
      ? dispatcher.compose(interceptors.redirect({ maxRedirections: 20 }))
      : dispatcher,
    method: options.body === undefined ? 'GET' : 'POST',
    headers: { 'user-agent': 'opkit', accept: '*/*', 'accept-encoding': 'gzip', ...options.headers },
    body: options.body,
    signal,
  });
  // A body that is never read fails when its dispatcher is destroyed.
  body.on('error', () => undefined);
  return {
    code: statusCode,
    status: `${statusCode} ${STATUS_CODES[statusCode] ?? ''}`.trim(),
    location: headers.location?.toString(),
    read() {
      const encoding = String(headers['content-encoding'] ?? 'identity').toLowerCase();
      if (encoding === 'gzip') return pipeline(body, createGunzip(), () => undefined);
      if (encoding === 'identity') return body;
      throw new Error(`the answer has the encoding "${encoding.slice(0, 40)}", and only gzip is read`);
    },
  };
}
