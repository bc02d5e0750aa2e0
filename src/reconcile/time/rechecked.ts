import type { Deadline } from "./deadline";
import { LAG } from "./lag";

/** The first answer that is not `undefined` or `null`. Its absence is believed only if it stands after every pause. */
export async function rechecked<T>(deadline: Deadline, read: (isAgain: boolean) => Promise<T>): Promise<T> {
  let answer = await read(false);
  for (const pause of LAG.rechecks) {
    if (answer !== undefined && answer !== null) break;
    await deadline.pause(pause);
    answer = await read(true);
  }
  return answer;
}
