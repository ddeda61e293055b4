// Grafana is not run. A script plays its CLI as its source has it: one line is read, and a failure may exit with 0.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resetPassword } from '../../../constructs/monitoring/grafana-scripts.js';
import { folderOf } from '../../apply/support.js';

const cli = `#!/bin/sh
IFS= read -r password
[ \${#password} -ge 4 ] || { echo 'Error: new password is too short'; exit 0; }
printf %s "$password" >"$GF_PATHS_HOME/grafana.db"
echo 'Admin password changed successfully'
`;

test("each start writes the Secret's password into the database, and none keeps one that has been replaced", () => {
  const folder = folderOf({});
  const [file, database] = [join(folder, 'password'), join(folder, 'grafana.db')];
  writeFileSync(join(folder, 'grafana'), cli, { mode: 0o755 });
  function start(password: string) {
    writeFileSync(file, password);
    const env = { PATH: `${folder}:${process.env.PATH}`, GF_PATHS_HOME: folder, GF_PATHS_CONFIG: 'any' };
    return spawnSync('sh', ['-ec', resetPassword, 'reset-password', file, folder], { env, encoding: 'utf8' });
  }

  expect(start('abc').status).toBe(0);
  expect(existsSync(database)).toBe(false);
  // Grafana makes its database, and takes a password that its CLI refuses.
  writeFileSync(database, 'abc');
  expect(start('abc').status).toBe(0);

  const awkward = `-a "b" 'c' $(id) \\n %s`;
  expect(start(` ${awkward}\r\n`)).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect(readFileSync(database, 'utf8')).toBe(awkward);
  expect(readFileSync(join(folder, '.admin-password'), 'utf8')).not.toContain(awkward);

  for (const [password, cause] of [
    ['xyz', 'too short'],
    ['xyz', 'too short'],
    ['first\nsecond', 'must be one line'],
  ])
    expect(start(password!)).toMatchObject({ status: 1, stderr: expect.stringContaining(cause!) });
  expect(readFileSync(database, 'utf8')).toBe(awkward);
});
