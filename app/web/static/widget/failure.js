// A request that was refused or not answered.

/** `status` is 0 where no reply could be read. `field` is the first one that the server blames. */
export class Failure extends Error {
  constructor(status, code, detail, field) {
    super(detail);
    Object.assign(this, { status, code, detail, field });
  }

  get isDenial() {
    return [401, 403, 404, 410].includes(this.status);
  }

  get isBadInput() {
    return [400, 409, 413, 422].includes(this.status);
  }
}
