import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { connect, createServer } from "node:net";
import { listen } from "./support.ts";

// Whatever name a client asks for, these proxies join it to one port on loopback, and note the name.

function join(client, port) {
  const server = connect(port, "127.0.0.1").on("error", () => client.destroy());
  client
    .pipe(server)
    .pipe(client)
    .on("close", () => server.destroy());
}

export async function httpTunnel(port, { password = "p@ss", tls = undefined } = {}) {
  const asked = [];
  const server = (tls ? createHttpsServer(tls) : createHttpServer()).on(
    "connect",
    ({ url, headers }, client) => {
      if (headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss")}`)
        return client.end("HTTP/1.1 407 No\r\n\r\n");
      asked.push(url);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      join(client, port);
    },
  );
  return {
    asked,
    url: `${tls ? "https" : "http"}://me:${encodeURIComponent(password)}@127.0.0.1:${await listen(server)}`,
  };
}

export async function socksTunnel(port) {
  const asked = [];
  const server = createServer(async (client) => {
    await once(client, "data");
    client.write(Buffer.from([5, 2]));
    const [login] = await once(client, "data");
    if (login.toString() !== "\x01\x02me\x04p@ss") return client.end(Buffer.from([1, 1]));
    client.write(Buffer.from([1, 0]));
    const [request] = await once(client, "data");
    asked.push(`${request.subarray(5, -2)}:${request.readUInt16BE(request.length - 2)}`);
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    join(client, port);
  });
  return { asked, url: `socks5://me:p%40ss@127.0.0.1:${await listen(server)}` };
}
