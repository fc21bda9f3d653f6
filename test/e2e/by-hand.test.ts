import { expect } from "vitest";
import { test } from "../support/world.ts";

test("the by-hand requests are those that the controller sends, with the broker's kind of login", async ({
  world,
}) => {
  const broker = await world.registerBroker({ auth: { token: "t0ken" } });
  for (const name of ["usual", "left"]) {
    await world.givenInstance(name);
    await world.givenBinding(`${name}-app`, name);
  }
  await world.svcat("unbind usual --wait");
  await world.svcat("deprovision usual --wait");
  const sent = await broker.expectCalls("unbind", "deprovision");

  await world.svcat("deprovision left --abandon --cascade -y");
  const { stdout } = await world.svcat("describe orphan left");
  const run = (lines) => world.run("sh", ["-c", lines.join("\n")], { env: { BROKER_TOKEN: "t0ken" } });
  await run(stdout.match(/curl -g -X DELETE.*/g));
  const byHand = await broker.expectCalls("unbind", "deprovision");
  const shape = ({ status, url, apiVersion }) => [status, apiVersion, url.split("?")[1].split("&").sort()];
  expect(byHand.map(shape)).toEqual(sent.map(shape));
  expect(stdout).toContain("until the answer is 410");
  expect(stdout).not.toMatch(/t0ken|BROKER_PASSWORD/);
});
