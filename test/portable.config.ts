import { defineConfig } from "vitest/config";
import base from "../vitest.config.ts";

/** The tests that need only Node: no API server, no conda and no POSIX shell. These are all that Windows can run. */
export default defineConfig({
  test: {
    ...base.test,
    include: [
      "test/{base,catalog,engine,operators}/*.test.ts",
      "test/advice/sentences.test.ts",
      "test/k8s/{decode,kubeconfig,transport,watch}.test.ts",
      "test/render/{csv,fitting,text}.test.ts",
      "test/shell/{arguments,help,helm-target,reference,windows}.test.ts",
    ],
  },
});
