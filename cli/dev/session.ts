import { setTimeout as sleep } from 'node:timers/promises';
import { apply } from '../../src/apply/apply.js';
import { deleteManifests } from '../../src/apply/delete.js';
import type { ObjectResult } from '../../src/apply/result.js';
import { until } from '../../src/control-plane/until.js';
import { isCrd } from '../../src/kube/groups.js';
import { describeObject } from '../../src/kube/kind.js';
import { readManifests } from '../../src/manifests/read.js';
import { describePass } from '../../src/runtime/record/describe.js';
import { messageOf } from '../../src/util/errors.js';
import { stringify } from '../../src/util/exact-json.js';
import { resultLine } from '../apply-output.js';
import type { ProjectObject } from '../installation.js';
import type { Build } from './build.js';
import { AccountKubeconfig } from './login.js';
import { startManager } from './operator-process.js';
import type { Site } from './site.js';

export interface SessionProps {
  readonly root: string;
  readonly site: Site;
  /** Manifests to apply once the operator runs. */
  readonly files: readonly string[];
  readonly operatorArgs: readonly string[];
  readonly healthPort: number;
  readonly forceConflicts: boolean;
  readonly markReady: boolean;
  readonly signal: AbortSignal;
  readonly say: (message: string) => void;
}

const appliedKey = (object: ProjectObject): string => `${object.apiVersion} ${describeObject(object)}`;

/** The operator on one cluster, across reloads. */
export class Session {
  private readonly login: AccountKubeconfig;
  private readonly closing = new AbortController();
  private readonly upkeep: Promise<void>;
  private installed: ProjectObject[] = [];
  /** The text of each object from the files, as it was last applied. */
  private readonly applied = new Map<string, string>();
  private stopManager?: () => Promise<void>;

  constructor(private readonly props: SessionProps) {
    this.login = new AccountKubeconfig(props.site.client);
    this.upkeep = this.keepUp();
  }

  /** Installs `build` and runs it. The previous build keeps running until this one is known to work. */
  async load(build: Build): Promise<void> {
    const { root, site, files, operatorArgs, say } = this.props;
    const given = (await readManifests(files)).map(({ object }) => object);
    await this.install(await site.prepare(build));
    // Before the operator starts, or it would find them missing and look again only after a while.
    await this.applyFresh(given.filter(isCrd));
    await site.applied?.();

    const KUBECONFIG = await this.login.as(build.account);
    const health = `--health-probe-bind-address=127.0.0.1:${this.props.healthPort}`;
    const args = [...build.args, ...site.args, ...operatorArgs, health];
    await this.stopManager?.();
    this.props.signal.throwIfAborted();
    let alive = true;
    this.stopManager = startManager(
      root,
      args,
      { ...build.env, KUBECONFIG },
      (pass) => say(describePass(pass)),
      (how) => {
        alive = false;
        say(`The operator ended with ${how}. Save a file to start it again`);
      },
    );
    // Its webhooks must answer before a resource is applied.
    await until(
      'the operator to be ready',
      () => !alive || this.props.signal.aborted || this.isReady(),
      60_000,
    ).catch((error: unknown) => say(messageOf(error)));
    if (!alive || this.props.signal.aborted) return;
    say(`Running as ServiceAccount ${build.account.namespace}/${build.account.name}. Save a file to reload`);
    await this.applyFresh(given).catch((error: unknown) => say(messageOf(error)));
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([this.upkeep, this.stopManager?.()]);
    await this.login.close();
  }

  private async isReady(): Promise<boolean> {
    const url = `http://127.0.0.1:${this.props.healthPort}/readyz`;
    const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
    const text = await response.text();
    if (!response.ok) throw new Error(text.trim());
    return true;
  }

  private async install(objects: ProjectObject[]): Promise<void> {
    const first = this.installed.length === 0;
    const results = await this.apply(objects);
    if (first) this.props.say("Installed the operator's CRDs and RBAC");
    // A webhook that is no longer served would refuse every write. A CRD or a Namespace holds data, and stays.
    const wanted = new Set(objects.map(describeObject));
    const stale = this.installed.filter(
      (object) => !wanted.has(describeObject(object)) && !isCrd(object) && object.kind !== 'Namespace',
    );
    if (stale.length > 0) results.push(...(await deleteManifests(this.props.site.client, stale)));
    this.installed = objects;
    if (!first) this.report(results);
  }

  /** Leaves alone what has not changed in its file, since the developer may have edited it in the cluster. */
  private async applyFresh(objects: ProjectObject[]): Promise<void> {
    const fresh = objects.filter((object) => this.applied.get(appliedKey(object)) !== stringify(object));
    if (fresh.length > 0) this.report(await this.apply(fresh));
    for (const object of fresh) this.applied.set(appliedKey(object), stringify(object));
  }

  private apply(objects: ProjectObject[]): Promise<ObjectResult[]> {
    const { site, signal, say: onWarning } = this.props;
    const forceConflicts = site.disposable || this.props.forceConflicts;
    return apply(site.client, objects, { forceConflicts, signal, onWarning });
  }

  private report(results: readonly ObjectResult[]): void {
    for (const result of results) if (result.action !== 'unchanged') this.props.say(resultLine(result));
  }

  private async keepUp(): Promise<void> {
    const { site, markReady, say } = this.props;
    const { signal } = this.closing;
    for (let trouble = ''; await sleep(1000, true, { signal }).catch(() => false);) {
      const now = await Promise.all([this.login.renew(), markReady && site.markReady?.()]).then(
        () => '',
        messageOf,
      );
      if (now && now !== trouble) say(now);
      trouble = now;
    }
  }
}
