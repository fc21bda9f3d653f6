import { Failure } from "../../base/errors.ts";
import { pemData } from "../../k8s/config/pem.ts";

const certificate = /-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----/g;

/**
 * The certificates of a PEM file, each checked and written out afresh. Nothing else of the file is kept, so a
 * private key that sits beside them never reaches the cluster.
 */
export async function readCertificates(path: string): Promise<string> {
  const text = Buffer.from((await pemData("CA file", path)) ?? "", "base64").toString();
  const bodies = [...text.matchAll(certificate)].map(([, body = ""]) => Buffer.from(body, "base64"));
  const advice = [{ say: "Give the file of the authority that signed the broker's certificate." }];
  const { X509Certificate } = await import("node:crypto");
  const begun = text.split("-----BEGIN CERTIFICATE-----").length - 1;
  if (begun === 0) throw new Failure(`the CA file ${path} holds no certificate`, { advice });
  if (begun > bodies.length)
    throw new Failure(`the CA file ${path} has a certificate that is cut short`, { advice });
  try {
    return bodies.map((body) => new X509Certificate(body).toString()).join("");
  } catch (cause) {
    throw new Failure(`the CA file ${path} has a damaged certificate`, { advice, cause });
  }
}
