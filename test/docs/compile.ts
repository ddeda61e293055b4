import { relative, resolve } from 'node:path';
import ts from 'typescript';
import { blocksOf } from './pages.js';

/** Holds no files. It is inside the checkout so that libraries resolve. */
const root = resolve('build/docs');

/** One statement for each imported name, so that a page may import a name twice. */
function importsOf(declaration: ts.ImportDeclaration) {
  const bindings = declaration.importClause?.namedBindings;
  if (!bindings || !ts.isNamedImports(bindings) || declaration.importClause!.name)
    return [declaration.getText()];
  return bindings.elements.map(
    (each) =>
      `import { ${each.getText().replace(/^type /, '')} } from ${declaration.moduleSpecifier.getText()};`,
  );
}

/** Nests each block in the scope of the one before, on the lines that it has in the page. The imports go last. */
function joinBlocks(blocks: ReturnType<typeof blocksOf>) {
  const imports = new Set<string>();
  let text = '';
  for (const { line, code } of blocks) {
    let body = code;
    for (const statement of ts.createSourceFile('', code, ts.ScriptTarget.Latest, true).statements) {
      if (!ts.isImportDeclaration(statement)) continue;
      for (const each of importsOf(statement)) imports.add(each);
      body = body.replace(statement.getText(), (found) => found.replace(/.+/g, ''));
    }
    text += `${'\n'.repeat(line - text.split('\n').length)}{\n${body.replace(/^ *export /gm, '')}`;
  }
  return [text, '}'.repeat(blocks.length), ...imports, 'export {};'].join('\n');
}

/** Compiles the TypeScript blocks of all pages in one program, and gives each error as `PAGE:LINE: MESSAGE`. */
export function errorsIn(pages: Record<string, string>) {
  const modules = new Map<string, { page: string; text: string }>();
  for (const [page, text] of Object.entries(pages)) {
    const blocks = blocksOf(text);
    modules.set(resolve(root, `${page}.ts`), { page, text: joinBlocks(blocks.filter(({ file }) => !file)) });
    for (const { line, file, code } of blocks) {
      if (!file) continue;
      // A page may show a file twice. Imports get the first.
      const path = resolve(root, file);
      modules.set(modules.has(path) ? `${path}.${line}.ts` : path, { page, text: '\n'.repeat(line) + code });
    }
  }

  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const project = ts.parseJsonConfigFileContent({ ...config, include: [] }, ts.sys, process.cwd());
  const options = { ...project.options, rootDirs: [root, process.cwd()] };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => modules.get(path)?.text ?? ts.sys.readFile(path);
  host.fileExists = (path) => modules.has(path) || ts.sys.fileExists(path);
  host.directoryExists = (path) => path.startsWith(root) || ts.sys.directoryExists(path);
  const paths = [...modules.keys(), resolve('test/docs/fixtures/globals.ts')];
  const program = ts.createProgram(paths, options, host);

  return paths.flatMap((path) => {
    const file = program.getSourceFile(path)!;
    const errors = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
    return errors.map(({ start = 0, messageText }) => {
      const place = `${modules.get(path)?.page ?? relative('.', path)}:${file.getLineAndCharacterOfPosition(start).line + 1}`;
      return `${place}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`;
    });
  });
}
