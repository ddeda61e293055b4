/** Rethrows `error` from loading an optional peer. If the peer is not installed, the error says how to install it. */
export function explainMissingPeer(error: unknown, need: string, npmArguments: string): never {
  const { code } = Object(error) as NodeJS.ErrnoException;
  if (code !== 'MODULE_NOT_FOUND' && code !== 'ERR_MODULE_NOT_FOUND') throw error;
  throw new Error(`${need}; run "npm install ${npmArguments}" in the project`);
}
