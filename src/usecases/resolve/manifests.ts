// Finds the objects that `resolve` needs in a stream. Every other document is left unread.

import { Failure } from "../../base/errors.ts";
import { isObject, objectsAt } from "../../base/values.ts";
import { type Piece, splitStream } from "../../catalog/documents/stream.ts";
import { parseDocument, type Source } from "../../catalog/documents.ts";
import { coreKinds, type Kind, type KubeObject } from "../../k8s/objects.ts";
import { secretKeysOf } from "../../operators/shared/parameters/from-secrets.ts";
import { renderYaml } from "../../render/data.ts";

export interface Document extends Piece {
  /** Undefined when it was not read. */
  root?: KubeObject;
}

const topLevelKind = /^["']?kind["']?[ \t]*:\s*["']?(\w+)/m;

/** A document's objects: itself, or the items of a `List`. */
export function objectsIn({ root }: Document): KubeObject[] {
  if (root === undefined) return [];
  return isList(root) ? objectsAt(root, "items") : [root];
}

function isList(root: KubeObject): boolean {
  return typeof root.kind === "string" && root.kind.endsWith("List");
}

function mayHold({ body }: Piece, kinds: Kind[]): boolean {
  const stated = topLevelKind.exec(body)?.[1];
  const isCertain = stated !== undefined && !stated.endsWith("List");
  return kinds.some(
    ({ kind, group }) => (isCertain ? stated === kind : body.includes(kind)) && body.includes(group),
  );
}

export async function readDocuments(text: string, { name }: Source, kinds: Kind[]): Promise<Document[]> {
  const documents: Document[] = splitStream(text);
  const read = async (document: Document): Promise<void> => {
    const root = await parseDocument(document.body, {
      name,
      linesBefore: document.linesBefore,
      isManifest: true,
    });
    if (isObject(root)) document.root = root;
  };
  for (const document of documents) if (mayHold(document, kinds)) await read(document);

  const secrets = new Set(
    documents
      .flatMap(objectsIn)
      .flatMap(secretKeysOf)
      .map(({ name }) => name),
  );
  const namesOne = ({ body }: Piece): boolean => body.split(/[^\w.-]+/).some((word) => secrets.has(word));
  for (const document of documents) {
    if (document.root || !mayHold(document, [coreKinds.secret]) || !namesOne(document)) continue;
    // The reader's words could quote a Secret's value. One that it cannot read counts as absent, with a warning.
    await read(document).catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
    });
  }
  return documents;
}

/**
 * The stream again. A document is rewritten only if one of its objects was replaced, and keeps its opening comments.
 * An object that is replaced by undefined is left out.
 */
export async function writeDocuments(
  documents: Document[],
  replaced: Map<KubeObject, KubeObject | undefined>,
): Promise<string> {
  let text = "";
  for (const document of documents) {
    const { head, body, root } = document;
    const objects = objectsIn(document);
    if (root === undefined || !objects.some((object) => replaced.has(object))) {
      text += head + body;
      continue;
    }
    const items = objects.flatMap((object) =>
      replaced.has(object) ? (replaced.get(object) ?? []) : [object],
    );
    const separator = /^---\s/.test(body) ? "---\n" : "";
    const rewritten = isList(root) ? { ...root, items } : items[0];
    text += head + separator + (rewritten ? await renderYaml(rewritten) : "");
  }
  return text;
}
