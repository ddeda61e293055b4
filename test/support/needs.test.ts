import { afterEach, expect, test, vi } from 'vitest';
import { needProgram } from './needs.js';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test('a missing program skips the test and shows the reason', () => {
  vi.stubEnv('CI', '');
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
  const skip = vi.fn() as any;
  expect(needProgram({ skip }, 'sh')).toMatch(/\/sh$/);
  needProgram({ skip }, 'opkit-absent');
  expect(skip.mock.calls).toEqual([['needs opkit-absent on PATH']]);
  expect(warn).toHaveBeenCalledWith('Skipped: needs opkit-absent on PATH');
});

test('in CI it fails the test', () => {
  vi.stubEnv('CI', 'true');
  expect(() => needProgram({ skip: vi.fn() as any }, 'opkit-absent')).toThrow('in CI nothing is skipped');
});
