import type { Adoption } from "../../interface/adoption.ts";
import { prepareAdoption } from "./adoption.ts";
import { prepareInstancePurge } from "./purge.ts";
import { prepareBindingPurge } from "./purge-binding.ts";

export const adoption: Adoption = {
  roles: ["instance"],
  prepare: prepareAdoption,
  preparePurge: (request, session) =>
    (request.lost.ref.kind.role === "binding" ? prepareBindingPurge : prepareInstancePurge)(request, session),
};
