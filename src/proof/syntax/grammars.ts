import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import csharp from '@vscode/tree-sitter-wasm/wasm/tree-sitter-c-sharp.wasm';
import cpp from '@vscode/tree-sitter-wasm/wasm/tree-sitter-cpp.wasm';
import go from '@vscode/tree-sitter-wasm/wasm/tree-sitter-go.wasm';
import java from '@vscode/tree-sitter-wasm/wasm/tree-sitter-java.wasm';
import javascript from '@vscode/tree-sitter-wasm/wasm/tree-sitter-javascript.wasm';
import php from '@vscode/tree-sitter-wasm/wasm/tree-sitter-php.wasm';
import python from '@vscode/tree-sitter-wasm/wasm/tree-sitter-python.wasm';
import ruby from '@vscode/tree-sitter-wasm/wasm/tree-sitter-ruby.wasm';
import rust from '@vscode/tree-sitter-wasm/wasm/tree-sitter-rust.wasm';
import tsx from '@vscode/tree-sitter-wasm/wasm/tree-sitter-tsx.wasm';
import typescript from '@vscode/tree-sitter-wasm/wasm/tree-sitter-typescript.wasm';
import { Language as Grammar, Parser } from 'web-tree-sitter';
import runtime from 'web-tree-sitter/web-tree-sitter.wasm';
import type { Language } from './languages.ts';

const GRAMMARS = { javascript, typescript, tsx, python, go, rust, java, csharp, c: cpp, cpp, ruby, php };

/** The Node bundle names its assets relative to itself; the binary names them in full. */
const readAsset = (path: string) => readFile(resolve(import.meta.dirname, path));

const parsers = new Map<string, Promise<Parser>>();
let started: Promise<void> | undefined;

async function load(grammar: string): Promise<Parser> {
  started ??= readAsset(runtime).then((wasmBinary) => Parser.init({ wasmBinary }));
  await started;
  return new Parser().setLanguage(await Grammar.load(await readAsset(grammar)));
}

export const parserFor = (language: Language): Promise<Parser> => parsers.getOrInsertComputed(GRAMMARS[language], load);
