/** An answer other than success. `type` is the `error` of its body. */
export class SmError extends Error {
  constructor(
    readonly status: number,
    readonly type: string,
    description: string,
  ) {
    super(description);
  }
}

export const notFound = (what: string): SmError =>
  new SmError(404, "NotFound", `could not find such ${what}`);
export const badRequest = (description: string): SmError => new SmError(400, "BadRequest", description);
