// The share of the operator's processor time that goes into recording its passes, from a CPU profile of the benchmark's work.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import type { Profiler } from 'node:inspector';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { bundle } from '../cli/bundle.js';
import { lookUp } from '../cli/source-stacks.js';
import { Site } from './site.js';

const [resources, edits] = [1000, 200];
// The marks for spans only call what they wrap.
const recording = /src\/runtime\/record\/(?!tracing)/;

async function profile(site: Site, program: string, folder: string): Promise<Profiler.Profile> {
  const env = { ...process.env, ...(await site.install(true)) };
  await site.createApps('probes', edits);
  await site.createApps('apps', resources - edits);
  const converged = await site.statuses(resources, () => true);
  const flags = ['--cpu-prof', '--cpu-prof-interval=500', `--cpu-prof-dir=${folder}`];
  const child = spawn(process.execPath, [...flags, program, '--health-probe-bind-address=0'], {
    env,
    stdio: 'ignore',
  });
  const exited = once(child, 'exit');
  const work = async (): Promise<void> => {
    await converged();
    const rolledOut = await site.statuses(resources, ({ status }) => status === 'True');
    const setStatus = await site.rollouts();
    await setStatus({ replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 });
    await rolledOut();
    await site.timeEdits(edits, 40);
  };
  try {
    await Promise.race([work(), exited.then(() => Promise.reject(new Error('The operator ended too soon')))]);
  } finally {
    child.kill('SIGTERM');
    await exited;
  }
  // Each thread writes a profile, and the main one has the id 0.
  const name = (await readdir(folder)).find((each) => each.includes(`.${child.pid}.0.`)) ?? '';
  return JSON.parse(await readFile(join(folder, name), 'utf8')) as Profiler.Profile;
}

function report({ nodes }: Profiler.Profile, url: string): void {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const placeOf = ({ callFrame }: Profiler.ProfileNode): string =>
    callFrame.url === url ? `${callFrame.lineNumber + 1}:${callFrame.columnNumber + 1}` : '';
  const sources = lookUp(url, [...new Set(nodes.map(placeOf))].filter(Boolean));
  const childrenOf = ({ children = [] }: Profiler.ProfileNode): Profiler.ProfileNode[] =>
    children.flatMap((id) => byId.get(id) ?? []);
  const samplesIn = (node: Profiler.ProfileNode): number =>
    node.callFrame.functionName === '(idle)'
      ? 0
      : childrenOf(node).reduce((sum, child) => sum + samplesIn(child), node.hitCount ?? 0);

  const parts = new Map<string, number>();
  const visit = (node: Profiler.ProfileNode): void => {
    const { functionName } = node.callFrame;
    if (!recording.test(sources?.get(placeOf(node)) ?? '')) childrenOf(node).forEach(visit);
    else parts.set(functionName, (parts.get(functionName) ?? 0) + samplesIn(node));
  };
  const root = nodes[0] as Profiler.ProfileNode;
  visit(root);
  if (parts.size === 0) throw new Error('The profile shows no recording at all');
  const busy = samplesIn(root);
  const share = (samples: number): string => `${((100 * samples) / busy).toFixed(2)}%`;
  for (const [name, samples] of [...parts].sort((a, b) => b[1] - a[1]))
    console.log(`${share(samples)} ${name}`);
  console.log(
    `Recording: ${share([...parts.values()].reduce((a, b) => a + b))} of ${busy} samples in which the thread was busy`,
  );
}

const folder = await mkdtemp(join(tmpdir(), 'opkit-recording-'));
try {
  const [program = ''] = await bundle(join(import.meta.dirname, 'kit'), folder);
  report(await Site.with((site) => profile(site, program, folder)), pathToFileURL(program).href);
} finally {
  await rm(folder, { recursive: true });
}
