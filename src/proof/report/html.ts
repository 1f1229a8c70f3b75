import { plural, shortSha } from '../../host/text/text.ts';
import { type Entry, excerpt, MARKS, type Section } from './entries.ts';
import { type Anchor, diffMarkup } from './html-diff.ts';
import { STYLE } from './html-style.ts';
import { html, Markup } from './markup.ts';
import { outlineOf } from './outline.ts';
import type { Report } from './report.ts';
import { CHANGES } from './run-sections.ts';

const MOST_ENTRIES = 1000;
const MOST_LINES = 400;

const percent = (share: number) => `${(share * 100).toFixed(2)}%`;

const blockMarkup = (text: string) =>
  html`<pre>${excerpt(text, MOST_LINES)
    .split('\n')
    .map(
      (line) => html`<span class="${line.startsWith('+') && 'good'}${line.startsWith('-') && 'bad'}">${line}\n</span>`,
    )}</pre>`;

function entryMarkup(
  { tone, label, steps, text, code, aside, mutant, span, block, entries }: Entry,
  anchor: Anchor,
): Markup {
  const parts = [
    label && html`<b>${label}</b> `,
    steps &&
      html`<span class="steps">${steps.map(({ tone, word }, index) => html`${index > 0 && ' → '}<span class="pill ${tone}">${word}</span>`)}</span> `,
    text && html`<span>${text}</span> `,
    code && html`<code>${code}</code> `,
    aside && html`<small>${mutant ? html`<a href="#${anchor(mutant)}">${aside}</a>` : aside}</small>`,
  ];
  return html`<li${tone && html` class="marked"`}>${tone && html`<i class="mark ${tone}">${MARKS[tone]}</i>`}<div class="entry">${parts}</div>${
    span &&
    html`<div class="track"><div style="left:${percent(span[0])};width:${percent(span[1] - span[0])}"></div></div>`
  }${block && blockMarkup(block)}${listMarkup(entries, anchor)}</li>`;
}

const listMarkup = (entries: Entry[] | undefined, anchor: Anchor) =>
  !!entries?.length && html`<ul>${entries.map((entry) => entryMarkup(entry, anchor))}</ul>`;

const sectionMarkup = ({ heading, summary, entries, quote }: Section, anchor: Anchor, body?: Markup[]) =>
  html`<section aria-label="${heading}"><h2>${heading}${summary && html` <small>${summary}</small>`}</h2>${
    body ?? [listMarkup(entries, anchor), quote && html`<blockquote>${excerpt(quote, MOST_LINES)}</blockquote>`]
  }</section>\n`;

/** `patch` is the diff of the report's change. */
export interface PagePart {
  report: Report;
  patch: string;
}

function articleMarkup({ report, patch }: PagePart, index: number): Markup {
  const { tone, verdict, title, standing, figures, sections } = outlineOf(report, MOST_ENTRIES);
  const { change, proof } = report;
  const anchor = (mutant: string) => `${index + 1}-${mutant}`;
  const diff = diffMarkup(change?.files ?? [], patch, proof?.mutants ?? [], anchor);
  const range = change ?? proof;
  return html`<article>
<header>
<p><span class="verdict ${tone}">${MARKS[tone]} ${verdict}</span> ${[standing, range && `${shortSha(range.base)}..${shortSha(range.head)}`].filter(Boolean).join(' · ')}</p>
<h1>${title}</h1>
<div class="figures">${figures.map(({ value, of, tone }) => html`<div><b class="${tone}">${value}</b> <small>${of}</small></div>`)}</div>
</header>
${sections.map((section) => sectionMarkup(section, anchor, section.heading === CHANGES ? diff : undefined))}
</article>`;
}

/** One page with no script, which loads nothing. */
export const reportHtml = (parts: PagePart[]): string =>
  html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${parts.length === 1 ? parts[0]?.report.title : plural(parts.length, 'run')} · cplat</title>
<style>${new Markup(STYLE)}</style>
<main>
${parts.map(articleMarkup)}
<footer>Made by cplat. A red test did not pass on the base's code. A mutant is a small fault put into a changed line on
purpose: it is killed when a test notices it.</footer>
</main>
</html>
`.source;
