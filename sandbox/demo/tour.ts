import type { Cluster } from "../cluster/cluster.ts";
import type { Remote } from "./remote.ts";

export interface Guide {
  narrate(text: string): void;
  /** Runs `kubectl svcat` with these words, and throws unless it exits as expected. */
  run(command: string, expected?: number): Promise<void>;
}

/** A cluster that is ready for a story. */
export interface Scene {
  cluster: Cluster;
  /** How the `broker` command steers what the operator manages. */
  remote: Remote;
  /** Throws if a command, or the platform, does not do as told. */
  tell(guide: Guide): Promise<void>;
  stop(): Promise<void>;
}

export interface Tour {
  /** What is on the cluster. */
  title: string;
  start(): Promise<Scene>;
}

/** `svcat` runs `kubectl svcat` with these arguments, and returns its exit code. */
export function guideWith(svcat: (args: string[]) => Promise<number>, narrate: Guide["narrate"]): Guide {
  return {
    narrate,
    async run(command, expected = 0) {
      const code = await svcat(command.split(" "));
      if (code !== expected)
        throw new Error(`"kubectl svcat ${command}" exited with ${code}, not ${expected}.`);
    },
  };
}

export function expectHeld(platform: string, held: string[], expected: string[]): void {
  if (held.toSorted().join() !== expected.toSorted().join())
    throw new Error(`${platform} holds [${held.join(", ")}], not [${expected.join(", ")}].`);
}
