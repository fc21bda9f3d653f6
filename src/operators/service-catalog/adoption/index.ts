import type { Adoption } from "../../interface/adoption.ts";
import { prepareAdoption } from "./adoption.ts";
import { preparePurge } from "./purge.ts";
import { prepareBindingPurge } from "./purge-binding.ts";

export const adoption: Adoption = {
  roles: ["instance"],
  prepare: prepareAdoption,
  purge: {
    prepare: (request, session) =>
      (request.lost.ref.kind.role === "binding" ? prepareBindingPurge : preparePurge)(request, session),
  },
};
