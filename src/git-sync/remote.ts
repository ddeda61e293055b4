// One ref of one repository, over Git's HTTP protocol.
import fs from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import git, { type GitHttpRequest, type GitHttpResponse, type HttpClient } from 'isomorphic-git';
import { fetch, type Dispatcher } from 'undici';
import { agentFor } from '../client/http.js';
import type { RawFile } from '../manifests/sources.js';
import { messageOf } from '../util/errors.js';
import { problemWithSource } from '../util/git-source.js';
import { decodeText } from '../util/text.js';
import { manifestsIn } from './tree.js';

export interface RemoteOptions {
  /** An `https://` or `http://` address. */
  readonly repository: string;
  /** A branch, a tag or a whole commit hash. @default - the repository's default branch */
  readonly ref?: string;
  /** A file or a folder in the repository. @default '.' */
  readonly path?: string;
  /** Read before each use, so that the token can be replaced. */
  readonly tokenFile?: string;
  /** @default 'x-access-token' */
  readonly username?: string;
  readonly recursive?: boolean;
}

export interface Head {
  /** What to ask the server for. */
  readonly ref: string;
  readonly commit: string;
}

const maxDownloadMiB = 100;
const timeoutMs = 120_000;

/** The text of a mounted Secret, without the line end that `echo` or an editor adds. */
export async function readSecret(file: string): Promise<string> {
  const text = decodeText(await readFile(file)).trim();
  if (!text) throw new Error(`${file} is empty`);
  return text;
}

export class Remote {
  private readonly url: URL;

  constructor(private readonly options: RemoteOptions) {
    const problem = problemWithSource({ ...options, hasToken: !!options.tokenFile });
    if (problem) throw new Error(problem);
    this.url = new URL(options.repository);
  }

  /** Where the ref points now. It downloads no objects. */
  async head(signal: AbortSignal): Promise<Head> {
    const { ref = 'HEAD' } = this.options;
    if (/^[0-9a-f]{40}$/.test(ref)) return { ref, commit: ref };
    const refs = await this.connected(signal, (http) =>
      git.listServerRefs({ http, url: this.url.href, protocolVersion: 1, peelTags: true }),
    );
    for (const name of [ref, `refs/heads/${ref}`, `refs/tags/${ref}`]) {
      const found = refs.find((each) => each.ref === name);
      if (found) return { ref: name, commit: found.peeled ?? found.oid };
    }
    throw new Error(`${this.url.href} has no branch or tag ${ref}`);
  }

  /** The manifests at `ref`, which may have moved on since `head`. They are read from Git's objects: nothing is checked out. */
  async download({ ref }: Head, signal: AbortSignal): Promise<{ commit: string; files: RawFile[] }> {
    const gitdir = await mkdtemp(join(tmpdir(), 'opkit-sync-'));
    const repository = { fs, gitdir, cache: {} };
    try {
      await git.init({ fs, gitdir, bare: true });
      await git.addRemote({ fs, gitdir, remote: 'origin', url: this.url.href });
      const { fetchHead } = await this.connected(signal, (http) =>
        git.fetch({
          ...repository,
          http,
          remote: 'origin',
          ref,
          remoteRef: ref,
          singleBranch: true,
          depth: 1,
        }),
      );
      const { oid, commit } = await git.readCommit({ ...repository, oid: fetchHead ?? ref });
      const store = {
        tree: async (oid: string) => (await git.readTree({ ...repository, oid })).tree,
        blob: async (oid: string) => (await git.readBlob({ ...repository, oid })).blob,
      };
      const { path = '.', recursive = false } = this.options;
      return { commit: oid, files: await manifestsIn(store, commit.tree, path, recursive) };
    } finally {
      await rm(gitdir, { recursive: true, force: true });
    }
  }

  private async connected<T>(stop: AbortSignal, work: (http: HttpClient) => Promise<T>): Promise<T> {
    const { tokenFile, username = 'x-access-token' } = this.options;
    const login = tokenFile && Buffer.from(`${username}:${await readSecret(tokenFile)}`).toString('base64');
    const dispatcher = agentFor(this.url);
    const deadline = new AbortController();
    const timer = setTimeout(
      () => deadline.abort(new Error(`no whole answer in ${timeoutMs / 1000} s`)),
      timeoutMs,
    );
    const signal = AbortSignal.any([stop, deadline.signal]);
    try {
      return await work({
        request: ({ headers, ...request }) =>
          exchange(
            { ...request, headers: { ...headers, ...(login && { authorization: `Basic ${login}` }) } },
            dispatcher,
            signal,
          ),
      });
    } catch (error) {
      throw new Error(`${this.url.href}: ${messageOf((error as Error).cause ?? error).slice(0, 500)}`, {
        cause: error,
      });
    } finally {
      clearTimeout(timer);
      await dispatcher.destroy();
    }
  }
}

/** The answer is read whole, because the Git library never settles when a stream breaks halfway. */
async function exchange(
  request: GitHttpRequest,
  dispatcher: Dispatcher,
  signal: AbortSignal,
): Promise<GitHttpResponse> {
  const { method, headers } = request;
  const sent: Uint8Array[] = [];
  for await (const chunk of request.body ?? []) sent.push(chunk);
  const body = request.body && Buffer.concat(sent);
  let url = new URL(request.url);
  for (let redirects = 0; ; redirects++) {
    const response = await fetch(url, { method, headers, body, dispatcher, signal, redirect: 'manual' });
    const { status, statusText } = response;
    const location = response.headers.get('location');
    if (location && status >= 300 && status < 400) {
      const next = new URL(location, url);
      if (next.origin !== url.origin || redirects === 5) {
        throw new Error(
          `it redirects to ${next.origin}${next.pathname}; configure the repository's own address`,
        );
      }
      await response.body?.cancel();
      url = next;
      continue;
    }
    if (status !== 200) {
      const hint = [401, 403, 404].includes(status)
        ? '; check the address, and that the token may read it'
        : '';
      throw new Error(`the server answered ${status} ${statusText}${hint}`);
    }
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      if ((size += chunk.length) > maxDownloadMiB * 1024 * 1024) {
        throw new Error(
          `one commit takes more than ${maxDownloadMiB} MiB; keep the manifests in a smaller repository`,
        );
      }
      chunks.push(chunk);
    }
    return {
      url: url.href,
      statusCode: status,
      statusMessage: statusText,
      headers: Object.fromEntries(response.headers),
      body: chunks.values() as unknown as GitHttpResponse['body'],
    };
  }
}
