// The suites in which the operator is killed or cut off. They share a control plane.
import { describe, vi } from 'vitest';
import { useWidgetPlane } from './site.js';
import { churnTests } from './suites/churn.js';
import { crashTests } from './suites/crash.js';
import { networkTests } from './suites/network.js';

const plane = useWidgetPlane();
// The proxies run in this process, and more at once would make them slow enough to be a fault of their own.
vi.setConfig({ maxConcurrency: 4 });

// The first works in every namespace, and the last restarts the API server.
describe('crash', () => crashTests(plane));
describe('churn', () => churnTests(plane));
describe('network', () => networkTests(plane));
