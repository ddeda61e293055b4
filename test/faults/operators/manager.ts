// The Widget operator as a process, or with OPERATOR=shops that one.
// Run it with --expose-gc to have SIGUSR2 log its memory.
import { runWith } from '../../../src/runtime/manager/run.js';
import { shops } from './shop.js';
import { widgets } from './widget.js';

const skewMs = Number(process.env.CLOCK_SKEW_MS ?? 0);
if (skewMs) {
  const now = Date.now;
  Date.now = () => now() + skewMs;
  globalThis.Date = new Proxy(Date, {
    construct: (real, args) => Reflect.construct(real, args.length > 0 ? args : [Date.now()]),
  });
}

process.on('SIGUSR2', () => {
  gc!();
  const handles = process.getActiveResourcesInfo().length;
  console.error(JSON.stringify({ msg: 'Memory', ...process.memoryUsage(), handles }));
});

const operator = process.env.OPERATOR === 'shops' ? shops : widgets().operator;
await runWith(operator, process.argv.slice(2), JSON.parse(process.env.TIMING ?? '{}'));
