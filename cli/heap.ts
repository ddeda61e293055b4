/**
 * V8's flags under a memory limit of so many MiB. Left to itself, Node gives its heap half of a container's memory,
 * but at least 256 MiB and at most 4 GiB: under a small limit it is killed before it collects, and under a large one
 * it gives up with half unused. 64 MiB and a quarter of the rest stay for code and buffers.
 *
 * Most of a pass's garbage dies within a semi-space of 8 MiB, which V8 would grow to tens. Each of V8's helper threads
 * keeps memory of its own, to work on cores that a Pod rarely has. Optimizing undici's WebAssembly parser takes 10 MiB,
 * inlining in Maglev takes about 6, and neither saves time. Pretenuring would put some of each pass straight into the
 * old generation, where it keeps the rest until a full collection.
 *
 * Under a small limit V8 lets the heap grow only a little between full collections. Its helper thread then has no time
 * to mark a large cache, so the main thread does, and edits wait for it. Marking tasks would also take a main thread
 * that is almost idle, for as long as there is anything to mark.
 */
export function heapFlags(limit: number): string[] {
  const old = Math.max(64, Math.floor((limit - 64) * 0.75));
  return [
    `--max-old-space-size=${old}`,
    '--max-semi-space-size=8',
    '--heap-growing-percent=25',
    '--no-allocation-site-pretenuring',
    '--no-incremental-marking-task',
    '--v8-pool-size=1',
    '--no-maglev-inlining',
    '--no-wasm-tier-up',
    '--no-wasm-dynamic-tiering',
  ];
}

/**
 * Runs before a bundle's own code. The heap can be sized only at start, and the limit may come from Helm, a LimitRange
 * or an autoscaler, so the process reads the limit and replaces itself.
 */
export const fitHeap = `{
  const limit = process.constrainedMemory() / 2 ** 20;
  const chosen = /max.old.space.size|max.heap.size/.test([process.env.NODE_OPTIONS, ...process.execArgv].join());
  if (process.env.KUBERNETES_SERVICE_HOST && limit > 0 && limit < 2 ** 30 && !chosen) {
    const flags = (${heapFlags.toString()})(limit);
    process.execve?.(process.execPath, [process.execPath, ...flags, ...process.execArgv, ...process.argv.slice(1)], process.env);
  }
}`;
