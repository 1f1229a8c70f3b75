import markdownIt from 'markdown-it';
import { parseJson } from '../../host/files/files.ts';

/** A spec or list without its layout: what a formatter leaves as it was. Code keeps its spacing. */
export function wordingOf(text: string): string {
  const json = parseJson(text);
  if (json !== undefined) return JSON.stringify(json);
  // Link definitions and HTML stay text, so that a change to them shows.
  const html = markdownIt({ html: false }).disable('reference').render(text);
  return html.replace(/<\/?p>|(<\/?li>)/g, ' $1 ').replace(/(<code[^>]*>[^<]*)|\s+/g, '$1 ');
}
