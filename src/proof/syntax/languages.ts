import { extname } from 'node:path';

const EXTENSIONS = {
  javascript: 'js mjs cjs jsx',
  typescript: 'ts mts cts',
  tsx: 'tsx',
  python: 'py',
  go: 'go',
  rust: 'rs',
  java: 'java',
  csharp: 'cs',
  c: 'c h',
  cpp: 'cc cpp cxx c++ hh hpp hxx',
  ruby: 'rb rake',
  php: 'php',
};

export type Language = keyof typeof EXTENSIONS;

const BY_EXTENSION = new Map(
  Object.entries(EXTENSIONS).flatMap(([language, list]) =>
    list.split(' ').map((extension) => [`.${extension}`, language as Language]),
  ),
);

/** Undefined for a file that cplat has no grammar for. */
export const languageOf = (path: string): Language | undefined => BY_EXTENSION.get(extname(path).toLowerCase());
