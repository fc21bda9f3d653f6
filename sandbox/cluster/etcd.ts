import { defineKind } from "../api/kinds.ts";
import { freePort, type Json, LOOPBACK, send } from "../http.ts";
import type { Workspace } from "./processes.ts";

const encode = (text: string): string => Buffer.from(text).toString("base64");

/** "0" is the character after "/". */
const under = (folder: string): Json => ({ key: encode(`${folder}/`), range_end: encode(`${folder}0`) });

/** The API server's storage. Writing here passes by admission and finalizers; watches still see it. */
export class Etcd {
  private constructor(readonly url: string) {}

  static async start(workspace: Workspace, program: string): Promise<Etcd> {
    const etcd = new Etcd(`http://${LOOPBACK}:${await freePort()}`);
    const daemon = workspace.run(
      program,
      [
        `--data-dir=${workspace.path("etcd")}`,
        `--listen-client-urls=${etcd.url}`,
        `--advertise-client-urls=${etcd.url}`,
        `--listen-peer-urls=http://${LOOPBACK}:0`,
        "--unsafe-no-fsync",
        "--max-txn-ops=1000000",
        "--max-request-bytes=10000000",
        // A lone member still waits out one election before it serves.
        "--heartbeat-interval=50",
        "--election-timeout=250",
      ],
      process.arch === "arm64" ? { ETCD_UNSUPPORTED_ARCH: "arm64" } : {},
    );
    await daemon.ready(() => etcd.keys());
    return etcd;
  }

  async keys(): Promise<string[]> {
    const { kvs = [] } = await this.call("range", { ...under("/registry"), keys_only: true });
    return kvs.map(({ key }: Json) => Buffer.from(key, "base64").toString());
  }

  async delete(keys: string[]): Promise<void> {
    await this.call("txn", { success: keys.map((key) => ({ request_delete_range: { key: encode(key) } })) });
  }

  /** Deletes everything in folders such as `configmaps/default`. */
  async deleteUnder(...folders: string[]): Promise<void> {
    for (const folder of folders) await this.call("deleterange", under(`/registry/${folder}`));
  }

  /** Stores whole objects, of a custom kind or of the core group. */
  async put(objects: Json[]): Promise<void> {
    const success = objects.map((object) => {
      const { namespace, name } = object.metadata;
      const plural = defineKind(object.apiVersion, object.kind, false).plural;
      const group = object.apiVersion.split("/").at(-2);
      const key = ["/registry", group, plural, namespace, name].filter(Boolean);
      return { request_put: { key: encode(key.join("/")), value: encode(JSON.stringify(object)) } };
    });
    for (let start = 0; start < success.length; start += 200) {
      await this.call("txn", { success: success.slice(start, start + 200) });
    }
  }

  private async call(method: string, body: Json): Promise<Json> {
    const answer = await send(`${this.url}/v3/kv/${method}`, { method: "POST", body });
    if (answer.status !== 200) throw new Error(`etcd refused a ${method}: ${answer.body.message}`);
    return answer.body;
  }
}
