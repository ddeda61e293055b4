// The suites that read the audit log. They share a control plane, which costs more than most of their tests.
import { describe, vi } from 'vitest';
import { useWidgetPlane } from './site.js';
import { leaderTests } from './suites/leader.js';
import { objectTests } from './suites/objects.js';
import { shardingTests } from './suites/sharding.js';

const plane = useWidgetPlane({ audit: true });
// More at once would starve the leaders of a small machine for longer than their leases.
vi.setConfig({ maxConcurrency: 3 });

describe('sharding', () => shardingTests(plane));
describe('objects', () => objectTests(plane));
describe('leader', () => leaderTests(plane));
