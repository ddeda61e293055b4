import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findProgram, runProgram } from '../../../src/control-plane/run-program.js';
import { digest } from '../../../src/util/digest.js';
import { output } from './programs.js';
import { tools } from './sealed-node.js';
import type { StandIn } from './stand-ins.js';

const busybox = join(tools, 'debian/bin/busybox');

/** Where the node's registry holds the image that a Pod calls `name`. */
export function inRegistry(name: string) {
  return `127.0.0.1:5000/${name.includes('/') ? '' : 'library/'}${name}`;
}

async function fill(root: string, { programs = {}, scripts = {}, user }: StandIn) {
  const place = (path: string) => {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  for (const [folder, names] of Object.entries(programs)) {
    for (const name of names) {
      const program = findProgram(name, `${tools}/conda/bin:/usr/bin:/bin`);
      if (!program) throw new Error(`A stand-in image needs ${name}; add its package to tools.sh`);
      fs.copyFileSync(program, place(join(folder, name)));
      // A Go program may need the loader and no library, and then ldd lists neither. The shell's list has it.
      const { stdout } = await runProgram('ldd', [program, '/bin/sh']);
      for (const library of stdout.match(/\/\S+(?= \(0x)/g) ?? []) {
        // conda's programs look for their libraries in ../lib.
        const path = library.startsWith(tools) ? join(folder, '../lib', basename(library)) : library;
        fs.copyFileSync(library, place(path));
      }
    }
  }
  fs.copyFileSync(busybox, place('/bin/busybox'));
  for (const applet of (await output(busybox, ['--list'])).trim().split('\n')) {
    if (!fs.existsSync(place(`/bin/${applet}`))) fs.symlinkSync('busybox', place(`/bin/${applet}`));
  }
  for (const [path, text] of Object.entries(scripts)) {
    fs.writeFileSync(place(path), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  }
  const users = [{ name: 'root', id: 0 }, ...(user ? [user] : [])];
  fs.writeFileSync(
    place('/etc/passwd'),
    users.map(({ name, id }) => `${name}:x:${id}:${id}::/:/bin/sh\n`).join(''),
  );
  fs.writeFileSync(place('/etc/group'), users.map(({ name, id }) => `${name}:x:${id}:\n`).join(''));
  for (const folder of user?.owns ?? []) {
    fs.mkdirSync(place(folder));
    fs.chownSync(place(folder), user!.id, user!.id);
  }
  fs.mkdirSync(place('/tmp'));
  fs.chmodSync(place('/tmp'), 0o1777);
}

async function build(standIn: StandIn, cached: string) {
  const work = fs.mkdtempSync(`${cached}-`);
  const [root, layer, layout] = ['root', 'layer.tgz', 'layout'].map((name) => join(work, name));
  const name = inRegistry(standIn.names[0]);
  try {
    await fill(root, standIn);
    await output('tar', ['-C', root, '--numeric-owner', '-I', 'gzip -1', '-cf', layer, '.']);
    await output('crane', ['append', `--new_layer=${layer}`, `--new_tag=${name}`]);
    await output('crane', [
      'mutate',
      name,
      `--set-platform=linux/${process.arch.replace('x64', 'amd64')}`,
      '--env=PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
      ...standIn.config,
    ]);
    await output('crane', ['pull', '--format=oci', name, layout]);
    // Another checkout may have built the same meanwhile.
    if (!fs.existsSync(cached)) fs.renameSync(layout, cached);
  } finally {
    fs.rmSync(work, { recursive: true });
  }
}

/** Puts the image in the sealed node's registry. It is built once for each machine. */
export async function pushStandIn(standIn: StandIn) {
  const recipe = JSON.stringify(standIn) + fs.readFileSync(new URL(import.meta.url), 'utf8');
  const cached = join(tools, `image-${digest(recipe).slice(0, 16)}`);
  if (!fs.existsSync(cached)) await build(standIn, cached);
  for (const name of standIn.names) await output('crane', ['push', cached, inRegistry(name)]);
}
