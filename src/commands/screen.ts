import type { Secrets } from '../host/text/secrets.ts';
import { duration, oneLine, printable } from '../host/text/text.ts';
import { isScreen, type Paint, paintFor, type Tone, unpainted, widthOf, wrap } from './style.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 200;
const ERASE_LINE = '\r\x1b[2K';
const [NO_WRAP, WRAP] = ['\x1b[?7l', '\x1b[?7h'];

/** Lines that stay, and on a terminal one more below them that is redrawn. */
export class Screen {
  readonly #animated: boolean;
  readonly #paint: Paint;
  #live: { label: string; text: string; since: number } | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly stream: NodeJS.WriteStream,
    readonly secrets: Secrets,
    plain: boolean,
  ) {
    this.#animated = !plain && isScreen(stream);
    this.#paint = plain ? unpainted : paintFor(stream);
  }

  get animated(): boolean {
    return this.#animated;
  }

  /** `mark` leads the line, in its tone. */
  line(text: string, mark?: [Tone, string]): void {
    const lead = mark ? `${this.#paint(...mark)} ` : '';
    this.stream.write(`${this.#live ? ERASE_LINE : ''}${lead}${printable(this.secrets.redact(text))}\n`);
    this.#draw();
  }

  /** Prose that needs a look. On a terminal it is broken at spaces, so it must hold nothing to paste. */
  remark(text: string): void {
    const shown = this.secrets.redact(text);
    this.line(this.#animated ? wrap(shown, widthOf(this.stream) - 2, 2) : shown, ['yellow', '!']);
  }

  live(label: string, text: string): void {
    if (!this.#animated) return;
    this.#live = { label, text, since: this.#live?.label === label ? this.#live.since : performance.now() };
    this.#timer ??= setInterval(() => this.#draw(), FRAME_MS).unref();
    this.#draw();
  }

  settle(): void {
    if (this.#live) this.stream.write(ERASE_LINE);
    clearInterval(this.#timer);
    this.#live = this.#timer = undefined;
  }

  #draw(): void {
    if (!this.#live) return;
    const { label, text, since } = this.#live;
    const frame = SPINNER[Math.floor(performance.now() / FRAME_MS) % SPINNER.length] ?? '';
    const head = `${oneLine(label, 30).padEnd(16)} ${duration(performance.now() - since).padStart(7)}`;
    const room = Math.max(widthOf(this.stream) - head.length - 5, 1);
    // Wide characters can overrun the count, and a wrapped line could not be erased.
    this.stream.write(
      `${ERASE_LINE}${NO_WRAP}${this.#paint('cyan', frame)} ${head}  ${this.#paint('dim', oneLine(text, room))}${WRAP}`,
    );
  }
}
