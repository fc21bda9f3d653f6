/** One segment of a URL's path or query, whatever the text: `..` and half a surrogate pair included. */
export function urlSegment(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString()).replace(/^\.\.?$/, (dots) =>
    "%2E".repeat(dots.length),
  );
}

export function withoutTrailingSlashes(url: string): string {
  // Without the look behind, a run of slashes anywhere else would take quadratic time.
  return url.replace(/(?<!\/)\/+$/, "");
}

/** Drops `user:password@` from a URL that is about to be shown or recorded. */
export function withoutCredentials(url: string): string {
  return url.replace(/^([a-z][a-z0-9+.-]*:\/\/)[^/?#]*@/i, "$1");
}

/** Without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}
