import { shortSha } from '../../host/text/text.ts';
import { type Entry, excerpt, MARKS, type Section } from './entries.ts';
import { diffMarkup } from './html-diff.ts';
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

function entryMarkup({ tone, label, steps, text, code, aside, mutant, span, block, entries }: Entry): Markup {
  const parts = [
    label && html`<b>${label}</b> `,
    steps &&
      html`<span class="steps">${steps.map(({ tone, word }, index) => html`${index > 0 && ' → '}<span class="pill ${tone}">${word}</span>`)}</span> `,
    text && html`<span>${text}</span> `,
    code && html`<code>${code}</code> `,
    aside && html`<small>${mutant ? html`<a href="#${mutant}">${aside}</a>` : aside}</small>`,
  ];
  return html`<li${tone && html` class="marked"`}>${tone && html`<i class="mark ${tone}">${MARKS[tone]}</i>`}<div class="entry">${parts}</div>${
    span &&
    html`<div class="track"><div style="left:${percent(span[0])};width:${percent(span[1] - span[0])}"></div></div>`
  }${block && blockMarkup(block)}${listMarkup(entries)}</li>`;
}

const listMarkup = (entries: Entry[] = []) => entries.length > 0 && html`<ul>${entries.map(entryMarkup)}</ul>`;

const sectionMarkup = ({ heading, summary, entries, quote }: Section, body?: Markup[]) =>
  html`<section aria-label="${heading}"><h2>${heading}${summary && html` <small>${summary}</small>`}</h2>${
    body ?? [listMarkup(entries), quote && html`<blockquote>${excerpt(quote, MOST_LINES)}</blockquote>`]
  }</section>\n`;

/** One page with no script, which loads nothing. `patch` is the diff of the report's change. */
export function reportHtml(report: Report, patch: string): string {
  const { tone, verdict, title, standing, figures, sections } = outlineOf(report, MOST_ENTRIES);
  const { change, proof } = report;
  const diff = diffMarkup(change?.files ?? [], patch, proof?.mutants ?? []);
  const range = change ?? proof;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${verdict}: ${title}</title>
<style>${new Markup(STYLE)}</style>
<main>
<header>
<p><span class="verdict ${tone}">${MARKS[tone]} ${verdict}</span> ${standing}</p>
<h1>${title}</h1>
<div class="figures">${figures.map(({ value, of, tone }) => html`<div><b class="${tone}">${value}</b> <small>${of}</small></div>`)}</div>
</header>
${sections.map((section) => sectionMarkup(section, section.heading === CHANGES ? diff : undefined))}
<footer>Made by cplat${range && ` from ${shortSha(range.base)}..${shortSha(range.head)}`}. A red test did not pass on the base's code.
A mutant is a small fault put into a changed line on purpose: it is killed when a test notices it.</footer>
</main>
</html>
`.source;
}
