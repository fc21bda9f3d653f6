import { mkdtempSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Api } from "../../api/client.ts";
import { freePort, LOOPBACK } from "../../http.ts";
import { Relay } from "../../relay.ts";
import type { Host } from "../harness/real.ts";
import { CORE, PAUSED } from "./kinds.ts";
import { FUNCTION } from "./platform.ts";

/** The real function-patch-and-transform, which ends with the workspace. Returns the way to it. */
export async function startFunction({ workspace, tls }: Host): Promise<Relay> {
  const binary = process.env.SVCAT_CROSSPLANE_FUNCTION;
  if (!binary)
    throw new Error(`The real Crossplane needs SVCAT_CROSSPLANE_FUNCTION, the binary of ${FUNCTION}.`);
  const directory = mkdtempSync(workspace.path("function-"));
  for (const [name, content] of Object.entries({
    "tls.crt": tls.cert,
    "ca.crt": tls.cert,
    "tls.key": tls.key,
  }))
    writeFileSync(join(directory, name), content);
  const address = `${LOOPBACK}:${await freePort()}`;
  workspace.run(resolve(binary), [`--address=${address}`, `--tls-certs-dir=${directory}`]);
  return Relay.start(`tcp://${address}`);
}

/** What the package manager would have written. The pause keeps it from pulling the image. */
export async function registerFunction(api: Api, link: Relay): Promise<void> {
  const metadata = {
    name: FUNCTION,
    labels: { "pkg.crossplane.io/package": FUNCTION },
    annotations: { [PAUSED]: "true" },
  };
  const spec = { desiredState: "Active", image: "sandbox.invalid/function:v1", revision: 1 };
  await api.create(CORE.functionRevision, { metadata, spec });
  const status = { endpoint: `passthrough:///${new URL(link.url).host}`, capabilities: ["composition"] };
  await api.patchStatus(CORE.functionRevision, FUNCTION, status);
}
