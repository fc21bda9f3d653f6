import { networkInterfaces } from "node:os";

/** Upstream's programs listen on every interface, whatever their flags say. `variable` is what names one. */
export function requireOwnNetwork(variable: string): void {
  const addresses = Object.values(networkInterfaces()).flat();
  if (process.env.SVCAT_OWN_NETWORK && addresses.every((address) => address?.internal)) return;
  throw new Error(
    `${variable} needs a network namespace of its own. Use npm test or npm start, which make one.`,
  );
}
