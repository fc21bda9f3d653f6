import { X509Certificate } from "node:crypto";
import { expect } from "vitest";
import { test } from "../../support/world.ts";
import { otherCatalog, quietly, refused } from "./support.ts";

test("register defaults to the namespace, waits, and can be run twice", async ({ world }) => {
  const auth = { username: "admin", password: "hunter2" };
  const broker = await world.startBroker({ auth });
  await world.api.create("secret", { metadata: { name: "auth" }, stringData: auth });
  const args = `register acme --url ${broker.url} --basic-secret auth --relist-behavior Duration --relist-duration 1h --wait`;

  expect(await quietly(world, `${args} --dry-run`)).toBe("broker/acme registered (dry run)\n");
  expect(await world.api.list("broker")).toEqual([]);
  expect(await world.svcat(args)).toMatchObject({
    code: 0,
    stdout: "broker/acme registered\nbroker/acme is ready\n",
  });
  expect(await world.api.list("class")).toHaveLength(2);
  expect(await world.svcat(args.replace("1h", "60m"))).toMatchObject({
    code: 0,
    stdout: "broker/acme unchanged\nbroker/acme is ready\n",
  });
  expect(await refused(world, `register acme --url ${broker.url}/v3 --basic-secret auth`)).toMatch(
    /--url: is \S+, would be \S+\/v3\n.*--relist-duration: is 1h, would be not set/,
  );

  broker.setCatalog(({ services }) => services.push(...otherCatalog("new", "fresh").services));
  expect(await quietly(world, "sync broker acme --dry-run=server")).toBe(
    "broker/acme sync requested (server dry run)\n",
  );
  expect(await world.svcat("relist broker acme --wait")).toMatchObject({
    code: 0,
    stdout: "broker/acme sync requested\nbroker/acme is ready\n",
  });
  expect((await world.api.get("broker", "acme")).spec.relistRequests).toBe(1);
  expect(await world.api.list("class")).toHaveLength(3);
  expect(await refused(world, "sync broker acne")).toContain('Did you mean "acme"?');
});

test("a cluster broker gets every flag, and only the certificates of --ca", async ({ world }) => {
  const { tls } = world.sandbox;
  const auth = { token: "t0ken" };
  const broker = await world.startBroker({ auth, tls });
  await world.api.create("secret", { metadata: { name: "auth" }, stringData: auth });
  const ca = world.file("ca.pem", `\ufeffOur CA\n${tls.key}\n${tls.cert}`.replace(/\r?\n/g, "\r\n"));
  const { code, stdout } = await world.svcat(
    `register acme --scope cluster --url ${broker.url} --bearer-secret auth --ca ${ca} --relist-behavior manual --class-restrictions 'spec.externalName in (acme-mysql,x)' --plan-restrictions spec.free=true --wait -o json`,
  );
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    kind: "ClusterServiceBroker",
    spec: {
      authInfo: { bearer: { secretRef: { name: "auth", namespace: world.namespace } } },
      caBundle: Buffer.from(new X509Certificate(tls.cert).toString()).toString("base64"),
      catalogRestrictions: {
        serviceClass: ["spec.externalName in (acme-mysql,x)"],
        servicePlan: ["spec.free=true"],
      },
      relistBehavior: "Manual",
    },
    status: { conditions: [{ type: "Ready", status: "True" }] },
  });
});

test("register refuses bad flags, and warns of a Secret that is not there", async ({ world }) => {
  const { url } = await world.startBroker();
  const { key, cert } = world.sandbox.tls;
  const cases = [
    ["acme", 2, "--url"],
    ["acme --url broker", 2, "not an http or https address"],
    [`acme --url ${url.replace("//", "//me:hunter2@")}`, 2, "--basic-secret"],
    [`Acme --url ${url}`, 2, "not a valid broker name"],
    [`acme --url ${url} --basic-secret a --bearer-secret b`, 2, "cannot be used together"],
    [`acme --url ${url} --ca ${world.file("key.pem", key)}`, 1, "holds no certificate"],
    [`acme --url ${url} --ca ${world.file("cut.pem", String(cert).slice(0, 200))}`, 1, "cut short"],
  ];
  await Promise.all(
    cases.map(async ([args, code, words]) => {
      const error = await refused(world, `register ${args}`, code);
      expect(error).toContain(words);
      expect(error).not.toContain("hunter2");
    }),
  );
  expect(
    await world.svcat(`register acme --url ${url} --skip-tls --bearer-secret gone --dry-run -o yaml`),
  ).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("insecureSkipTLSVerify: true"),
    stderr: expect.stringContaining("there is no Secret gone"),
  });
  expect(await world.api.list("broker")).toEqual([]);
});
