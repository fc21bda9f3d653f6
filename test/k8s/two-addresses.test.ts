import { spawn } from "node:child_process";
import dns from "node:dns";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { open } from "./support.ts";

/** It accepts nothing until it reads a byte, so the kernel drops new connections once its queue is full. */
const slowServer = `
  const server = require("http").createServer((_, response) => response.end('{"gitVersion":"v1.0.0"}'));
  server.listen({ host: "127.0.0.1", port: 0, backlog: 1 }, () => {
    require("fs").writeSync(1, String(server.address().port));
    require("fs").readSync(0, Buffer.alloc(1));
  });`;

test.runIf(process.platform === "linux")(
  "the first of two addresses may take a second to answer",
  async () => {
    const child = spawn(process.execPath, ["-e", slowServer]);
    onTestFinished(() => void child.kill());
    const port = Number(await once(child.stdout, "data"));
    for (const _ of ["the queue", "holds two"]) {
      const queued = connect(port, "127.0.0.1").on("error", () => {});
      await once(queued, "connect");
    }
    const second = createServer((socket) => socket.resetAndDestroy()).listen(port, "127.0.0.2");
    onTestFinished(() => void second.close());
    await once(second, "listening");

    const addresses = ["127.0.0.1", "127.0.0.2"].map((address) => ({ address, family: 4 }));
    const lookup = vi.spyOn(dns, "lookup").mockImplementation((_name, _options, done) => {
      // The first packet is lost, and the kernel sends it again after a second.
      setImmediate(() => {
        done(null, addresses);
        setImmediate(() => child.stdin.write("!"));
      });
    });
    onTestFinished(() => lookup.mockRestore());

    const { cluster } = await open({ server: `http://two.svcat.test:${port}` });
    expect(await cluster.serverVersion()).toBe("v1.0.0");
    expect(lookup, "connections made").toHaveBeenCalledOnce();
  },
);
