const BLOCK = 512;

/** A file, a folder, or the long name of what follows. */
type Type = '0' | '5' | 'L';

function header(name: string, mode: number, size: number, type: Type): Buffer {
  const octal = (value: number, digits: number): string => `${value.toString(8).padStart(digits, '0')}\0`;
  const block = Buffer.alloc(BLOCK);
  block.write(name, 0, 100);
  // Mode, owner, group, size, time, a blank checksum and the type.
  const fields = [
    octal(mode, 7),
    octal(0, 7),
    octal(0, 7),
    octal(size, 11),
    octal(0, 11),
    ' '.repeat(8),
    type,
  ];
  block.write(fields.join(''), 100);
  block.write('ustar\x0000', 257);
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  block.write(octal(checksum, 6), 148);
  return block;
}

function entry(name: string, mode: number, content: Buffer, type: Type): Buffer[] {
  const padding = Buffer.alloc((BLOCK - (content.length % BLOCK)) % BLOCK);
  const blocks = [header(name, mode, content.length, type), content, padding];
  // A header has room for 100 bytes of a name. GNU's way, which every runtime reads, puts a longer one before it.
  if (Buffer.byteLength(name) <= 100) return blocks;
  return [...entry('././@LongLink', 0o644, Buffer.from(`${name}\0`), 'L'), ...blocks];
}

/**
 * A tar archive of these files and their folders, which root owns and all can read. It holds no times, so the same
 * files give the same image. The tar programs of Linux and macOS share no flags for that.
 */
export function layer(files: ReadonlyMap<string, { content: Buffer; mode: number }>): Buffer {
  const folders = [...files.keys()].flatMap((path) =>
    [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1)),
  );
  return Buffer.concat([
    ...[...new Set(folders)].flatMap((folder) => entry(folder, 0o755, Buffer.alloc(0), '5')),
    ...[...files].flatMap(([path, { content, mode }]) => entry(path, mode & 0o777, content, '0')),
    Buffer.alloc(2 * BLOCK),
  ]);
}
