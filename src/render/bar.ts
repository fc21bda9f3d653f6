const eighths = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/** `share` is from 0 to 1. Any share above 0 can be seen. */
export function renderBar(share: number, width: number): string {
  const length = share > 0 ? Math.max(1, Math.round(Math.min(share, 1) * width * 8)) : 0;
  return "█".repeat(Math.floor(length / 8)) + eighths[length % 8];
}
