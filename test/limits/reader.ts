// Run as a process of its own: gives each named file to one reader, and prints what came of it.
import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const readers: Record<string, (file: string) => Promise<string>> = {
  async manifests(file) {
    const { readManifests } = await import('../../src/manifests/read.js');
    const entries = await readManifests(file);
    return `${entries.length} objects, the last at line ${entries.at(-1)?.line}`;
  },
  async kubeconfig(kubeconfig) {
    const { loadConfig } = await import('../../src/client/config.js');
    return loadConfig({ kubeconfig }, {}).server.href;
  },
  async cdk8s(file) {
    const { readConfig } = await import('../../cli/cdk8s-config.js');
    return `output ${readConfig(dirname(file)).output}`;
  },
  async stack(file) {
    const { renderStack } = await import('../constructs/monitoring/render.js');
    return `${renderStack(JSON.parse(readFileSync(file, 'utf8'))).objects.length} objects`;
  },
  async git(file) {
    const { Remote } = await import('../../src/git-sync/remote.js');
    const { signal } = new AbortController();
    const remote = new Remote(JSON.parse(readFileSync(file, 'utf8')));
    const { files } = await remote.download(await remote.head(signal), signal);
    return (await files).map(({ name, content }) => `${name}: ${content}`).join();
  },
  async webhook(file) {
    const { startWebhooks } = await import('./webhook-site.js');
    const site = await startWebhooks(() => sleep(200));
    const [path, body] = [`/${basename(file).split(' ')[0]}`, readFileSync(file)];
    const answers = await Promise.all(
      [1, 2, 3, 4].map(() => site.send(path, body).then((text) => text.slice(0, 200))),
    );
    await site.close();
    return answers.sort()[0]!;
  },
};

const [reader = '', ...files] = process.argv.slice(2);
for (const file of files) {
  const outcome = await readers[reader]!(file).catch((error) => `${error.name}: ${error.message}`);
  console.log(
    JSON.stringify({ outcome: outcome.slice(0, 2000), peakMiB: process.resourceUsage().maxRSS >> 10 }),
  );
}
