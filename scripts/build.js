// Bundles the program into dist/main.cjs, what starts it into dist/svcat.cjs, and each library into a file of
// dist/lib/ that is read on first use.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { licencesOf } from "./licences.js";

const root = join(dirname(fileURLToPath(import.meta.url)), "..");

/** Small, and needed by nearly every run. */
const inlined = new Set(["commander", "fastest-levenshtein", "jsonc-parser", "p-map"]);

const settings = {
  absWorkingDir: root,
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  target: "node20.19",
  format: "cjs",
  mainFields: ["module", "main"],
  minify: true,
  // Starting Node's ES module loader would cost more than the rest of our start-up.
  supported: { "dynamic-import": false },
  logLevel: "warning",
  write: false,
  metafile: true,
};

function chunkOf(library) {
  return `lib/${library.replace(/^@|\.js$/g, "").replaceAll("/", "-")}`;
}

/** Leaves libraries out of the bundle, and adds their names to `found`. */
function setLibrariesAside(found) {
  return {
    name: "set-libraries-aside",
    setup(bundler) {
      bundler.onResolve({ filter: /.*/, namespace: "library" }, ({ path }) => ({ path, external: true }));
      bundler.onResolve({ filter: /^[@a-z]/ }, ({ path, importer, kind }) => {
        const ours = kind !== "entry-point" && !importer.includes("node_modules");
        if (!ours || isBuiltin(path) || inlined.has(path)) return undefined;
        found.add(path);
        return { path, namespace: "library" };
      });
      // Going through a module of our own keeps a library's default export what it was.
      bundler.onLoad({ filter: /.*/, namespace: "library" }, ({ path }) => {
        const file = JSON.stringify(`./${chunkOf(path)}.cjs`);
        return { contents: `export * from ${file}; export { default } from ${file};` };
      });
    },
  };
}

/** commander loads it for a feature that we do not use, which would add a tenth to our start-up. */
const deferChildProcess = {
  name: "defer-child-process",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      /node_modules[\\/]commander[\\/]/.test(importer) ? { path, namespace: "deferred" } : undefined,
    );
    bundler.onLoad({ filter: /.*/, namespace: "deferred" }, () => ({
      contents: 'exports.spawn = (...args) => require("node:child_process").spawn(...args);',
    }));
  },
};

/**
 * client-node's KubeConfig imports the whole generated API, and libraries for what src/k8s does itself. Left in,
 * they would more than double the time that it takes to load.
 */
const trimClientNode = {
  name: "trim-client-node",
  setup(bundler) {
    const unused =
      /^(\.\/gen\/index\.js|node:child_process|js-yaml|jsonpath-plus|node-fetch|openid-client|rfc4648|socks-proxy-agent)$/;
    bundler.onResolve({ filter: unused }, ({ path, importer }) =>
      /client-node[\\/]dist/.test(importer) ? { path, namespace: "unused" } : undefined,
    );
    bundler.onLoad({ filter: /.*/, namespace: "unused" }, () => ({ contents: "module.exports = {};" }));
  },
};

/** esbuild escapes all but regular expressions, and one character beyond ASCII slows the reading of the file. */
function asAscii(code) {
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return Buffer.from(code.replace(/[\u0080-\uffff]/g, escaped));
}

/** Another build, or a running test, never sees half a file. */
function replaceFile(path, contents) {
  if (existsSync(path) && readFileSync(path).equals(contents)) return;
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, contents);
  renameSync(draft, path);
}

const libraries = new Set();
// A Node that is too old must get far enough to say so.
const host = await build({ ...settings, entryPoints: { svcat: "src/host.ts" }, target: "node12" });
const program = await build({
  ...settings,
  entryPoints: { main: "src/main.ts" },
  plugins: [deferChildProcess, setLibrariesAside(libraries)],
});
const chunks = await build({
  ...settings,
  entryPoints: Object.fromEntries([...libraries].map((library) => [chunkOf(library), library])),
  plugins: [trimClientNode],
});
const inputs = Object.keys({ ...program.metafile.inputs, ...chunks.metafile.inputs });
const files = [
  ...chunks.outputFiles,
  ...[...host.outputFiles, ...program.outputFiles].map(({ path, text }) => ({
    path,
    contents: asAscii(text),
  })),
  { path: join(root, "dist/THIRD-PARTY-LICENSES.txt"), contents: Buffer.from(licencesOf(inputs, root)) },
];
for (const { path, contents } of files) replaceFile(path, contents);

for (const name of readdirSync(join(root, "dist/lib")).filter((name) => name.endsWith(".cjs"))) {
  const path = join(root, "dist/lib", name);
  if (!files.some((file) => file.path === path)) rmSync(path, { force: true });
}
