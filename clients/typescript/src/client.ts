// The client: the generated methods, and waiting for a job.

import { JobFailedError, JobTimeoutError } from "./errors.js";
import { Operations } from "./operations.js";
import type { Schemas } from "./shapes.js";
import { sleep } from "./sleep.js";

export interface WaitOptions {
  /** The waiting ends after so long, but the job goes on. There is no limit by default. */
  timeoutMs?: number;
  intervalMs?: number;
  signal?: AbortSignal;
}

/** Has a method for each route. */
export class Foretaste extends Operations {
  /** The job, once it has succeeded. */
  async waitForJob(id: string, options: WaitOptions = {}): Promise<Schemas["JobReply"]> {
    const { timeoutMs = Infinity, intervalMs = 1000, signal } = options;
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      const job = await this.readJob(id, { signal });
      if (job.status === "succeeded") return job;
      if (job.status === "failed" || job.status === "cancelled") throw new JobFailedError(job);
      const left = deadline - performance.now();
      if (left <= 0) throw new JobTimeoutError(job);
      await sleep(Math.min(intervalMs, left), signal);
    }
  }
}
