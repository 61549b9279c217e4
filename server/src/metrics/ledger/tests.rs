//! Random runs, with failovers and roll-ups, against a plain log of every change to their counts.

use fastrand::Rng;
use millrace_protocol::{Counts, REPORT_RESOLUTION_MILLIS as SLOT, RecordCounts, StageCounts, Totals};

use super::account::{Account, Mark, slot_of};
use super::destinations::Destination;

const STAGES: [&str; 2] = ["files", "topic"];

#[derive(Default)]
struct Instance {
    /// As the hub has stored them.
    counts: Counts,
    reported_at: i64,
    mark: Mark,
    /// What the engine has written to each stage, and its errors.
    engine: [u64; 3],
}

#[derive(Default)]
struct World {
    instances: [Instance; 3],
    pages: Vec<Account>,
    /// When the stored counts changed, and by how much.
    log: Vec<(i64, RecordCounts)>,
    ended_runs: RecordCounts,
}

fn totals(counts: &Counts) -> RecordCounts {
    let Totals { input, output, error } = counts.records;
    [input, output, error].map(u64::cast_signed).into()
}

fn through_json<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

impl World {
    fn begin_run(&mut self) {
        for instance in &mut self.instances {
            self.pages.push(instance.mark.advance(&instance.counts, instance.reported_at));
            self.ended_runs += totals(&instance.counts);
            let into = |stage: &str| Destination { name: stage.into(), location: "Here".into() };
            let mark = Mark::at_start(STAGES.map(|stage| (stage.to_owned(), into(stage))).into());
            *instance = Instance { mark, ..Instance::default() };
        }
    }

    fn report(&mut self, index: usize, now: i64) {
        let instance = &mut self.instances[index];
        if slot_of(instance.reported_at) != slot_of(now) {
            self.pages.push(through_json(&instance.mark.advance(&instance.counts, instance.reported_at)));
            instance.mark = through_json(&instance.mark);
        }
        instance.reported_at = now;
        let [files, topic, error] = instance.engine;
        let records = Totals { input: files + topic + error, output: files + topic, error };
        if records.input >= instance.counts.records.input {
            let stage = |(id, output): (&str, _)| (id.to_owned(), StageCounts { output, ..StageCounts::default() });
            let counts = Counts { records, stages: STAGES.into_iter().zip([files, topic]).map(stage).collect() };
            self.log.push((now, totals(&counts) - totals(&instance.counts)));
            instance.counts = counts;
        }
    }

    fn roll_up(&mut self, from: usize) {
        let mut merged = Account::default();
        self.pages.drain(from..).for_each(|page| merged.absorb(page));
        self.pages.push(through_json(&merged));
    }

    /// In all, and the output of the destinations.
    fn between(&self, from: i64, to: i64) -> (RecordCounts, i64) {
        let mut account = Account::default();
        let remainders = self.instances.iter().map(|one| one.mark.clone().advance(&one.counts, one.reported_at));
        self.pages.iter().cloned().chain(remainders).for_each(|page| account.absorb(page));
        let within = || account.entries().filter(|(_, slot, _)| (from..to).contains(slot));
        let total = within().filter(|(into, ..)| into.is_none()).map(|(.., counts)| counts).sum();
        (total, within().filter(|(into, ..)| into.is_some()).map(|(.., counts)| counts.output).sum())
    }
}

#[test]
fn adjacent_periods_add_up_to_the_runs_counts() {
    for seed in 0..200 {
        let (mut random, mut world, mut now) = (Rng::with_seed(seed), World::default(), 0);
        world.begin_run();
        for _ in 0..200 {
            now += random.i64(0..SLOT / 3);
            let index = random.usize(..world.instances.len());
            let engine = &mut world.instances[index].engine;
            match random.u8(..30) {
                0 => world.begin_run(),
                1 => world.roll_up(random.usize(..world.pages.len())),
                2 => now = slot_of(now) + SLOT * random.i64(1..200),
                // A failover to an older checkpoint, after which the same records may fare differently.
                3..6 => *engine = engine.map(|count| count.saturating_sub(random.u64(..2000))),
                _ => {
                    *engine = engine.map(|count| count + random.u64(..1000));
                    world.report(index, now);
                }
            }
        }

        let mut edges: Vec<_> = (0..8).map(|_| slot_of(random.i64(0..now))).chain([0, slot_of(now) + SLOT]).collect();
        edges.sort_unstable();
        let mut sum = RecordCounts::default();
        for period in edges.windows(2) {
            let (total, delivered) = world.between(period[0], period[1]);
            let logged = world.log.iter().filter(|(at, _)| (period[0]..period[1]).contains(at));
            assert_eq!(total, logged.map(|(_, change)| *change).sum(), "seed {seed}");
            assert_eq!(delivered, total.output, "seed {seed}");
            sum += total;
        }
        let runs = world.instances.iter().map(|instance| totals(&instance.counts)).chain([world.ended_runs]);
        assert_eq!(sum, runs.sum(), "seed {seed}");
    }
}
