/* Once a case has settled, the organization or the directory misleads one more run. The program stays as it is. */
import { CALM } from "./cases";
import { without } from "./facts";
import { problem } from "./judge";
import type { Play } from "./play";
import { first, isVoid, last, losses } from "./run";
import { UPSETS } from "./scene";

export async function upset(play: Play, what: keyof typeof UPSETS) {
  UPSETS[what](play.scene);
  const run = await play.turn(CALM, { skipPreview: true });
  const changed = [...without(last(run).facts, first(run).facts), ...losses(run).filter((fact) => !isVoid(run, fact))];
  if (!run.result.ok || changed.length > 0)
    play.judge.rule("only the program changes access", problem(`when ${what}: ${run.result.errors || changed}`));
}
