const WORKERS = 16;

/** Runs work for each key, never twice at once, and again if the key was added meanwhile. */
export class Queue {
  private readonly waiting = new Set<string>();
  private readonly running = new Set<string>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private paused = false;

  constructor(private readonly work: (key: string) => Promise<void>) {}

  get active(): number {
    return this.running.size;
  }

  add(key: string): void {
    this.waiting.add(key);
    queueMicrotask(() => this.drain());
  }

  addAfter(key: string, delay: number): void {
    clearTimeout(this.timers.get(key));
    this.timers.set(key, setTimeout(() => this.timers.delete(key) && this.add(key), delay).unref());
  }

  setPaused(paused: boolean): void {
    this.paused = paused;
    this.drain();
  }

  private drain(): void {
    for (const key of this.waiting) {
      if (this.paused || this.running.size >= WORKERS) return;
      if (this.running.has(key)) continue;
      this.waiting.delete(key);
      this.running.add(key);
      this.work(key).finally(() => {
        this.running.delete(key);
        this.drain();
      });
    }
  }
}
