import { writeFile } from 'node:fs/promises';
import { Refusal } from '../host/errors.ts';
import { readPatch } from '../proof/report/change.ts';
import { reportMarkdown } from '../proof/report/markdown.ts';
import type { Report } from '../proof/report/report.ts';
import { reportText } from '../proof/report/terminal.ts';
import { printJson, send, warn } from './output.ts';
import { paintFor, unpainted, widthOf } from './style.ts';

export interface ReportOptions {
  json?: boolean;
  markdown?: boolean;
  html?: string;
}

export const reportFor = (stream: NodeJS.WriteStream, report: Report): string =>
  reportText(report, { columns: widthOf(stream), color: paintFor(stream) !== unpainted });

async function writePage(cwd: string, report: Report, path: string): Promise<void> {
  const { reportHtml } = await import('../proof/report/html.ts');
  const page = reportHtml(report, report.change ? await readPatch(cwd, report.change) : '');
  await writeFile(path, page).catch((error: NodeJS.ErrnoException) => {
    throw new Refusal(`Cannot write ${path} (${error.code}). Give --html a file in a folder that exists.`);
  });
  warn(`Wrote ${path}`);
}

/** Prints a report in the form that was asked for, and writes its page too if that was. */
export async function showReport(cwd: string, report: Report, json: unknown, options: ReportOptions): Promise<void> {
  if (options.json) printJson(json);
  else await send(`${options.markdown ? reportMarkdown(report) : reportFor(process.stdout, report)}\n`);
  if (options.html !== undefined) await writePage(cwd, report, options.html);
}
