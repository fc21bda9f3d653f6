import { generateKeyPairSync, randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import selfsigned from "selfsigned";
import { Api } from "../api/client.ts";
import { writeKubeconfig } from "../api/kubeconfig.ts";
import { freePort, LOOPBACK } from "../http.ts";
import { Etcd } from "./etcd.ts";
import type { Workspace } from "./processes.ts";
import type { Programs } from "./programs.ts";

export const CONTROLLER_USER = "service-catalog-controller";

/** What the CLI, kubectl, Helm and the API server itself use. Every other group costs time to start. */
const API_GROUPS = [
  "apps",
  "batch",
  ...["admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization"]
    .concat("coordination", "discovery", "events", "networking", "rbac.authorization", "scheduling")
    .map((group) => `${group}.k8s.io`),
];

/** Trades memory for CPU. */
const GO_TUNING = { GOGC: "300" };

export interface Tls {
  cert: string;
  key: string;
}

export interface ControlPlane {
  etcd: Etcd;
  /** Serves every TLS port of the sandbox, and is its own authority. */
  tls: Tls;
  /** A cluster administrator. */
  api: Api;
  /** The identity of Service Catalog, with no rights yet. */
  controllerApi: Api;
}

export async function startControlPlane(workspace: Workspace, programs: Programs): Promise<ControlPlane> {
  const [etcd, tls, port] = await Promise.all([
    Etcd.start(workspace, programs.etcd),
    freePort().then(makeCertificate),
    freePort(),
  ]);
  const client = (): Api =>
    new Api({ server: `https://${LOOPBACK}:${port}`, certificate: tls.cert, token: randomUUID() });
  const [api, controllerApi] = [client(), client()];
  const file = (name: string, content: string | Buffer): string => {
    writeFileSync(workspace.path(name), content);
    return workspace.path(name);
  };
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signingKey = file("accounts.key", privateKey.export({ type: "sec1", format: "pem" }));
  const tokens = `${api.access.token},admin,1,system:masters\n${controllerApi.access.token},${CONTROLLER_USER},2\n`;

  const apis = ["v1", ...API_GROUPS.map((group) => `${group}/v1`)];
  if (process.env.SVCAT_CONTROLLER) apis.push("apiextensions.k8s.io/v1beta1");
  const flags = [
    `--etcd-servers=${etcd.url}`,
    `--bind-address=${LOOPBACK}`,
    `--advertise-address=${LOOPBACK}`,
    `--secure-port=${port}`,
    `--tls-cert-file=${file("tls.crt", tls.cert)}`,
    `--tls-private-key-file=${file("tls.key", tls.key)}`,
    `--client-ca-file=${workspace.path("tls.crt")}`,
    `--token-auth-file=${file("tokens.csv", tokens)}`,
    "--authorization-mode=RBAC",
    `--service-account-key-file=${signingKey}`,
    `--service-account-signing-key-file=${signingKey}`,
    "--service-account-issuer=https://sandbox.invalid",
    "--service-cluster-ip-range=10.0.0.0/24",
    "--endpoint-reconciler-type=none",
    "--enable-priority-and-fairness=false",
    "--profiling=false",
    `--runtime-config=api/all=false,${apis.map((version) => `${version}=true`)}`,
    "--disable-admission-plugins=RuntimeClass,DefaultStorageClass,PersistentVolumeClaimResize",
  ];
  await workspace.run(programs.apiServer, flags, GO_TUNING).ready(async () => {
    await api.request("GET", "/readyz");
    return api.get("namespace", "default");
  });
  return { etcd, tls, api, controllerApi };
}

/** Start this after the CRDs are in: the garbage collector looks for new kinds only every 30 seconds. */
export function startGarbageCollector(
  workspace: Workspace,
  program: string,
  api: Api,
  version: string,
): void {
  const flags = [
    `--kubeconfig=${writeKubeconfig(workspace.path("controller-manager.yaml"), api.access)}`,
    "--controllers=garbagecollector,namespace",
    "--leader-elect=false",
    "--secure-port=0",
    "--kube-api-qps=500",
    "--kube-api-burst=500",
  ];
  // Until 1.22 it also opens a fixed, insecure port on every interface.
  if (/^1\.(1\d|2[01])\b/.test(version)) flags.push("--port=0");
  workspace.run(program, flags, GO_TUNING);
}

export function makeCertificate(): Tls {
  const altNames = [
    { type: 7, ip: LOOPBACK },
    { type: 2, value: "localhost" },
  ];
  const pems = selfsigned.generate([{ name: "commonName", value: "svcat-sandbox" }], {
    keySize: 2048,
    algorithm: "sha256",
    extensions: [
      { name: "basicConstraints", cA: true },
      { name: "subjectAltName", altNames },
    ],
  });
  return { cert: pems.cert, key: pems.private };
}
