// Go svcat's whole interface. With its path in SVCAT_PEER, the table is checked against the program itself.
import { expect } from "vitest";
import { MYSQL_BASIC_ID, MYSQL_ID, MYSQL_PREMIUM_ID } from "../../sandbox/broker/catalog.ts";
import { describedProgram } from "../../scripts/reference.ts";
import { optionsOf } from "../../src/commands/cli/command-tree.ts";
import { parseArgv } from "../../src/commands/cli/parse-argv.ts";
import { words } from "../support/cli.ts";
import { isReady, test, type World } from "../support/world.ts";

const PEER = process.env.SVCAT_PEER;
const WAITS = "--wait --timeout --interval";
const WAIT = "--wait --timeout=-1 --interval 1s";
const LISTS = "-n/--namespace --all-namespaces -o/--output";

interface Row {
  command: string;
  aliases?: string[];
  flags: string;
  /** The first columns of its table. */
  columns?: string;
  /** Command lines, run in order, each with what it must print or a check of what it did. */
  runs: [args: string, expected: RegExp | ((stdout: string) => unknown)][];
}

function table(world: World, url: string): Row[] {
  const specOf = (kind, name, spec) => async () =>
    expect((await world.api.get(kind, name)).spec).toMatchObject(spec);
  const gone = (kind, name) => async () => expect(await world.api.get(kind, name)).toBeUndefined();
  const json = (shape) => (stdout) => expect(JSON.parse(stdout)).toMatchObject(shape);
  const named = (name) => ({ metadata: { name } });
  const external = (externalName) => ({ spec: { externalName } });
  const fromSecret = [{ secretKeyRef: { name: "extra", key: "json" } }];
  return [
    {
      command: "register",
      flags: `-n/--namespace --url --basic-secret --bearer-secret --ca --skip-tls --class-restrictions --plan-restrictions --relist-behavior --relist-duration --scope ${WAITS}`,
      runs: [
        [
          `acme --url ${url} --scope cluster --basic-secret login --relist-behavior duration --relist-duration 1h ${WAIT}`,
          specOf("clusterBroker", "acme", {
            url,
            relistBehavior: "Duration",
            authInfo: { basic: { secretRef: { name: "login" } } },
          }),
        ],
        [
          `local --url ${url} --bearer-secret login --skip-tls --class-restrictions spec.externalName=none --plan-restrictions spec.free=true,spec.externalName=none --wait`,
          specOf("broker", "local", {
            insecureSkipTLSVerify: true,
            authInfo: { bearer: { secretRef: { name: "login" } } },
            catalogRestrictions: {
              serviceClass: ["spec.externalName=none"],
              servicePlan: ["spec.free=true", "spec.externalName=none"],
            },
          }),
        ],
        [
          `trusted --url ${url} --ca ca.pem --dry-run -o json`,
          json({ spec: { caBundle: expect.stringMatching(`^${btoa("-----BEGIN CERTIFICATE--")}`) } }),
        ],
      ],
    },
    {
      command: "get brokers",
      aliases: ["get broker", "get brk"],
      flags: `${LISTS} --scope`,
      columns: "NAME NAMESPACE URL STATUS",
      runs: [
        ["--all-namespaces -o json", json([named("acme"), named("local")])],
        ["--scope namespace -o=json", json([named("local")])],
        ["acme -ojson", json(named("acme"))],
      ],
    },
    {
      command: "describe broker",
      aliases: ["describe brokers", "describe brk"],
      flags: "-n/--namespace --scope",
      runs: [["acme --scope cluster", new RegExp(`URL: +${url}`)]],
    },
    {
      command: "marketplace",
      aliases: ["mp"],
      flags: LISTS,
      runs: [["--all-namespaces -o table", /acme-mysql[\s\S]+premium/]],
    },
    {
      command: "get classes",
      aliases: ["get class", "get cl"],
      flags: `${LISTS} --scope -b/--broker -k/--kube-name`,
      columns: "NAME NAMESPACE BROKER DESCRIPTION",
      runs: [
        [
          "-b acme --scope cluster --all-namespaces -o json",
          json([external("acme-mysql"), external("acme-redis")]),
        ],
        [`-k ${MYSQL_ID} -o json`, json(external("acme-mysql"))],
        ["acme-redis -o yaml", /^ {2}externalName: acme-redis$/m],
      ],
    },
    {
      command: "describe class",
      aliases: ["describe classes", "describe cl"],
      flags: "-n/--namespace --all-namespaces --scope -k/--kube-name",
      runs: [[`-k ${MYSQL_ID} --scope cluster --all-namespaces`, /Name: +acme-mysql/]],
    },
    {
      command: "get plans",
      aliases: ["get plan", "get pl"],
      flags: `${LISTS} --scope -c/--class -k/--kube-name`,
      columns: "NAME NAMESPACE CLASS DESCRIPTION",
      runs: [
        [
          "-c acme-mysql --scope all --all-namespaces -o json",
          json([external("basic"), external("premium")]),
        ],
        ["acme-mysql/basic --scope cluster -o json", json(external("basic"))],
        [`-k ${MYSQL_PREMIUM_ID} --scope cluster -o json`, json(external("premium"))],
      ],
    },
    {
      command: "describe plan",
      aliases: ["describe plans", "describe pl"],
      flags: "-n/--namespace --scope -k/--kube-name --show-schemas",
      runs: [
        ["acme-mysql/basic --scope cluster", /storageGB/],
        [`-k ${MYSQL_BASIC_ID} --show-schemas=false`, /^(?![\s\S]*storageGB)[\s\S]*basic/],
      ],
    },
    {
      command: "provision",
      flags: `-n/--namespace --class --plan -k/--kube-name --external-id -p/--param --params-json -s/--secret ${WAITS}`,
      runs: [
        [
          `cache --class acme-redis --plan basic -p 'a=1, b = 2' -p a=3 -s extra[json] --external-id given-id ${WAIT}`,
          specOf("instance", "cache", {
            parameters: { a: ["1", "3"], b: "2" },
            parametersFrom: fromSecret,
            externalID: "given-id",
          }),
        ],
        [
          `db -k --class ${MYSQL_ID} --plan ${MYSQL_PREMIUM_ID} --params-json '{"storageGB":20}' --wait`,
          specOf("instance", "db", {
            parameters: { storageGB: 20 },
            clusterServicePlanRef: { name: MYSQL_PREMIUM_ID },
          }),
        ],
      ],
    },
    {
      command: "get instances",
      aliases: ["get instance", "get inst"],
      flags: `${LISTS} -c/--class -p/--plan`,
      columns: "NAME NAMESPACE CLASS PLAN STATUS",
      runs: [
        ["--all-namespaces -o json", json({ items: [named("cache"), named("db")] })],
        ["-c acme-redis -p basic -o json", json({ items: [named("cache")] })],
        ["db -o json", json(named("db"))],
      ],
    },
    {
      command: "describe instance",
      aliases: ["describe instances", "describe inst"],
      flags: "-n/--namespace",
      runs: [["db", /Plan: +premium/]],
    },
    {
      command: "bind",
      flags: `-n/--namespace --name --secret-name --external-id -p/--param --params-json -s/--secret ${WAITS}`,
      runs: [
        [
          `cache --name web --secret-name web-login --external-id given-too -p a=b -s extra[json] ${WAIT}`,
          specOf("binding", "web", {
            secretName: "web-login",
            externalID: "given-too",
            parameters: { a: "b" },
            parametersFrom: fromSecret,
          }),
        ],
        [`cache --params-json '{"a":[1]}' --wait`, specOf("binding", "cache", { parameters: { a: [1] } })],
        [
          "cache --name job --wait",
          async () => expect(isReady(await world.api.get("binding", "job"))).toBe(true),
        ],
        ["db --wait", specOf("binding", "db", { secretName: "db" })],
      ],
    },
    {
      command: "get bindings",
      aliases: ["get binding", "get bnd"],
      flags: LISTS,
      columns: "NAME NAMESPACE INSTANCE STATUS",
      runs: [
        ["--all-namespaces -o json", json({ items: ["cache", "db", "job", "web"].map(named) })],
        ["web -o json", json(named("web"))],
      ],
    },
    {
      command: "describe binding",
      aliases: ["describe bindings", "describe bnd"],
      flags: "-n/--namespace --show-secrets",
      runs: [
        ["web", /password: +\d+ bytes/],
        ["web --show-secrets", /password: +(?!\d+ bytes)\S/],
      ],
    },
    {
      command: "touch instance",
      flags: "-n/--namespace",
      runs: [
        [
          "db",
          async () => {
            await specOf("instance", "db", { updateRequests: 1 })();
            await world.until("instance", "db", isReady);
          },
        ],
      ],
    },
    {
      command: "sync broker",
      aliases: ["relist broker"],
      flags: "-n/--namespace --scope",
      runs: [
        ["local", specOf("broker", "local", { relistRequests: 1 })],
        ["acme --scope cluster", specOf("clusterBroker", "acme", { relistRequests: 1 })],
      ],
    },
    {
      command: "create class",
      flags: "-n/--namespace -f/--from --scope",
      runs: [
        [
          "ours -f acme-mysql --scope cluster -o json",
          json({ kind: "ClusterServiceClass", ...external("ours") }),
        ],
      ],
    },
    {
      command: "unbind",
      flags: `-n/--namespace --name --abandon -y/--yes ${WAITS}`,
      runs: [
        [`--name web,job ${WAIT}`, gone("binding", "job")],
        ["cache --wait", gone("binding", "cache")],
        ["db --abandon -y", gone("binding", "db")],
      ],
    },
    {
      command: "deprovision",
      flags: `-n/--namespace --abandon -y/--yes ${WAITS}`,
      runs: [
        [`cache ${WAIT}`, gone("instance", "cache")],
        ["db --abandon --yes", gone("instance", "db")],
      ],
    },
    {
      command: "deregister",
      flags: `-n/--namespace --scope ${WAITS}`,
      runs: [
        [`local ${WAIT}`, gone("broker", "local")],
        ["acme --scope cluster --wait", gone("clusterBroker", "acme")],
      ],
    },
    {
      command: "version",
      flags: "-c/--client",
      runs: [
        ["-c", /^Client Version: \S+\n$/],
        [`--kubeconfig ${world.kubeconfig} --context= -v 0 --logtostderr`, /^Server Version: /m],
      ],
    },
    {
      command: "completion",
      flags: "",
      runs: [
        ["bash", /^complete /m],
        ["zsh", /^#compdef svcat/],
      ],
    },
    {
      command: "install plugin",
      flags: "-p/--plugins-path",
      runs: [["-p plugins", /plugins\/kubectl-svcat linked/]],
    },
  ];
}

const headerOf = (stdout: string): string => stdout.split("\n")[0].trim().split(/\s+/).join(" ");

test("every command, alias, flag, column and JSON shape of Go svcat", async ({ world }) => {
  const broker = await world.startBroker();
  const stringData = { username: "u", password: "p", token: "t" };
  await world.api.create("secret", { metadata: { name: "login" }, stringData });
  await world.api.create("secret", { metadata: { name: "extra" }, stringData: { json: '{"c":"d"}' } });
  world.file("ca.pem", world.sandbox.tls.cert);
  const program = describedProgram();

  for (const { command, aliases = [], flags, columns, runs } of table(world, broker.url)) {
    const ours = parseArgv(program, words(command)).command;
    const spellings = optionsOf(ours).flatMap(({ short, long }) => [long, `${short}/${long}`]);
    expect.soft(spellings, command).toEqual(expect.arrayContaining(words(flags)));
    for (const alias of aliases)
      expect.soft(parseArgv(program, words(alias)).command === ours, alias).toBe(true);

    for (const [args, expected] of runs) {
      const namespace = flags.includes("--namespace") ? `-n=${world.namespace}` : "";
      const line = `${command} ${args} ${namespace}`;
      const { code, stdout, stderr } = await world.svcat(line);
      expect(code, `${line}\n${stderr}`).toBe(0);
      if (expected instanceof RegExp) expect.soft(stdout, line).toMatch(expected);
      else await expected(stdout);
      if (PEER && /^get .*json/.test(line)) {
        const theirs = await world.run(PEER, line);
        expect.soft(theirs.code, `Go svcat's ${line}\n${theirs.stderr}`).toBe(0);
        if (theirs.code === 0) await expected(theirs.stdout);
      }
    }

    if (columns)
      expect.soft(headerOf((await world.svcat(command)).stdout)).toMatch(new RegExp(`^${columns}\\b`));
    if (PEER) {
      const [help] = (await world.run(PEER, `${command} --help`)).stdout.split("Global Flags");
      const theirs = [...help.matchAll(/^ +((?:-\w, )?--[\w-]+)/gm)].map(([, flag]) =>
        flag.replace(", ", "/"),
      );
      expect.soft(theirs.sort(), command).toEqual(words(`${flags} -h/--help`).sort());
      if (columns) expect.soft(headerOf((await world.run(PEER, command)).stdout)).toBe(columns);
    }
  }
  await broker.expectCalls(
    "provision",
    "provision",
    "bind",
    "bind",
    "bind",
    "bind",
    "update",
    "unbind",
    "unbind",
    "unbind",
    "deprovision",
  );
});
