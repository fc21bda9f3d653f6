import { readFileSync } from "node:fs";
import { platform } from "node:os";

interface ProcessEntry {
  parent: string;
  argv: string[];
}

/** Enough to see past a shell and a wrapper script or two. */
const mostGenerations = 5;

function readFromProc(pid: string): ProcessEntry {
  const parent = /^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? "0";
  return { parent, argv: readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0") };
}

/** `ps` joins the arguments, so one that holds a space reads as two. */
async function readFromPs(pid: string): Promise<ProcessEntry> {
  const { execFileSync } = await import("node:child_process");
  const row = execFileSync("ps", ["-ww", "-o", "ppid=", "-o", "args=", "-p", pid], { stdio: "pipe" });
  const [parent = "0", ...argv] = row.toString().trim().split(/\s+/);
  return { parent, argv };
}

/** The command lines of a process and its parents, nearest first, as far as the system shows them. */
export async function commandLinesFrom(pid: number, system = platform()): Promise<string[][]> {
  const lines: string[][] = [];
  try {
    for (let next = String(pid); next !== "0" && lines.length < mostGenerations; ) {
      const { parent, argv } = system === "linux" ? readFromProc(next) : await readFromPs(next);
      lines.push(argv);
      next = parent;
    }
  } catch {
    // A parent has exited or is hidden, or this is Windows.
  }
  return lines;
}
