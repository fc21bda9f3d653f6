// kubectl and the built program each run in a mount namespace, where a test's folder stands for a system one.

import { spawnSync } from "node:child_process";
import { dirname } from "node:path";
import { describe, expect } from "vitest";
import { makeCertificate } from "../../sandbox/cluster/control-plane.ts";
import { condaTool, findConda } from "../../sandbox/tools.ts";
import { SVCAT } from "../support/cli.ts";
import { test } from "../support/world.ts";
import { kubeconfig } from "./support.ts";

const canMount = spawnSync("unshare", ["-rm", "true"]).status === 0;

function runWith(world, [folder, mountPoint], words, options) {
  const script = 'mount --bind "$1" "$2" && shift 2 && exec "$@"';
  return world.run(
    "unshare",
    ["-rm", "sh", "-c", script, "sh", `${world.directory}/${folder}`, mountPoint, ...words],
    options,
  );
}

describe.runIf(canMount)("beside kubectl", () => {
  test("in a pod, a context with no cluster means the service account", async ({ world }) => {
    const { server, token, certificate } = world.api.access;
    await world.registerBroker();
    await world.givenInstance("db");
    for (const [name, content] of Object.entries({ "ca.crt": certificate, namespace: "default", token }))
      world.file(`var/run/secrets/kubernetes.io/serviceaccount/${name}`, content);
    const { hostname, port } = new URL(server);
    const env = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };

    for (const user of [undefined, "user"]) {
      const content = kubeconfig(
        {},
        { token: "wrong" },
        { cluster: undefined, user, namespace: world.namespace },
      );
      const options = { env, kubeconfig: world.file("config", JSON.stringify(content)) };
      for (const words of [
        [world.sandbox.programs.kubectl, "get", "serviceinstances"],
        [SVCAT, "get", "instances"],
      ]) {
        const result = await runWith(world, ["var", "/var"], words, options);
        expect(result, words[0]).toEqual({ code: 0, stdout: expect.stringMatching(/^ *db /m), stderr: "" });
      }
    }
  });

  test("with no authority in the kubeconfig, the system's are trusted", async ({ world }) => {
    const { server, token, certificate } = world.api.access;
    const config = world.file("config", JSON.stringify(kubeconfig({ server }, { token })));
    const other = world.file("other/other.crt", makeCertificate().cert);
    const cases = [
      ["pki/ca-trust/extracted/pem/tls-ca-bundle.pem", {}, 0],
      ["ssl/certs/corp.pem", { SSL_CERT_FILE: other }, 0],
      ["ssl/certs/corp.pem", { SSL_CERT_DIR: dirname(other) }, 1],
      ["ssl/cert.pem", { SSL_CERT_FILE: other }, 1],
    ];
    for (const [index, [path, env, expected]] of cases.entries()) {
      world.file(`etc-${index}/${path}`, certificate);
      for (const words of [
        [world.sandbox.programs.kubectl, "get", "--raw", "/version"],
        [SVCAT, "version"],
      ]) {
        const { code, stderr } = await runWith(world, [`etc-${index}`, "/etc"], words, {
          env,
          kubeconfig: config,
        });
        expect([code, stderr], `${words[0]} with ${path}`).toEqual([
          expected,
          expected ? expect.stringContaining("certificate") : "",
        ]);
      }
    }
  });

  test.runIf(findConda())(
    "the newest Node may be run with --use-system-ca",
    { tags: ["long"], timeout: 480_000 },
    async ({ world }) => {
      const { server, token, certificate } = world.api.access;
      world.file("etc/ssl/certs/corp.pem", certificate);
      const words = [await condaTool("node", "nodejs"), "--use-system-ca", SVCAT, "version"];
      const options = { kubeconfig: world.file("config", JSON.stringify(kubeconfig({ server }, { token }))) };
      expect(await runWith(world, ["etc", "/etc"], words, options)).toMatchObject({ code: 0, stderr: "" });
    },
  );
});
