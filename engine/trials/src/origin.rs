//! The trials of an origin.

use std::ops::Range;
use std::time::Duration;

use millrace_model::{Pipeline, Stage};
use millrace_stage::{Entry, Json};

use crate::bench::persevering;
use crate::{Bench, Link, Running, assert_whole, has_all, settled, stage};

/// Makes a module with a test for each trial. `$rig` is evaluated anew for each. Leave out the trial of a rejected
/// record, with `without_rejects`, only for a source that cannot hold input that makes none.
#[macro_export]
macro_rules! origin_trials {
    ($module:ident, $rig:expr) => {
        $crate::trials!(origin, $module, $rig, restart, outage, rejected_record, slow_destination, hung_service);
    };
    ($module:ident, $rig:expr, without_rejects) => {
        $crate::trials!(origin, $module, $rig, restart, outage, slow_destination, hung_service);
    };
}

/// An empty source of a trial's own, and the origin that reads it through a link.
pub trait OriginRig {
    /// Whether no record comes twice after a crash.
    const IS_EXACT: bool;

    fn stages(&self) -> Vec<Entry>;

    /// It polls at least each second.
    fn origin(&self) -> Stage;

    fn link(&self) -> &Link;

    /// Adds a record for each id, with `text` in another field. It is first called once the run has started, and must
    /// not wait for the origin: where records are sent, a thread sends each until it is acknowledged.
    fn supply(&self, ids: Range<i64>, text: &str);

    /// Adds input that makes exactly one error record.
    fn supply_bad(&self) {
        panic!("this source holds no bad input");
    }

    /// The ids in a record's value.
    fn ids(&self, value: &Json) -> Vec<i64> {
        vec![value["id"].as_i64().unwrap_or_else(|| panic!("{value} has no id"))]
    }
}

struct Trial<'a, R> {
    rig: &'a R,
    bench: Bench,
}

impl<'a, R: OriginRig> Trial<'a, R> {
    fn of(rig: &'a R) -> Self {
        Self { rig, bench: Bench::new(rig.stages()) }
    }

    fn pipeline(&self, rate_limit: u64) -> Pipeline {
        persevering([self.rig.origin(), stage("sink", Json::Null)], rate_limit)
    }

    fn start(&self, rate_limit: u64) -> Running {
        let mut running = self.bench.start(&self.pipeline(rate_limit));
        running.until_started();
        running
    }

    fn ids(&self) -> Vec<i64> {
        self.bench.sink.values().iter().flat_map(|value| self.rig.ids(value)).collect()
    }

    #[track_caller]
    fn read_up_to(&self, running: &mut Running, count: i64) {
        running.until(&format!("{count} records"), |_| has_all(&self.ids(), count));
    }
}

/// A crash and then a stop, both in mid-stream.
pub fn restart<R: OriginRig>(rig: &R) {
    let trial = Trial::of(rig);
    let mut running = trial.start(50);
    rig.supply(0..600, "before");
    running.until("a checkpoint", |now| now.counts.records.input > 0);
    let crashed = running.halt().counts.records.input;
    assert!(!has_all(&trial.ids(), 600), "the crash came too late to show anything");

    let mut running = trial.start(50);
    running.until("another checkpoint", |now| now.counts.records.input > crashed);
    running.stop();

    rig.supply(600..700, "while stopped");
    let mut running = trial.start(0);
    trial.read_up_to(&mut running, 700);
    running.stop();
    assert_whole(trial.ids(), 700, R::IS_EXACT);
}

/// The service goes away in mid-stream and returns.
pub fn outage<R: OriginRig>(rig: &R) {
    let trial = Trial::of(rig);
    let mut running = trial.start(200);
    rig.supply(0..300, "before");
    running.until("a checkpoint", |now| now.counts.records.input > 0);
    rig.link().cut();
    rig.supply(300..400, "meanwhile");
    std::thread::sleep(Duration::from_secs(2));
    assert!(!has_all(&trial.ids(), 400), "the origin does not use the link");
    rig.link().mend();
    trial.read_up_to(&mut running, 400);
    assert_eq!(running.stop().counts.records.error, 0);
    assert_whole(trial.ids(), 400, R::IS_EXACT);
}

/// Bad input becomes one error record, and costs its neighbours nothing.
pub fn rejected_record<R: OriginRig>(rig: &R) {
    let trial = Trial::of(rig);
    let mut running = trial.start(0);
    rig.supply(0..3, "before");
    rig.supply_bad();
    rig.supply(3..6, "after");
    trial.read_up_to(&mut running, 6);
    running.until("the error record", |now| now.counts.records.error > 0);
    assert_eq!(running.stop().counts.records.error, 1);
    assert_whole(trial.ids(), 6, true);
}

/// What the pipeline has no room for stays at the source. The sockets between hold some megabytes.
pub fn slow_destination<R: OriginRig>(rig: &R) {
    const RECORD_BYTES: usize = 16 * 1024;
    const RECORDS: i64 = 2_000;
    let trial = Trial::of(rig);
    let mut running = trial.start(5);
    // It must not shrink on the way.
    let text: String = std::iter::repeat_with(fastrand::alphanumeric).take(RECORD_BYTES).collect();
    (0..RECORDS).step_by(100).for_each(|first| rig.supply(first..first + 100, &text));
    running.until("a checkpoint", |now| now.counts.records.input > 0);
    let carried = settled(20 * RECORD_BYTES as u64, || rig.link().carried());
    let ahead = carried.saturating_sub((trial.bench.sink.count() * RECORD_BYTES) as u64);
    assert!(ahead < RECORDS as u64 * RECORD_BYTES as u64 * 3 / 4, "it fetched {ahead} bytes ahead");
    running.stop();
}

/// A force stop ends a wait for a service that does not answer, and nothing is lost by that.
pub fn hung_service<R: OriginRig>(rig: &R) {
    let trial = Trial::of(rig);
    let mut running = trial.start(0);
    rig.supply(0..10, "before");
    trial.read_up_to(&mut running, 10);
    rig.link().hang();
    rig.supply(10..20, "meanwhile");
    std::thread::sleep(Duration::from_millis(1_500));
    running.halt();

    // The old connections end, as they would with their process.
    rig.link().cut();
    std::thread::sleep(Duration::from_millis(200));
    rig.link().mend();
    let mut running = trial.start(0);
    trial.read_up_to(&mut running, 20);
    running.stop();
    assert_whole(trial.ids(), 20, R::IS_EXACT);
}
