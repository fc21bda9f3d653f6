// Compiling the bundle is most of our start-up, and Node 20 has no compile cache of its own.
import {
  closeSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { Script } from "node:vm";

export interface CodeCache {
  /** Like `require`, for the files of the bundle. An entry holds only what its run compiled, so each `use` has one. */
  load(path: string, use?: string): unknown;
  /** Stores what had to be compiled. It is best done last, when the most functions have been. */
  save(): void;
}

/** An entry is code that we run, so each user has a directory that nobody else may write. */
export interface CacheDirectory {
  path: string;
  uid: number;
}

/** Undefined when there is no home, or no user ID to check an entry against, as on Windows. */
export function cacheDirectoryFor(
  env: Record<string, string | undefined>,
  uid: number | undefined,
): CacheDirectory | undefined {
  const home = env.XDG_CACHE_HOME || join(env.HOME ?? "", ".cache");
  if (uid === undefined || !isAbsolute(home)) return undefined;
  return { path: join(home, `kubectl-svcat-code-${uid}`), uid };
}

/** `runtime` names the build of Node. A cache that is missing, stale or damaged only costs time. */
export function openCodeCache(directory: CacheDirectory | undefined, runtime: string): CodeCache {
  const loaded = new Map<string, { exports: unknown }>();
  const unsaved: (() => void)[] = [];

  function load(path: string, use = "any"): unknown {
    const known = loaded.get(path);
    if (known !== undefined) return known.exports;
    const source = readFileSync(path);
    const entry = `${basename(path, ".cjs")}-${use}-${runtime}`;
    const cachedData = directory && readEntry(directory, entry, source);
    const script = new Script(`(function(module,exports,require){${source}\n})`, {
      filename: path,
      cachedData,
    });
    if (directory && (cachedData === undefined || script.cachedDataRejected)) {
      unsaved.push(() => writeEntry(directory, entry, source, script));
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

function readEntry(directory: CacheDirectory, name: string, source: Buffer): Buffer | undefined {
  try {
    const entry = readPrivateFile(directory, name);
    const size = (entry.length - source.length) / 2;
    const code = entry.subarray(0, size);
    const isWhole =
      size > 0 && code.equals(entry.subarray(size, 2 * size)) && source.equals(entry.subarray(2 * size));
    return isWhole ? code : undefined;
  } catch {
    return undefined;
  }
}

function writeEntry(directory: CacheDirectory, name: string, source: Buffer, script: Script): void {
  mkdirSync(directory.path, { recursive: true, mode: 0o700 });
  checkPrivate(lstatSync(directory.path), directory.uid);
  const path = join(directory.path, name);
  const code = script.createCachedData();
  const draft = `${path}.${Math.random().toString(36).slice(2)}`;
  try {
    writeFileSync(draft, Buffer.concat([code, code, source]), { flag: "wx", mode: 0o600 });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

function readPrivateFile({ path, uid }: CacheDirectory, name: string): Buffer {
  checkPrivate(lstatSync(path), uid);
  const descriptor = openSync(join(path, name), "r");
  try {
    // The open file is checked too, since the directory may have been swapped meanwhile.
    checkPrivate(fstatSync(descriptor), uid);
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function checkPrivate(stats: Stats, uid: number): void {
  if (stats.uid !== uid || stats.mode & 0o022) throw new Error("another user may have written it");
}
