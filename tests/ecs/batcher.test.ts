import type { Aws } from "../../src/aws/client/aws";
import { Batcher } from "../../src/aws/client/batcher";
import { VirtualClock } from "../../tools/model/virtual-clock";

type Read = [names: string, patience: number, group?: string];

test.each<[string, Read[], string[]]>([
  [
    "share the call of the one in the greatest hurry",
    [
      ["a", 400],
      ["b", 25],
      ["a", 400],
    ],
    ["ab at 25"],
  ],
  [
    "of different groups share nothing",
    [
      ["a", 10, "x"],
      ["b", 20, "y"],
    ],
    ["a at 10", "b at 20"],
  ],
  [
    "that fill a call send it at once",
    [
      ["ab", 10],
      ["c", 10],
      ["d", 10],
    ],
    ["abc at 0", "d at 10"],
  ],
  [
    "are never split between calls",
    [
      ["ab", 10],
      ["cd", 20],
    ],
    ["ab at 10", "cd at 20"],
  ],
])("reads %s", async (_, reads, expected) => {
  const clock = new VirtualClock();
  const [aws, start] = [{ deadline: { clock } } as unknown as Aws, clock.now()];
  const calls: string[] = [];
  const batcher = new Batcher(3, async (_, names) => {
    calls.push(`${names.join("")} at ${clock.now() - start}`);
    return names;
  });
  const answers = await Promise.all(reads.map(([names, ms, group]) => batcher.ask(aws, [...names], ms, group)));
  expect(calls).toEqual(expected);
  expect(answers).toEqual(reads.map(([names]) => expect.arrayContaining([...names])));
});
