import { join } from 'node:path';
import * as z from 'zod';
import { newerFormat } from '../host/errors.ts';
import { parseJson, readText, replaceFile } from '../host/files/files.ts';

const VERSION = 1;

export interface UnitRow {
  id: string;
  status: 'open' | 'running' | 'done' | 'skipped';
  sessions: number;
  stalls: number;
  commit: string | null;
}

function unitsFilePath(gitDir: string): string {
  return join(gitDir, 'cplat-units.json');
}

/** The file is a view of git and the ledger, so a missing or damaged one is simply written again. A newer one is not. */
export function refuseNewerUnitsFile(gitDir: string): void {
  const path = unitsFilePath(gitDir);
  const version = z.object({ version: z.number() }).safeParse(parseJson(readText(path))).data?.version ?? VERSION;
  if (version > VERSION) throw newerFormat(path, version);
}

/** The run whose worktree has this git dir. */
export function runIdIn(gitDir: string): string | undefined {
  return z.object({ spec: z.string() }).safeParse(parseJson(readText(unitsFilePath(gitDir)))).data?.spec;
}

export function writeUnitsFile(gitDir: string, state: { command: string; spec: string; units: UnitRow[] }): void {
  replaceFile(unitsFilePath(gitDir), `${JSON.stringify({ version: VERSION, ...state }, null, 2)}\n`);
}
