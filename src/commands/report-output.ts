import { writeFile } from 'node:fs/promises';
import { Refusal } from '../host/errors.ts';
import { Secrets } from '../host/text/secrets.ts';
import { readPatch } from '../proof/report/change.ts';
import { reportMarkdown } from '../proof/report/markdown.ts';
import { type Report, redacted } from '../proof/report/report.ts';
import { reportText, type Terminal } from '../proof/report/terminal.ts';
import { printJson, send, warn } from './output.ts';
import { isScreen, paintFor, unpainted, widthOf } from './style.ts';

export interface ReportOptions {
  json?: boolean;
  markdown?: boolean;
  html?: string;
}

/** Lines are broken only on a screen, so that grep finds a whole one. */
export const reportFor = (stream: NodeJS.WriteStream, report: Report, more?: Partial<Terminal>): string =>
  reportText(report, {
    columns: isScreen(stream) ? widthOf(stream) : Infinity,
    color: paintFor(stream) !== unpainted,
    ...more,
  });

async function writePage(cwd: string, reports: Report[], path: string, secrets: Secrets): Promise<void> {
  const { reportHtml } = await import('../proof/report/html.ts');
  const parts = await Array.fromAsync(reports, async (report) => {
    const patch = report.change ? await readPatch(cwd, report.change) : '';
    // Line by line, and not the signs, so that it is still a patch.
    return { report, patch: patch.replace(/(?<=^[-+ ])[^\n]+/gm, (line) => secrets.redact(line)) };
  });
  await writeFile(path, reportHtml(parts)).catch((error: NodeJS.ErrnoException) => {
    throw new Refusal(`Cannot write ${path} (${error.code}). Give --html a file in a folder that exists.`);
  });
  warn(`Wrote ${path}`);
}

/** Prints reports in the form that was asked for, and writes their page too if that was. `text` replaces the plain form. */
export async function showReport(
  cwd: string,
  report: Report | Report[],
  json: unknown,
  options: ReportOptions & { text?: string },
): Promise<void> {
  const secrets = new Secrets();
  const reports = [report].flat().map((each) => redacted(each, secrets));
  const joined = (draw: (report: Report) => string) => reports.map((each) => draw(each)).join('\n\n');
  if (options.json) printJson(json);
  else if (options.markdown) await send(`${joined(reportMarkdown)}\n`);
  else await send(`${options.text ?? joined((each) => reportFor(process.stdout, each))}\n`);
  if (options.html !== undefined) await writePage(cwd, reports, options.html, secrets);
}
