import type { Binding } from "../../interface/binding.ts";
import { bindingKind } from "../kinds.ts";

export const binding: Binding = {
  kind: bindingKind,
  flags: [
    {
      name: "amqp-url",
      value: "url",
      description:
        "RabbitMQ: the address for the Secret, as amqp://HOST[:PORT] or amqps://, instead of the broker's own",
    },
  ],
  needsInstance: true,
  outlivesInstance: true,
  draft: async (request, existing, session) => (await import("./draft.ts")).draft(request, existing, session),
  assemble: async (draft, request, session) =>
    (await import("./assemble.ts")).assemble(draft, request, session),
};
