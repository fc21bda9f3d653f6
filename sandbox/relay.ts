import { connect, createServer, type Socket } from "node:net";
import { LOOPBACK, listen } from "./http.ts";
import { sleep } from "./waiting.ts";

/** A TCP link to a server of the sandbox, which can be made long or held. TLS passes through it. */
export class Relay {
  url = "";
  /** Milliseconds added to each round trip. */
  roundTrip = 0;
  private opened: Promise<void> = Promise.resolve();
  private open?: () => void;
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: LOOPBACK, port: Number(this.target.port), noDelay: true });
    this.forward(client, server);
    this.forward(server, client);
  });

  private constructor(private readonly target: URL) {}

  static async start(target: string): Promise<Relay> {
    const relay = new Relay(new URL(target));
    relay.url = `${relay.target.protocol}//${LOOPBACK}:${await listen(relay.server)}`;
    return relay;
  }

  /** Keeps back everything, in both directions, until `release`. */
  hold(): void {
    if (this.open) return;
    this.opened = new Promise((resolve) => {
      this.open = resolve;
    });
  }

  release(): void {
    this.open?.();
    this.open = undefined;
  }

  /** Ends every connection, and loses what was kept back. */
  cut(): void {
    for (const socket of this.sockets) socket.destroy();
    this.release();
  }

  stop(): void {
    this.server.close();
    this.cut();
  }

  private forward(from: Socket, to: Socket): void {
    let previous = Promise.resolve();
    const inTurn = (deliver: () => void): void => {
      const due = performance.now() + this.roundTrip / 2;
      previous = previous.then(async () => {
        if (due > performance.now()) await sleep(due - performance.now());
        await this.opened;
        deliver();
      });
    };
    this.sockets.add(from.unref());
    from.on("data", (bytes) => inTurn(() => to.write(bytes)));
    // "close" follows every error.
    from.on("error", () => {});
    from.on("close", () => {
      this.sockets.delete(from);
      inTurn(() => to.end());
    });
  }
}
