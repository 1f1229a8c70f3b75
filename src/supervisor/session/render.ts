import Mustache from 'mustache';
import { printable } from '../../host/text/text.ts';

/** Values go in as they are: a `{{` in a user's text is not looked at again. */
export function render(template: string, view: object): string {
  const text = Mustache.render(template, view, {}, { escape: (value) => printable(String(value)) });
  return text.replace(/\n{3,}/g, '\n\n').trim();
}
