// Compiling the bundle is most of our start-up, and Node 20 has no compile cache of its own.
import { accessSync, constants, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { Script } from "node:vm";

export interface CodeCache {
  /** Like `require`, for the files of the bundle. An entry holds only what its run compiled, so each `use` has one. */
  load(path: string, use?: string): unknown;
  /** Stores what had to be compiled. It is best done last, when the most functions have been. */
  save(): void;
}

/** Beside the bundle, unless that belongs to someone else. Undefined when there is nowhere to write. */
export function cacheDirectoryFor(dist: string, env: Record<string, string | undefined>): string | undefined {
  try {
    accessSync(dist, constants.W_OK);
    return join(dist, "cache");
  } catch {
    const home = env.XDG_CACHE_HOME || join(env.HOME ?? "", ".cache");
    return isAbsolute(home) ? join(home, "kubectl-svcat", "code") : undefined;
  }
}

/** `runtime` names the build of Node. A cache that is missing, stale or damaged only costs time. */
export function openCodeCache(directory: string | undefined, runtime: string): CodeCache {
  const loaded = new Map<string, { exports: unknown }>();
  const unsaved: (() => void)[] = [];

  function load(path: string, use = "any"): unknown {
    const known = loaded.get(path);
    if (known !== undefined) return known.exports;
    const source = readFileSync(path);
    const entry = directory && join(directory, `${basename(path, ".cjs")}-${use}-${runtime}`);
    const cachedData = entry ? readEntry(entry, source) : undefined;
    const script = new Script(`(function(module,exports,require){${source}\n})`, {
      filename: path,
      cachedData,
    });
    if (entry && (cachedData === undefined || script.cachedDataRejected)) {
      unsaved.push(() => writeEntry(entry, source, script));
    }
    const module = { exports: {} };
    loaded.set(path, module);
    const requireHere = (name: string): unknown =>
      name.startsWith(".") ? load(join(dirname(path), name)) : require(name);
    script.runInThisContext()(module, module.exports, requireHere);
    return module.exports;
  }

  return {
    load,
    save() {
      for (const save of unsaved.splice(0)) {
        try {
          save();
        } catch {
          // The next run compiles again.
        }
      }
    },
  };
}

// V8 checks only the length of the source, and crashes on damaged code. So an entry holds the source and two
// copies of the code: comparing them is quicker than loading a module that can hash.

function readEntry(path: string, source: Buffer): Buffer | undefined {
  try {
    const entry = readFileSync(path);
    const size = (entry.length - source.length) / 2;
    const code = entry.subarray(0, size);
    const isWhole =
      size > 0 && code.equals(entry.subarray(size, 2 * size)) && source.equals(entry.subarray(2 * size));
    return isWhole ? code : undefined;
  } catch {
    return undefined;
  }
}

function writeEntry(path: string, source: Buffer, script: Script): void {
  mkdirSync(dirname(path), { recursive: true });
  const code = script.createCachedData();
  const draft = `${path}.${Math.random().toString(36).slice(2)}`;
  try {
    writeFileSync(draft, Buffer.concat([code, code, source]));
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
