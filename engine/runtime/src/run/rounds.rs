//! The run of a set-based pipeline: rounds on its back end, with a checkpoint after each.

use std::time::Duration;

use millrace_protocol::Outcome;
use millrace_stage::{Retrying, Round, RoundError};
use tokio::time::Instant;

use super::backoff::Backoff;
use super::blocking::blocking;
use super::{Run, story};
use crate::fault::Fault;
use crate::plan::{Placement, shared_context};
use crate::store::{Offset, Stored};

/// In place of one origin's type: the offset holds those of all the origins, by their ids.
pub const ALL_ORIGINS: &str = "all_origins";

impl Run {
    pub(super) async fn run_rounds(&self) -> Result<Outcome, Fault> {
        let mut stored = self.resume_point().await?;
        self.publish(&stored, None);
        if let Some(outcome) = stored.snapshot.outcome.clone() {
            return Ok(outcome);
        }
        story::resume_point(&self.options.log, &stored);
        let ended = self.repeat_rounds(&mut stored).await;
        stored.snapshot.outcome = match &ended {
            Ok(Outcome::Stopped) => return ended,
            Ok(outcome) => Some(outcome.clone()),
            Err(fault) => Some(Outcome::Failed(fault.failure().clone())),
        };
        self.store_round(&mut stored).await.and(ended)
    }

    async fn repeat_rounds(&self, stored: &mut Stored) -> Result<Outcome, Fault> {
        let mut backoff = Backoff::new(&self.retrying().await?);
        while !self.stop.is_cancelled() {
            self.progress.send_modify(|progress| (progress.started, progress.retry) = (true, None));
            let started = Instant::now();
            let next_at = match self.round(stored.snapshot.offset.clone()).await? {
                Ok(round) => {
                    let is_last = self.options.until_idle && !round.has_moved;
                    let interval = round.interval.filter(|_| !is_last);
                    self.note(round, stored).await?;
                    let Some(interval) = interval else { return Ok(Outcome::Finished) };
                    started + if self.options.until_idle { Duration::ZERO } else { interval }
                }
                Err(_) if self.stop.is_cancelled() => break,
                Err(RoundError { stage, error, may_pass }) => {
                    let fault = stage.map_or_else(|| error.clone().into(), |id| Fault::of_stage(&id, error.clone()));
                    let retry = may_pass.then(|| backoff.next(fault.failure(), stored.snapshot.counts.records.output));
                    let retry = retry.flatten().ok_or(fault)?;
                    story::retry(&self.options.log, &retry);
                    let wait = Duration::from_secs(retry.after_seconds);
                    self.progress.send_modify(|progress| progress.retry = Some(retry));
                    Instant::now() + wait
                }
            };
            self.stop.run_until_cancelled(tokio::time::sleep_until(next_at)).await;
        }
        Ok(Outcome::Stopped)
    }

    async fn retrying(&self) -> Result<Retrying, Fault> {
        let launch = self.launch.clone();
        blocking(move || {
            let (_, settings) = shared_context(&launch, &launch.pipeline, Placement::default())
                .map_err(millrace_stage::StageError::from)?;
            Ok(settings.retrying)
        })
        .await
    }

    async fn round(&self, offset: Option<Offset>) -> Result<Result<Round, RoundError>, Fault> {
        let Run { runtime, launch, .. } = self.clone();
        let placement = self.placement();
        blocking(move || {
            let mut plan = runtime.set_plan(&launch, placement).expect("only a set-based pipeline has rounds");
            let (engine, pipeline, context) = (plan.engine, plan.pipeline.clone(), plan.context.take());
            let verdict = plan.validate_run();
            let context = context.filter(|_| verdict.is_valid()).ok_or_else(|| Fault::invalid(&verdict))?;
            Ok(engine.round(&pipeline, &context, &offset.map(|offset| offset.value).unwrap_or_default()))
        })
        .await
    }

    async fn note(&self, round: Round, stored: &mut Stored) -> Result<(), Fault> {
        let Round { offsets, read, written, .. } = round;
        if read.is_empty() && written.is_empty() {
            return Ok(());
        }
        let counts = &mut stored.snapshot.counts;
        counts.records.input += read.iter().map(|(_, rows)| rows).sum::<u64>();
        counts.records.output += written.iter().map(|(_, rows)| rows).sum::<u64>();
        for (id, rows) in read.into_iter().chain(written) {
            let stage = counts.stages.entry(id).or_default();
            (stage.input, stage.output) = (stage.input + rows, stage.output + rows);
        }
        let offset = (!offsets.is_null()).then(|| Offset { origin_type: ALL_ORIGINS.to_owned(), value: offsets });
        stored.snapshot.has_read |= offset.is_some();
        stored.snapshot.offset = offset;
        self.store_round(stored).await
    }

    async fn store_round(&self, stored: &mut Stored) -> Result<(), Fault> {
        stored.position.sequence += 1;
        stored.snapshot.closed = true;
        let (store, copy) = (self.store.clone(), stored.clone());
        blocking(move || Ok(store.save(&copy)?)).await?;
        self.publish(stored, None);
        Ok(())
    }
}
