// One ref of one repository, over Git's HTTP protocol.
import { readFile } from 'node:fs/promises';
import type { RawFile } from '../manifests/sources.js';
import { messageOf } from '../util/errors.js';
import { problemWithSource } from '../util/git-source.js';
import { decodeText } from '../util/text.js';
import { GitHttp } from './http.js';
import { Pack } from './pack.js';
import { packIn, packRequest, readAdvertisement, type Advertisement } from './protocol.js';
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

const commitHash = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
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
    if (commitHash.test(ref)) return { ref, commit: ref };
    return this.connected(signal, async (http) => (await locate(http, ref)).head);
  }

  /**
   * The manifests at `ref`, which may have moved on since `head`. They are read from Git's objects: nothing is checked
   * out. `files` rejects by itself, so that the caller knows which commit is at fault.
   */
  async download({ ref }: Head, signal: AbortSignal): Promise<{ commit: string; files: Promise<RawFile[]> }> {
    const { commit, bytes } = await this.connected(signal, async (http) => {
      const { head, advertised } = await locate(http, ref);
      const answer = await http.uploadPack(packRequest(advertised.refs.get(head.ref) ?? ref, advertised));
      return { commit: head.commit, bytes: packIn(answer) };
    });
    const { path = '.', recursive = false } = this.options;
    const opened = Pack.open(bytes, signal, commit.length / 2);
    return { commit, files: opened.then((pack) => manifestsIn(pack, commit, path, recursive)) };
  }

  private async connected<T>(stop: AbortSignal, work: (http: GitHttp) => Promise<T>): Promise<T> {
    const { tokenFile, username = 'x-access-token' } = this.options;
    const login = tokenFile && Buffer.from(`${username}:${await readSecret(tokenFile)}`).toString('base64');
    const deadline = new AbortController();
    const timer = setTimeout(
      () => deadline.abort(new Error(`no whole answer in ${timeoutMs / 1000} s`)),
      timeoutMs,
    );
    const http = new GitHttp(this.url, login && `Basic ${login}`, AbortSignal.any([stop, deadline.signal]));
    try {
      return await work(http);
    } catch (error) {
      throw new Error(`${this.url.href}: ${messageOf((error as Error).cause ?? error).slice(0, 500)}`, {
        cause: error,
      });
    } finally {
      clearTimeout(timer);
      await http.close();
    }
  }
}

async function locate(http: GitHttp, ref: string): Promise<{ head: Head; advertised: Advertisement }> {
  const names = [ref, `refs/heads/${ref}`, `refs/tags/${ref}`];
  const advertised = readAdvertisement(await http.advertisement(), names);
  if (commitHash.test(ref)) return { head: { ref, commit: ref }, advertised };
  for (const name of names) {
    const commit = advertised.refs.get(`${name}^{}`) ?? advertised.refs.get(name);
    if (commit) return { head: { ref: name, commit }, advertised };
  }
  throw new Error(`it has no branch or tag ${ref}`);
}
