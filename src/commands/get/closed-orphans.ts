import { idsOf, labelOfRecord } from "../../engine/ledger/record.ts";
import type { ClosedRecord } from "../../usecases/get/orphans.ts";
import type { View } from "../views/print.ts";

export const closedRecordsView: View<ClosedRecord> = {
  objectOf: (record) => record,
  nameOf: labelOfRecord,
  columns: [
    { header: "NAME", cell: labelOfRecord },
    { header: "NAMESPACE", cell: ({ object }) => object.namespace ?? "" },
    { header: "CLASS", cell: ({ className }) => className ?? "" },
    { header: "PLAN", cell: ({ planName }) => planName ?? "" },
    {
      header: "CLOSED",
      cell: ({ closed, unverified }) => `${closed.how}${unverified ? " (unverified)" : ""}`,
    },
    { header: "BY", cell: ({ closed }) => closed.by },
    { header: "AT", cell: ({ closed }) => closed.at.replace(/\.\d+Z$/, "Z") },
    { header: "WAS", cell: ({ action, by }) => `${action} by ${by}` },
    { header: "REASON", cell: ({ reason }) => reason ?? "", wide: true },
    { header: "RECORD", cell: ({ uid }) => uid, wide: true },
    { header: "BROKER", cell: ({ broker }) => broker?.name ?? "", wide: true },
    { header: "IDS", cell: idsOf, wide: true },
  ],
};
