import { expect, onTestFinished, test } from "vitest";
import { writeKubeconfig } from "../../../sandbox/api/kubeconfig.ts";
import { startControlPlane } from "../../../sandbox/cluster/control-plane.ts";
import { installCrds } from "../../../sandbox/cluster/crds.ts";
import { Workspace } from "../../../sandbox/cluster/processes.ts";
import { findPrograms } from "../../../sandbox/cluster/programs.ts";
import { BTP_OPERATOR, installAccess } from "../../../sandbox/operators/btp/definition.ts";
import { OPERATOR_CRDS } from "../../../sandbox/operators/crds.ts";
import { RunningOperator } from "../../../sandbox/operators/harness/running.ts";
import { ServiceManager } from "../../../sandbox/service-manager/service-manager.ts";
import { runSvcat } from "../../support/cli.ts";
import { eventually, test as withWorld } from "../../support/world.ts";

test("a cluster without Service Catalog needs no flag", { tags: ["long"] }, async () => {
  const workspace = new Workspace();
  onTestFinished(() => workspace.remove());
  const { api, tls } = await startControlPlane(workspace, await findPrograms());
  const kubeconfig = writeKubeconfig(workspace.path("kubeconfig"), api.access, "default");
  const svcat = (args) => runSvcat(args, { kubeconfig, env: { XDG_STATE_HOME: workspace.path("state") } });
  const succeeds = (stdout) => ({ code: 0, stdout: expect.stringMatching(stdout) });
  const fails = (stderr) => ({ code: 1, stdout: "", stderr: expect.stringMatching(stderr) });
  expect(await svcat("get instances")).toMatchObject(fails(/not installed/));

  await installCrds(api, OPERATOR_CRDS.btp);
  const platform = await new ServiceManager().start();
  await installAccess(api, platform);
  const btp = await RunningOperator.install({ api, tls, workspace }, BTP_OPERATOR, platform);
  onTestFinished(() => btp.uninstall().then(() => platform.stop()));
  expect(await svcat("provision db --class postgres --plan small --wait")).toMatchObject(
    succeeds(/is ready/),
  );
  expect(await svcat("bind db --wait")).toMatchObject(succeeds(/is ready/));
  const listing = await svcat("get instances");
  expect(listing).toMatchObject({ ...succeeds(/db .*postgres .*small .*Ready/), stderr: "" });
  expect(listing.stdout).not.toContain("OPERATOR");
  expect((await svcat("doctor -A")).code).toBe(0);
  expect(await svcat("get instances --operator cf")).toMatchObject(fails(/not installed/));

  expect(await svcat("marketplace postgres")).toMatchObject({ ...succeeds(/large .*250 EUR/), stderr: "" });
  expect(await svcat("set default-plan hyperscaler-mysql/shared")).toMatchObject(
    succeeds(/is now the default/),
  );
  expect(await svcat("provision x --type mysql --dry-run -o yaml")).toMatchObject(
    succeeds(/PlanName: shared/),
  );
  expect(await svcat("deprovision db --abandon --cascade -y")).toMatchObject(succeeds(/abandoned/));
  expect(await svcat("get orphans")).toMatchObject(succeeds(/db .*instance .*postgres/));
  expect([btp.platform.calls.delete, btp.crashes]).toEqual([[], []]);
});

withWorld("a cluster with only Service Catalog pays nothing for the others", async ({ world }) => {
  await world.registerBroker();
  await world.givenInstance("db");
  const proxy = await world.proxy();
  // Discovery gets no answer until the list has been asked for, so a run that awaited it first would fail.
  proxy.intercept(async ({ path }) => {
    const isListed = () => proxy.requests.some((request) => request.path.endsWith("/serviceinstances"));
    if (path === "/apis") await eventually("the list request", isListed, 5000);
  });
  const { code, stdout, stderr } = await world.svcat("get instances", { kubeconfig: proxy.kubeconfig });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toMatch(/^NAME +NAMESPACE +CLASS +PLAN +STATUS\ndb /);
  expect(proxy.requests.filter(({ path }) => /sap\.com|rabbitmq/.test(path))).toEqual([]);
});
