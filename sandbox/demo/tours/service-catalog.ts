import { type Answer, DemoBroker } from "../../broker/broker.ts";
import { startSandbox } from "../../sandbox.ts";
import { eventually } from "../../waiting.ts";
import { asLines, type Remote } from "../remote.ts";
import type { Guide, Tour } from "../tour.ts";

export const tour: Tour = {
  title: "Service Catalog",
  async start() {
    const sandbox = await startSandbox();
    const broker = new DemoBroker();
    await broker.return();
    const tell = (guide: Guide): Promise<void> => tellStory(guide, broker);
    return { cluster: sandbox, remote: remoteOf(broker), tell, stop: sandbox.stop };
  },
};

/** The main job from start to end. The broker is running, with the demo catalog, and not yet registered. */
export async function tellStory({ run, narrate }: Guide, broker: DemoBroker): Promise<void> {
  const expectServices = (count: number): void => {
    const { size } = broker.services.byId;
    if (size !== count) throw new Error(`The broker holds ${size} services, not ${count}.`);
  };

  broker.services.issuesOwnPasswords = true;

  narrate("An admin registers a broker, and picks the plan that people get unless they ask for another.");
  await run(`register acme --url ${broker.url} --scope cluster --wait`);
  await run("set default-plan acme-mysql/basic");

  narrate("A developer finds a database by name, provisions it and binds it.");
  await run("marketplace");
  await run("provision db --class acme-mysql -p storageGB=10 --wait");
  await run("bind db --name app --wait");
  await run("describe binding app");
  expectServices(1);

  narrate("Its password has leaked. The same Secret gets a new one, and the old one is revoked.");
  const [leaked] = broker.services.bindings;
  await run("rotate binding/app -y");
  const [fresh, ...others] = broker.services.bindings;
  if (!fresh || fresh === leaked || others.length > 0)
    throw new Error("The broker did not replace the binding.");

  narrate("When it is no longer needed, it goes.");
  await run("unbind db --wait");
  await run("deprovision db --wait");
  expectServices(0);

  narrate("Another one is not so lucky: its broker refuses to delete it.");
  await run("provision legacy --class acme-mysql --plan premium --wait");
  broker.answer({ deprovision: { status: 500, description: "the storage cluster is not responding" } });
  await run("deprovision legacy");
  await eventually(
    "the broker to refuse",
    () => broker.calls.filter(({ status }) => status === 500).length > 1,
  );
  await run("get instances");

  narrate("As a last resort an admin abandons it. The broker still holds it, so a record is kept.");
  await run("deprovision legacy --abandon -y");
  await run("get orphans");
  expectServices(1);
  broker.answer({});

  narrate("The cost report counts it beside the live services, until someone purges it.");
  await run("provision cache --class acme-redis --plan basic --wait");
  await run("usage -A");
  await run("usage -A --by plan");
  await run("deprovision cache --wait");
  expectServices(1);
}

const OPERATIONS = ["provision", "update", "deprovision", "bind", "unbind", "catalog"];
const ANSWER = /^([45]\d\d|ok|hang|async|async-fail|async-hang)$/;

function remoteOf(broker: DemoBroker): Remote {
  return {
    usage: `\
  broker OPERATION ANSWER   for example: broker deprovision 500
                            OPERATION: ${OPERATIONS.join(", ")}
                            ANSWER: an error status, ok, hang, async, async-fail, async-hang
  broker slow SECONDS       answer late
  broker vanish             stop listening
  broker mend               work again
  broker services           list what the broker really holds`,
    async obey([verb = "", value = ""]) {
      if (verb === "services") return asLines([...broker.services.byId.keys()]);
      if (verb === "vanish") await broker.vanish();
      else if (verb === "slow" && /^\d+$/.test(value)) broker.slow(Number(value) * 1000);
      else if (OPERATIONS.includes(verb) && ANSWER.test(value)) {
        broker.answer({ [verb]: Number(value) || (value as Answer) });
      } else if (verb === "mend") {
        broker.answer({});
        broker.slow(0);
        await broker.return();
      } else return undefined;
      return "";
    },
  };
}
