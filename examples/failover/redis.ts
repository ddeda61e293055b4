import type { Frozen, Handle, Pod, Stored } from 'cdk8s-operator-kit';

export type StoredPod = Frozen<Stored<typeof Pod>>;

/** One run of Redis, as it was when it was asked. */
export interface Server {
  readonly pod: StoredPod;
  readonly isPrimary: boolean;
  /** The address that it replicates from, and whether it has that one's data. */
  readonly follows?: string;
  readonly inSync: boolean;
  /** How much of the primaries' writes it has. 0 if it is empty. */
  readonly offset: number;
  /** Fails if Redis has restarted since, and so is empty. */
  replicaOf(...target: string[]): Promise<unknown>;
}

export async function ask(pod: StoredPod, pods: Handle<typeof Pod, 'exec'>): Promise<Server> {
  const sh = (script: string, ...args: string[]): Promise<{ stdout: string }> =>
    pods.exec(pod, ['sh', '-c', script, 'sh', ...args], { container: 'redis', timeoutMs: 10_000 });
  const { stdout: info } = await sh('redis-cli -e info');
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S*)`, 'm').exec(info)?.[1];
  const ifSameRun = `redis-cli info server | grep -q "^run_id:$1" && shift`;
  return {
    pod,
    isPrimary: field('role') === 'master',
    follows: field('master_host'),
    inSync: field('master_link_status') === 'up',
    // The offset leaves out what was written before the first replica came.
    offset: Number(field('master_repl_offset')) || (field('db\\d+') ? 1 : 0),
    replicaOf: (...target) =>
      sh(`${ifSameRun} && redis-cli -e replicaof "$@"`, field('run_id') ?? 'none', ...target),
  };
}
