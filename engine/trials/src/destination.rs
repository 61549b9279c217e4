//! The trials of a destination.

use std::ops::Range;
use std::time::Duration;

use millrace_model::Stage;
use millrace_record::Record;
use millrace_stage::{Entry, Json, json};

use crate::bench::persevering;
use crate::{Bench, Link, Running, assert_whole, records, settled, stage};

/// Makes a module with a test for each trial. `$rig` is evaluated anew for each.
#[macro_export]
macro_rules! destination_trials {
    ($module:ident, $rig:expr) => {
        $crate::trials!(destination, $module, $rig, restart, outage, rejected_record, slow_service, hung_service);
    };
}

/// An empty place of a trial's own, and the destination that writes to it through a link.
pub trait DestinationRig {
    /// Whether no record is there twice after a crash.
    const IS_EXACT: bool;

    fn stages(&self) -> Vec<Entry>;

    fn destination(&self) -> Stage;

    fn link(&self) -> &Link;

    fn record(&self, id: i64) -> Record {
        records(&json!({"id": id, "text": "a trial"}).to_string()).remove(0)
    }

    /// One that the stage or its service refuses.
    fn bad_record(&self) -> Record;

    /// The ids that the service holds, each as often as it does. It is asked directly, once the run has stopped.
    fn written(&self) -> Vec<i64>;
}

struct Trial<'a, R> {
    rig: &'a R,
    bench: Bench,
}

impl<'a, R: DestinationRig> Trial<'a, R> {
    fn of(rig: &'a R) -> Self {
        Self { rig, bench: Bench::new(rig.stages()) }
    }

    fn supply(&self, ids: Range<i64>) {
        self.bench.feed.add(ids.map(|id| self.rig.record(id)));
    }

    fn start(&self, rate_limit: u64) -> Running {
        let mut running =
            self.bench.start(&persevering([stage("feed", Json::Null), self.rig.destination()], rate_limit));
        running.until_started();
        running
    }

    #[track_caller]
    fn finish(&self, mut running: Running, count: i64) {
        running.until(&format!("{count} records"), |now| now.counts.records.input >= count as u64);
        assert_eq!(running.stop().counts.records.error, 0);
        assert_whole(self.rig.written(), count, R::IS_EXACT);
    }
}

/// A crash between two checkpoints and then a stop, both in mid-stream.
pub fn restart<R: DestinationRig>(rig: &R) {
    let trial = Trial::of(rig);
    trial.supply(0..600);
    let mut running = trial.start(50);
    running.until("a checkpoint", |now| now.counts.records.input > 0);
    std::thread::sleep(Duration::from_millis(150));
    let crashed = running.halt().counts.records.input;
    assert!(crashed < 600, "the crash came too late to show anything");

    let mut running = trial.start(50);
    running.until("another checkpoint", |now| now.counts.records.input > crashed);
    running.stop();
    trial.finish(trial.start(0), 600);
}

/// The service goes away in mid-stream and returns. That is no fault of any record.
pub fn outage<R: DestinationRig>(rig: &R) {
    let trial = Trial::of(rig);
    trial.supply(0..300);
    let mut running = trial.start(200);
    running.until("a checkpoint", |now| now.counts.records.input > 0);
    rig.link().cut();
    trial.supply(300..400);
    std::thread::sleep(Duration::from_secs(2));
    rig.link().mend();
    trial.finish(running, 400);
}

/// A bad record becomes an error record, and costs its neighbours nothing.
pub fn rejected_record<R: DestinationRig>(rig: &R) {
    let trial = Trial::of(rig);
    trial
        .bench
        .feed
        .add((0..3).map(|id| rig.record(id)).chain([rig.bad_record()]).chain((3..6).map(|id| rig.record(id))));
    let mut running = trial.start(0);
    running.until("seven records", |now| now.counts.records.input == 7);
    let records = running.stop().counts.records;
    assert_eq!((records.output, records.error), (6, 1));
    assert_whole(rig.written(), 6, true);
}

/// While the service takes nothing, the pipeline stops reading instead of filling its memory.
pub fn slow_service<R: DestinationRig>(rig: &R) {
    const RECORDS: usize = 200_000;
    let trial = Trial::of(rig);
    let running = trial.start(0);
    rig.link().hang();
    trial.bench.feed.add(std::iter::repeat_n(rig.record(0), RECORDS));
    crate::until("the first records to be read", || (trial.bench.feed.furthest() > 0).then_some(()));
    let read = settled(0, || trial.bench.feed.furthest() as u64);
    assert!(read < RECORDS as u64, "it took all {read} records, and wrote none");
    running.halt();
}

/// A force stop ends a wait for a service that does not answer, and nothing is lost by that.
pub fn hung_service<R: DestinationRig>(rig: &R) {
    let trial = Trial::of(rig);
    trial.supply(0..10);
    let mut running = trial.start(0);
    running.until("ten records", |now| now.counts.records.input == 10);
    rig.link().hang();
    trial.supply(10..20);
    std::thread::sleep(Duration::from_millis(1_500));
    running.halt();

    // The old connections end, as they would with their process.
    rig.link().cut();
    std::thread::sleep(Duration::from_millis(200));
    rig.link().mend();
    trial.finish(trial.start(0), 20);
}
