/** An answer in the v3 API's error format. */
export class CfError extends Error {
  constructor(
    readonly status: number,
    readonly title: string,
    readonly code: number,
    detail: string,
  ) {
    super(detail);
  }

  get body(): object {
    return { errors: [{ detail: this.message, title: this.title, code: this.code }] };
  }
}

export const notFound = (what: string): CfError =>
  new CfError(404, "CF-ResourceNotFound", 10010, `${what} not found`);

export const unprocessable = (detail: string): CfError =>
  new CfError(422, "CF-UnprocessableEntity", 10008, detail);
