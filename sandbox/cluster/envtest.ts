import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { load } from "js-yaml";
import type { Json } from "../http.ts";
import { cached } from "../tools.ts";

const INDEX = "https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml";

/** Installs the Kubernetes project's build of etcd, kube-apiserver and kubectl, and returns its directory. */
export function installEnvtest(version: string): Promise<string> {
  // Few patch releases have an envtest build, so the newest of the same minor version serves.
  const minor = version.split(".").slice(0, 2).join(".");
  return cached(`envtest-${minor}`, "kube-apiserver", async (prefix) => {
    const { selfLink, hash } = await findRelease(minor);
    const content = await download(selfLink);
    if (createHash("sha512").update(content).digest("hex") !== hash) {
      throw new Error(`${selfLink} does not match its published checksum, so it was not installed.`);
    }
    const [archive, bin] = [join(prefix, "release.tar.gz"), join(prefix, "bin")];
    await mkdir(bin, { recursive: true });
    await writeFile(archive, content);
    await promisify(execFile)("tar", ["-xzf", archive, "-C", bin, "--strip-components=2"]);
    await rm(archive);
  });
}

async function findRelease(minor: string): Promise<{ selfLink: string; hash: string }> {
  const index = process.env.SVCAT_ENVTEST_INDEX || INDEX;
  const releases = (load(`${await download(index)}`) as Json | undefined)?.releases ?? {};
  const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const [newest] = Object.keys(releases)
    .filter((tag) => tag.startsWith(`v${minor}.`) && !tag.includes("-"))
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
    .flatMap((tag) => releases[tag][`envtest-${tag}-${platform}.tar.gz`] ?? []);
  if (newest) return newest;
  throw new Error(
    `${index} lists no Kubernetes ${minor} for ${platform}. Install micromamba to get it from conda-forge.`,
  );
}

async function download(url: string): Promise<Buffer> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`status ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    const { message } = ((error as Error).cause ?? error) as Error;
    throw new Error(`Could not download ${url} (${message}). Install micromamba, or set KUBEBUILDER_ASSETS.`);
  }
}
