//! Drives the real rules with agents, people and workers under lost replies, retries, crashes, sleeps and clock
//! jumps, and checks the promises after every step. `TANDEM_SIM_STEPS` lengthens the run, and `TANDEM_SIM_SEED`
//! replays one world.

mod agents;
mod dice;
mod evidence;
mod host;
mod people;
mod promises;
mod train;
mod words;
mod workers;

use std::collections::BTreeSet;

use dice::Dice;
use host::Host;
use serde_json::Value;
use tandem_shared::*;

const STEPS_PER_WORLD: u64 = 1_000;

pub struct World {
    dice: Dice,
    host: Host,
    agents: Vec<agents::SimAgent>,
    workers: Vec<workers::SimWorker>,
    /// What the person's screen last showed. It may be far behind.
    screen: Canvas,
    /// Its goals have many tasks, and its merges are slow, so that batches form.
    is_crowded: bool,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut host = Host::new(seed);
        let agents = agents::connect(&mut host);
        let (screen, is_crowded) = (host.canvas.clone(), seed % 5 == 4);
        let mut world = Self { dice: Dice(seed), screen, host, agents, workers: workers::fleet(), is_crowded };
        world.configure();
        world
    }

    pub fn canvas(&self) -> &Canvas {
        &self.host.canvas
    }

    pub fn step(&mut self) {
        self.host.tick(self.dice.below(4_000) as i64);
        match self.dice.below(200) {
            0 => self.host.crash(),
            1 => self.host.sleep(),
            2 => self.host.jump_clock(self.dice.below(7_200_000) as i64 - 3_600_000),
            3 => self.host.take_snapshot(),
            4 if self.dice.one_in(4) => self.host.restore(),
            4..=14 => self.observe_git(),
            15..=19 if self.is_crowded => self.crowd_the_train(),
            30..=49 | 60..=86 if self.is_crowded => self.worker_acts(),
            15..=49 => self.person_acts(),
            50..=53 => self.person_tells(),
            54..=86 => self.agent_acts(),
            _ => self.worker_acts(),
        }
    }

    /// Sends a command over a network that loses replies. The sender then retries, or gives up.
    fn send(&mut self, actor: &Actor, command: Value) -> Option<Result<Reply, Refusal>> {
        self.send_command(actor, serde_json::from_value(command).unwrap())
    }

    fn send_command(&mut self, actor: &Actor, command: Command) -> Option<Result<Reply, Refusal>> {
        let request = self.dice.roll();
        let answer = self.host.handle(request, actor, command.clone());
        match self.dice.below(60) {
            0 => None,
            1 => Some(self.host.handle(request, actor, command)),
            // A retry under a new request id, as after a broken stream.
            2 => Some(self.host.handle(request + 1, actor, command)),
            _ => Some(answer),
        }
    }
}

#[test]
fn the_promises_hold_after_every_step() {
    let number = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let worlds = number("TANDEM_SIM_STEPS").unwrap_or(25_000).div_ceil(STEPS_PER_WORLD);
    let seeds = number("TANDEM_SIM_SEED").map_or(0..worlds, |seed| seed..seed + 1);
    let (mut kinds, mut standings, mut events) = (BTreeSet::new(), BTreeSet::new(), 0);
    for seed in seeds.clone() {
        let mut world = World::new(seed);
        (0..STEPS_PER_WORLD).for_each(|_| world.step());
        world.host.verify();
        events += world.canvas().seq;
        kinds.extend(world.host.promises.kinds_seen);
        standings.extend(world.host.promises.evidence.standings_seen);
    }
    println!("{} steps, {events} events of {} kinds", seeds.clone().count() as u64 * STEPS_PER_WORLD, kinds.len());
    // A simulator that never gets far proves nothing.
    for kind in [
        "integrated",
        "batch_checked",
        "race_lost",
        "check_deferred",
        "finding_raised",
        "fix_wanted",
        "locks_wanted",
        "delivery_moved",
        "restored",
        "proof_accepted",
        "relayed",
        "responded",
    ] {
        assert!(seeds.clone().count() == 1 || kinds.contains(kind), "no world reached {kind}");
    }
    for standing in view::Standing::OF_DONE {
        assert!(seeds.clone().count() == 1 || standings.contains(&standing), "no task was ever {standing}");
    }
}
