import { randomInt } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../../support/needs.js';
import { folder, runContainer } from '../../support/run-container.js';
import { filled, newRepository } from './site.js';

needs('restic', 'prometheus');

/** Blocks of a second, so that it cuts, merges and deletes them all through a backup. */
function start(data: string) {
  const address = `127.${randomInt(100, 250)}.${randomInt(256)}.${randomInt(1, 255)}:9090`;
  const job = { job_name: 'self', scrape_interval: '200ms', static_configs: [{ targets: [address] }] };
  const config = join(filled({ config: JSON.stringify({ scrape_configs: [job] }) }), 'config');
  const command = [
    'prometheus',
    `--config.file=${config}`,
    `--web.listen-address=${address}`,
    '--storage.tsdb.path=/prometheus',
    '--storage.tsdb.min-block-duration=1s',
    '--storage.tsdb.max-block-duration=10s',
  ];
  const samples = async (): Promise<unknown[]> => {
    const { data } = (await (await fetch(`http://${address}/api/v1/query?query=up[1h]`)).json()) as any;
    return data.result.flatMap(({ values }: any) => values);
  };
  return { ...runContainer({ command }, { '/prometheus': data }), samples };
}

test(
  'a Prometheus that compacts all the time gets back every sample from before the backup',
  { timeout: 240_000 },
  async () => {
    const { backUp, restore, restic } = newRepository('prometheus');
    const [data, volume] = [folder(), folder()];
    const blocks = (path: string) => readdirSync(path).filter((name) => /^\w{26}$/.test(name));
    const first = start(data);
    restic('init');
    await expect.poll(() => blocks(data).length, { timeout: 120_000 }).toBeGreaterThan(1);
    const before = await first.samples();
    expect(before.length).toBeGreaterThan(2);
    expect((await backUp(data)).message).toMatch(/^Saved snapshot \w+$/);
    await first.kill();

    expect((await restore(volume)).code).toBe(0);
    expect(blocks(volume)).not.toEqual([]);
    await expect.poll(start(volume).samples, { timeout: 120_000 }).toEqual(expect.arrayContaining(before));
  },
);
