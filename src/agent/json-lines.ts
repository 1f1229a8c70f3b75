const [NEWLINE, QUOTE, BACKSLASH, SPACE, LETTER_U] = [0x0a, 0x22, 0x5c, 0x20, 0x75];
const STRING_BYTES = 8 * 1024;
/** A string is cut at a space where it can be, so that half a secret is not left to pass as ordinary text. */
const LONGEST_WORD = 4 * 1024;
const LINE_BYTES = 1024 * 1024;

/**
 * Splits a stream into lines of JSON, in fixed memory. Long strings are cut short as they arrive, so that an event of
 * any size still parses: dropping one could leave a hook unanswered, or a result unseen.
 */
export class JsonLines {
  readonly #line = Buffer.allocUnsafe(LINE_BYTES);
  #length = 0;
  /** Bytes of the current string so far; -1 outside one. */
  #inString = -1;
  /** Bytes still to come of the current escape; -1 straight after the backslash. */
  #escape = 0;
  #cutting = false;

  constructor(readonly onLine: (line: string) => void) {}

  add = (chunk: Uint8Array): void => {
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      if (byte === NEWLINE) {
        this.#endLine();
        continue;
      }
      if (this.#inString >= 0) this.#readString(byte);
      else if (byte === QUOTE) this.#inString = 0;
      if (!this.#cutting && this.#length < LINE_BYTES) this.#line[this.#length++] = byte;
    }
  };

  #readString(byte: number): void {
    const size = ++this.#inString;
    if (this.#escape !== 0) {
      this.#escape = this.#escape > 0 ? this.#escape - 1 : byte === LETTER_U ? 4 : 0;
    } else if (byte === QUOTE) {
      this.#inString = -1;
      this.#cutting = false;
    } else {
      if (size > STRING_BYTES && (byte === SPACE || size > STRING_BYTES + LONGEST_WORD)) this.#cutting = true;
      if (byte === BACKSLASH) this.#escape = -1;
    }
  }

  #endLine(): void {
    const line = this.#length < LINE_BYTES ? this.#line.toString('utf8', 0, this.#length) : '';
    this.#length = this.#escape = 0;
    this.#inString = -1;
    this.#cutting = false;
    if (line) this.onLine(line);
  }
}
