import { brokeredKinds } from "../shared/objects.ts";

export const finalizer = "services.cloud.sap.com/sap-btp-finalizer";

export const { instanceKind, bindingKind } = brokeredKinds({
  group: "services.cloud.sap.com",
  version: "v1",
  finalizers: [finalizer],
});
