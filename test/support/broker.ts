import { expect } from "vitest";
import { type BrokerOptions, DemoBroker } from "../../sandbox/broker/broker.ts";
import type { Call, Change } from "../../sandbox/broker/services.ts";
import type { Controller } from "../../sandbox/controller/controller.ts";
import { eventually } from "../../sandbox/waiting.ts";

/** A demo broker that fails the test on any changing call that the test did not expect. */
export class TestBroker extends DemoBroker {
  private readonly checked = new Set<Call>();
  private readonly allowed = new Set<string>();

  constructor(
    private readonly controller: Controller,
    options?: BrokerOptions,
  ) {
    super(options);
  }

  /** Waits for these changing calls, and checks that no others have come since the last check. Returns them. */
  async expectCalls(...expected: Change[]): Promise<Call[]> {
    const hasEnough = (): boolean => this.news(expected).length >= expected.length;
    // If they never come, the comparison below says more than the timeout would.
    await eventually("calls", hasEnough, 15_000).catch(() => {});
    await this.controller.settled();
    const calls = this.news(expected);
    this.tickOff(() => true);
    const operations = calls.map(({ operation }) => operation);
    expect(operations, "the broker's calls since the last check").toEqual(expected);
    return calls;
  }

  /** From now on these operations need no check, though `expectCalls` may still name them. */
  allow(...operations: Change[]): void {
    for (const operation of operations) this.allowed.add(operation);
  }

  tickOff(isChecked: (call: Call) => boolean): void {
    for (const call of this.calls.filter(isChecked)) this.checked.add(call);
  }

  /**
   * The unchecked changing calls, less those that only repeat the previous call on the same object.
   * Across a check, a call counts as a repeat only if it was refused in the same retriable way.
   */
  private news(expected: string[]): Call[] {
    const previous = new Map<string, Call>();
    return this.calls.filter((call) => {
      const { operation, instanceId, bindingId, body, status } = call;
      if (operation === "catalog" || operation === "poll") return false;
      const target = `${instanceId}/${bindingId}`;
      const before = previous.get(target);
      const isRepeat =
        before?.operation === operation && JSON.stringify(before.body) === JSON.stringify(body);
      const isExpected = expected.includes(operation);
      const isRetry = isRepeat && (before.status ?? 0) > 400 && (status ?? before.status) === before.status;
      if (!this.checked.has(call) && !isExpected && (isRetry || this.allowed.has(operation))) return false;
      previous.set(target, call);
      return !this.checked.has(call) && !(isRepeat && !this.checked.has(before));
    });
  }
}
