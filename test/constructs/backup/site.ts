// The rendered scripts, run as local processes with the real restic on a repository in a folder.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Chart, Testing } from 'cdk8s';
import { MonitoringStack, RedisServer } from 'cdk8s-operator-kit/constructs';
import { folder, runContainer } from '../../support/run-container.js';

export const place = { repository: 's3:https://s3.example.com/bucket', secretRef: { name: 'backups' } };
export const keys = { RESTIC_PASSWORD: 'right', AWS_ACCESS_KEY_ID: 'an-id', AWS_SECRET_ACCESS_KEY: 'a-key' };

export function render(program: 'redis' | 'prometheus', props: object, name = 'cache') {
  const chart = new Chart(Testing.app(), 'chart', { namespace: 'shop' });
  const all = { storage: { size: '1Gi' }, ...props };
  if (program === 'redis')
    new RedisServer(chart, 'a', { name, passwordSecretRef: { name: 'a', key: 'a' }, ...all });
  else new MonitoringStack(chart, 'a', { name, prometheus: all, grafana: { enabled: false } });
  const objects = Testing.synth(chart);
  const one = (kind: string) => objects.find((each) => each.kind === kind);
  return {
    objects,
    one,
    server: one('StatefulSet').spec.template,
    job: one('CronJob')?.spec.jobTemplate.spec.template,
  };
}

interface Options {
  name?: string;
  namespace?: string;
  secret?: Record<string, string>;
  /** Shell scripts that stand before programs of these names. "$real" is the program. */
  wrap?: Record<string, string>;
  repository?: string;
  /** The scratch folder, which a Pod's containers share. */
  tmp?: string;
  env?: object;
}

export function newRepository(program: 'redis' | 'prometheus') {
  const repository = join(folder(), 'repository');

  function start(
    container: any,
    data: string,
    { namespace = 'shop', secret = keys, wrap, ...options }: Options,
  ) {
    const root = folder();
    // As the dump of a Redis leaves it.
    const { tmp = filled({ tags: 'data=0a,from=none' }) } = options;
    const [etc, bin] = ['secret', 'bin'].map((name) => join(root, name));
    for (const each of [etc, bin]) mkdirSync(each);
    const rendered = Object.fromEntries(
      container.env.map(({ name, value }: any) => [name, value ?? namespace]),
    );
    for (const [key, value] of Object.entries(secret)) writeFileSync(join(etc, key), value);
    for (const [name, script] of Object.entries({ sleep: '', sync: '', ...wrap })) {
      const real = `real=$(PATH='${process.env.PATH}' command -v ${name})`;
      writeFileSync(join(bin, name), `#!/bin/sh\n${real}\n${script}\n`, { mode: 0o755 });
    }
    const said = join(root, 'said');
    const running = runContainer(
      container,
      { '/data': data, '/tmp': tmp, '/etc/restic': etc, '/etc/backup': etc, '/dev/termination-log': said },
      {
        ...Object.fromEntries(
          Object.entries(rendered)
            .filter(([name]) => /REPOSITORY$|NAMESPACE$/.test(name))
            .map(([name, value]) => [
              name,
              value === place.repository ? (options.repository ?? repository) : value,
            ]),
        ),
        ...options.env,
        PATH: `${bin}:${process.env.PATH}`,
      },
    );
    const ended = running.exited.then((code) => ({
      code,
      message: existsSync(said) ? readFileSync(said, 'utf8').trim() : '',
    }));
    return Object.assign(ended, running);
  }

  const restic = (...args: string[]) =>
    execFileSync('restic', ['--no-cache', '-r', repository, ...args], {
      env: { PATH: process.env.PATH, RESTIC_PASSWORD: keys.RESTIC_PASSWORD },
      encoding: 'utf8',
    });

  /** Runs a Pod's init containers, and gives what the last one said. */
  function initialize({ spec }: any, data: string, options: Options = {}) {
    const [restore, load] = spec.initContainers;
    const first = start(restore, data, options);
    const ended = first.then(async (result) => {
      const second =
        result.code === 0 &&
        load &&
        (await start(load, data, { ...options, wrap: { sleep: '"$real" 0.1' } }));
      return second && (second.code || second.message) ? second : result;
    });
    return Object.assign(ended, { output: first.output });
  }

  return {
    start,
    repository,
    initialize,
    restic,
    /** Deletes the largest file of data, as a bucket's lifecycle rule might. */
    losePack() {
      const [largest] = readdirSync(join(repository, 'data'), { recursive: true })
        .map((path) => join(repository, 'data', String(path)))
        .sort((a, b) => statSync(b).size - statSync(a).size);
      rmSync(largest!);
    },
    snapshots: (): string[] => JSON.parse(restic('snapshots', '--json')).map((each: any) => each.short_id),
    backUp(data: string, props: object = {}, options: Options = {}) {
      const { job } = render(
        program,
        { backup: { ...place, schedule: '0 0 * * *', ...props } },
        options.name,
      );
      return start(job.spec.containers[0], data, options);
    },
    restore(data: string, props: object = {}, options: Options = {}) {
      const { server } = render(program, { restoreFrom: { ...place, ...props } }, options.name);
      return initialize(server, data, options);
    },
  };
}

/** A new folder with these files. */
export function filled(files: Record<string, string>) {
  const root = folder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(join(root, path, '..'), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

/** What Redis loads as one key with this value, and is easier to read than a real dump. */
export const dumpOf = (value: string) => `*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$${value.length}\r\n${value}\r\n`;

/** The dump that was restored into `volume`. Redis has made it the base of its log. */
export const restoredDump = (volume: string) =>
  readFileSync(join(volume, 'appendonlydir/appendonly.aof'), 'utf8');
