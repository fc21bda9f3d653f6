// What npm start -- --operator tells. A tour throws when a command or its platform does not do as told.

import { expect, onTestFinished, test } from "vitest";
import { writeKubeconfig } from "../../../sandbox/api/kubeconfig.ts";
import { guideWith } from "../../../sandbox/demo/tour.ts";
import { tour as btp } from "../../../sandbox/demo/tours/btp.ts";
import { tour as cf } from "../../../sandbox/demo/tours/cf.ts";
import { tour as crossplane } from "../../../sandbox/demo/tours/crossplane.ts";
import { tour as rabbitmq } from "../../../sandbox/demo/tours/rabbitmq.ts";
import { svcat } from "./support.ts";

test.for([
  ["btp", btp, /db .* dedicated +\S*120/, ["", "", undefined]],
  ["cf", cf, /db .* dedicated +\S*120/, ["", "", undefined]],
  ["rabbitmq", rabbitmq, /orders .* quorum /, ["", "", undefined]],
  ["crossplane", crossplane, /orders-\S+ +shop /, ["database/orders\n", undefined, undefined]],
])(
  "the tour of %s runs, and its platform can be steered",
  { tags: ["long"] },
  async ([, tour, orphanRow, expectedAnswers]) => {
    const { cluster, remote, tell, stop } = await tour.start();
    onTestFinished(stop);
    const directory = cluster.workspace.path("home");
    const kubeconfig = writeKubeconfig(cluster.workspace.path("kubeconfig"), cluster.api.access, "default");
    const outputs = new Map();
    const run = async (args) => {
      const { code, stdout, stderr } = await svcat({ kubeconfig, directory, stateHome: directory }, args);
      expect(code, `${args.join(" ")}\n${stdout}${stderr}`).toBe(args[0] === "doctor" ? 1 : 0);
      outputs.set(args.join(" "), stdout);
      return code;
    };
    await tell(guideWith(run, () => {}));
    expect(outputs.get("get orphans") ?? outputs.get("get orphans -A")).toMatch(orphanRow);
    const answers = [["services"], ["delete", "rejected"], ["delete", "nonsense"]].map(remote.obey);
    expect(await Promise.all(answers)).toEqual(expectedAnswers);
  },
);
