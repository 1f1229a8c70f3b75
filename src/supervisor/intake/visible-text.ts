import { printable } from '../../host/text/text.ts';

/** Code, where a comment is shown as it is; or a comment, which GitHub hides to the end of the text if it is not closed. */
const CODE_OR_COMMENT = /(^ {0,3}(`{3,}|~{3,})[^`\n]*\n[\s\S]*?^ {0,3}\2|`[^`\n]+`)|<!--[\s\S]*?(?:-->|(?![\s\S]))/gm;
/** Characters with no shape, in which a model can still read a message. One joiner between letters or emoji is spelling. */
const SHAPELESS =
  /((?<=[^\p{ASCII}\p{DI}]\ufe0f?)[\u200c\u200d](?=[^\p{ASCII}\p{DI}])|(?<=\p{Emoji})\ufe0f)|[\p{DI}\p{Cf}\p{Co}\p{Cn}]/gu;

/** Markdown without what a reader would not see, on GitHub or on a terminal. */
export function visibleText(markdown: string): string {
  return (
    printable(markdown.replace(/\r\n?|[\u2028\u2029]/g, '\n'))
      .replace(SHAPELESS, '$1')
      .replace(CODE_OR_COMMENT, '$1')
      .split('\n')
      // Enough blank space would push the words before it off the screen.
      .map((line) => line.trimEnd().replace(/[\s\u2800]{40,}/g, ' '.repeat(40)))
      .join('\n')
      .replace(/\n{4,}/g, '\n\n\n')
      .trim()
  );
}
