// Builds the npm tarball, the krew archive and manifest, and their checksums. It publishes nothing.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { dump } from "js-yaml";

const root = fileURLToPath(new URL("..", import.meta.url));
const { name, version, description } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const { values } = parseArgs({ options: { url: { type: "string" }, out: { type: "string" } } });
const out = resolve(values.out ?? join(root, "release"));
const baseUrl = (values.url ?? pathToFileURL(out).href).replace(/\/$/, "");

const tarball = `${name}-${version}.tgz`;
const archive = `${name}-${version}.tar.gz`;
const manifest = "svcat.yaml";

function run(program, ...args) {
  // macOS's tar would otherwise add a file of metadata beside each real one.
  const env = { ...process.env, COPYFILE_DISABLE: "1" };
  execFileSync(program, args, { cwd: root, env, stdio: ["ignore", "ignore", "inherit"] });
}

function checksumOf(file) {
  return createHash("sha256")
    .update(readFileSync(join(out, file)))
    .digest("hex");
}

function krewManifest() {
  return {
    apiVersion: "krew.googlecontainertools.github.com/v1alpha2",
    kind: "Plugin",
    metadata: { name: "svcat" },
    spec: {
      version: `v${version}`,
      shortDescription: "Provision, bind and diagnose brokered services",
      description: `${description}.\n`,
      caveats: "Needs Node.js 20.19+ or 22.13+ on PATH.\nFor completion, run: kubectl svcat install plugin\n",
      platforms: [
        {
          selector: { matchExpressions: [{ key: "os", operator: "In", values: ["darwin", "linux"] }] },
          uri: `${baseUrl}/${archive}`,
          sha256: checksumOf(archive),
          bin: "bin/kubectl-svcat.cjs",
        },
      ],
    },
  };
}

mkdirSync(out, { recursive: true });
run(process.execPath, "scripts/build.js");
run("npm", "pack", "--loglevel=error", "--pack-destination", out);
run("tar", "-czf", join(out, archive), "LICENSE", "bin", "dist", "helm-plugin");
writeFileSync(join(out, manifest), dump(krewManifest()));

const files = [tarball, archive, manifest];
writeFileSync(join(out, "SHA256SUMS"), files.map((file) => `${checksumOf(file)}  ${file}\n`).join(""));
for (const file of [...files, "SHA256SUMS"]) console.log(join(out, file));
if (values.url === undefined)
  console.error("The manifest points at this directory. To publish it, give --url.");
