const everyMs = 5000;

/** Prints a line now and then, and each of the last. */
export function printProgress(kind: string): (line: string, isLast?: boolean) => void {
  let printedAt = Date.now();
  return (line, isLast) => {
    if (!isLast && Date.now() - printedAt < everyMs) return;
    printedAt = Date.now();
    process.stderr.write(`Exploring ${kind}: ${line}\n`);
  };
}
