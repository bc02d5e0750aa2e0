import type { Reference } from "../model/program";
import { declare, type Blueprint, type Declarations } from "./blueprint";
import type { Case, Turn } from "./cases";
import { check } from "./checks";
import type { Exemption } from "./exemptions";
import { look } from "./facts";
import { Judge, Violation } from "./judge";
import { Ownership } from "./ownership";
import { lateValuesOf, type Run } from "./run";
import { BY_HAND, Scene } from "./scene";
import { Terminal } from "./terminal";

/** Longer than any read lags, as the start of a real command is. */
const PAUSE = 4000;

/** One stack's life, turn by turn. A turn throws a `Violation` at the first thing that is wrong. */
export class Play {
  readonly scene: Scene;
  readonly terminal: Terminal;
  readonly blueprint: Blueprint;
  readonly judge: Judge;
  readonly ownership: Ownership;
  readonly runs: Run[] = [];

  constructor(given: Case, without?: Exemption[]) {
    this.judge = new Judge(without);
    this.ownership = new Ownership(this.judge);
    this.scene = new Scene(given);
    this.terminal = new Terminal(this.scene);
    this.blueprint = structuredClone(given.start);
  }

  async turn(turn: Turn, { skipPreview = false } = {}): Promise<Run> {
    const { scene, terminal, ownership } = this;
    for (const [key, edit] of turn.edits.flatMap(Object.entries)) Object.assign(this.blueprint[key as "web"], edit);
    await this.letOthersAct(turn);

    const program = declare(this.blueprint, scene, turn);
    const target = this.targetOf(turn, program);
    const preview = skipPreview ? undefined : await terminal.preview(program, turn, target);
    const isUnknown = ({ resource }: Reference) => !scene.stack.foreign.has(resource);
    const unknown = Object.keys(program).filter((name) => lateValuesOf(program[name]!).some(isUnknown));
    const { api } = this.blueprint;
    const release = api.isDeclared && !target ? () => scene.release(api.revision) : undefined;
    const run: Run = {
      ...(await terminal.up(program, turn, target, release)),
      ...{ turn, program, preview, unknown, target },
      declared: new Set(Object.values(program).flatMap(({ facts }) => facts)),
      hasAliceLeft: scene.hasAliceLeft,
      skippedAccounts: scene.skippedAccounts,
      earlier: [...this.runs],
    };
    this.runs.push(run);
    ownership.noteLeftBehind(run);
    check(run, ownership, this.judge);

    await scene.clock.sleep(PAUSE);
    const { facts } = look(scene.aws);
    ownership.noteRun(run, scene.stack.resources, facts);
    for (const fact of ownership.forgottenAmong(facts)) {
      throw new Violation("nothing is forgotten", `"${fact}" is in AWS, and no resource in state holds it`);
    }
    return run;
  }

  /** The edits by hand. Then whatever the program needs from others is there. */
  private async letOthersAct({ byHand }: Turn) {
    const { scene } = this;
    const { Shared, api } = this.blueprint;
    if (byHand.length === 0 && !Shared.isDeclared && !api.isDeclared) return;
    const before = look(scene.aws);
    for (const what of byHand) await BY_HAND[what](scene);
    if (Shared.isDeclared) scene.provideSharedSet();
    if (api.isDeclared) scene.provideApi(api.rollsBack);
    await scene.clock.sleep(PAUSE);
    this.ownership.noteEditByHand(before.facts, look(scene.aws).facts);
  }

  /** One resource on a set that is deployed as the program has it, so that the engine would accept it as a target. */
  private targetOf({ target }: Turn, program: Declarations) {
    if (typeof target !== "number") return target;
    const deployed = Object.entries(program).flatMap(([name, { owner }]) =>
      this.scene.stack.outputs(name)?.name === owner ? owner : [],
    );
    const candidates = Object.entries({ ...this.runs.at(-1)?.program, ...program }).filter(
      ([name, { owner }]) => name.includes("/") && deployed.includes(owner),
    );
    return candidates[target % candidates.length]?.[0];
  }
}
