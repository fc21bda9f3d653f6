import { resolve } from "node:path";
import type { Workspace } from "../../cluster/processes.ts";
import { freePort, LOOPBACK, open, readJson } from "../../http.ts";
import { requireOwnNetwork } from "../../own-network.ts";
import { condaTool } from "../../tools.ts";
import { variableOf } from "../harness/definition.ts";
import { REGION, type Sqs } from "./memory.ts";

export async function findMoto(): Promise<string> {
  const named = process.env.SVCAT_MOTO_SERVER;
  return named ? resolve(named) : condaTool("moto_server", "moto=5.1.22");
}

/** moto, an imitation of AWS, which ends with the workspace. */
export async function startMoto(workspace: Workspace): Promise<Sqs> {
  requireOwnNetwork(variableOf("ack"));
  const port = await freePort();
  const sqs: Sqs = async (action, request) => {
    const headers = {
      "content-type": "application/x-amz-json-1.0",
      "x-amz-target": `AmazonSQS.${action}`,
      // It reads the service and the region from here, and checks no signature.
      authorization: `AWS4-HMAC-SHA256 Credential=dummy/20200101/${REGION}/sqs/aws4_request`,
    };
    const response = await open(`http://${LOOPBACK}:${port}/`, { method: "POST", headers, body: request });
    const body = await readJson(response);
    if (response.statusCode === 200) return { body };
    return { error: `${response.headers["x-amzn-query-error"] ?? body.__type}`.split(";")[0], body };
  };
  await workspace
    .run(await findMoto(), ["--host", LOOPBACK, "--port", `${port}`])
    .ready(async () => !(await sqs("ListQueues", {})).error);
  return sqs;
}
