/** `alarm` is bold red, for what must not be missed. */
export type Tone = "good" | "pending" | "bad" | "alarm" | "quiet" | "strong";

/** Untrusted text with an optional tone. Renderers escape it before they colour it. */
export type Cell =
  | string
  | {
      text: string;
      tone?: Tone;
      /** As a field or a line of a description, it is never wrapped: a password, say. */
      verbatim?: boolean;
    };

/** What a renderer knows of the stream that it writes for. */
export interface Surface {
  /** Undefined in a pipe, where nothing is cut or wrapped. */
  width: number | undefined;
  paint(tone: Tone, text: string): string;
}
