import { shortSha } from '../../../host/text/text.ts';
import { markdownText, reportMarkdown } from '../../../proof/report/markdown.ts';
import type { Report } from '../../../proof/report/report.ts';

const BEGIN = '<!-- cplat: rewritten from here -->';
const END = '<!-- cplat: to here -->';

/** cplat's part of the body. */
export function describeRun(report: Report, spec: string, commit: string, closes?: string): string {
  const origin = `Built by cplat from ${markdownText(spec)}, and verified in a fresh checkout of ${shortSha(commit)}.`;
  return [BEGIN, closes, reportMarkdown(report), origin, END].filter(Boolean).join('\n\n');
}

/** `body` with cplat's part replaced, or added. What people wrote around it stays. */
export function withDescription(body: string, description: string): string {
  const [from, to] = [body.indexOf(BEGIN), body.lastIndexOf(END)];
  if (from < 0 || to < from) return [body.trimEnd(), description].filter(Boolean).join('\n\n');
  return body.slice(0, from) + description + body.slice(to + END.length);
}
