import type { DemoBroker } from "../broker/broker.ts";
import { eventually } from "../waiting.ts";

export interface Stage {
  /** Running, with the demo catalog, and not yet registered. */
  broker: DemoBroker;
  /** Runs `kubectl svcat` with these arguments against an empty sandbox, and returns its exit code. */
  svcat(args: string[]): Promise<number>;
  narrate(text: string): void;
}

/** The main job from start to end. Throws if a command, or the broker, does not do as told. */
export async function tellStory({ broker, svcat, narrate }: Stage): Promise<void> {
  const run = async (command: string, expected = 0): Promise<void> => {
    const code = await svcat(command.split(" "));
    if (code !== expected)
      throw new Error(`"kubectl svcat ${command}" exited with ${code}, not ${expected}.`);
  };
  const expectServices = (count: number): void => {
    const { size } = broker.services.byId;
    if (size !== count) throw new Error(`The broker holds ${size} services, not ${count}.`);
  };

  narrate("An admin registers a broker, and picks the plan that people get unless they ask for another.");
  await run(`register acme --url ${broker.url} --scope cluster --wait`);
  await run("set default-plan acme-mysql/basic");

  narrate("A developer finds a database by name, provisions it and binds it.");
  await run("marketplace");
  await run("provision db --class acme-mysql -p storageGB=10 --wait");
  await run("bind db --name app --wait");
  await run("describe binding app");
  expectServices(1);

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
}
