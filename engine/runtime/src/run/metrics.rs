//! The timer of a run that has metric rules. It also ticks while the run is stuck or waits to retry.

use millrace_protocol::Outcome;
use tokio_util::sync::CancellationToken;

use super::Run;
use super::blocking::Blocking;
use crate::fault::Fault;
use crate::rules::{Gauge, Gauges};
use crate::store::Stored;

impl Run {
    pub(super) async fn see_through_measured(&self, stored: Stored, gauges: Vec<Gauge>) -> Result<Outcome, Fault> {
        let gauges = Gauges::new(gauges, &stored.snapshot.counts);
        let run = Run { meters: Some(gauges.meters.clone()), ..self.clone() };
        let (gauges, is_over) = (Blocking::new(gauges), CancellationToken::new());
        let running = async {
            let _over = is_over.drop_guard_ref();
            run.see_through(stored).await
        };
        let measuring = async {
            while is_over.run_until_cancelled(tokio::time::sleep(Gauges::INTERVAL)).await.is_some() {
                self.look(&gauges, false).await;
            }
            // A run may be over before the first tick, and its last figures count too.
            if self.progress.borrow().started {
                self.look(&gauges, true).await;
            }
        };
        tokio::join!(running, measuring).0
    }

    async fn look(&self, gauges: &Blocking<Gauges>, is_last: bool) {
        let (counts, watch) = (self.progress.borrow().counts.clone(), self.watch.clone());
        let look = move |gauges: &mut Gauges| {
            gauges.look(&counts, &watch);
            if is_last {
                watch.rules.settle();
            }
            Ok(())
        };
        if let Err(fault) = gauges.call(look).await {
            tracing::error!(detail = fault.detail(), "the metric rules could not be evaluated");
        }
    }
}
