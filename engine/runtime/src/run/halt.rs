//! Ending a run without its consent, and tidying up after one that ended so.

use std::sync::Arc;
use std::time::Duration;

use millrace_protocol::Outcome;
use millrace_stage::Logic;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::blocking::blocking;
use super::{Ending, OrderedStages, Progress, Run, RunOptions};
use crate::fault::Fault;
use crate::plan::{Node, Plan, Purpose};
use crate::{Launch, Runtime};

/// How long the calls that are under way get to return before their threads are abandoned.
const GRACE: Duration = Duration::from_secs(1);

impl Runtime {
    /// Takes the stages back to the last checkpoint, which closes their files there. Unlike a stop, it passes on no
    /// record or event and stores no checkpoint, so it is safe when the job has since moved to another engine.
    pub async fn settle(&self, launch: Launch, options: RunOptions, progress: watch::Sender<Progress>) -> Ending {
        match Run::open(self.clone(), launch, options, &CancellationToken::new(), progress).await {
            Ok(run) => run.while_permitted(run.settle()).await,
            Err(fault) => Ending::from(&fault),
        }
    }
}

impl Run {
    /// When this returns, the state folder is free, and no thread that `work` left behind can write to it.
    pub(super) async fn while_permitted(&self, work: impl Future<Output = Result<Outcome, Fault>>) -> Ending {
        let (permit, mut work) = (&self.options.permit, Box::pin(work));
        let ended = tokio::select! {
            ended = &mut work => Some(ended),
            () = permit.ended() => {
                self.stop.cancel();
                timeout(GRACE, &mut work).await.ok()
            }
        };
        drop(work);
        let store = self.store.clone();
        let releasing = tokio::task::spawn_blocking(move || store.release());
        let is_halted = !permit.holds();
        // If a write hangs, the folder stays locked, which is what the next run is told.
        let _ = timeout(if is_halted { GRACE } else { Duration::MAX }, releasing).await;
        if ended.is_none() {
            tracing::warn!("a stage does not return, so its thread is abandoned");
        }
        match ended {
            Some(Ok(outcome)) if !is_halted => Ending { outcome, detail: None, is_halted },
            Some(Err(fault)) if !is_halted => Ending::from(&fault),
            _ => Ending { outcome: Outcome::Stopped, detail: None, is_halted: true },
        }
    }

    async fn settle(&self) -> Result<Outcome, Fault> {
        let stored = self.resume_point().await?;
        self.publish(&stored, None);
        if self.is_set_based() {
            return Ok(Outcome::Stopped);
        }
        let Plan { nodes, logic, .. } = self.plan(Purpose::Close).await?;
        let stages = self.ordered(nodes.into(), logic.into_iter().enumerate().collect());
        let (mut stages, stored) = self.recall(stages, stored).await?;
        blocking(move || stages.restore(&stored)).await.map(|()| Outcome::Stopped)
    }

    pub(super) fn ordered(&self, nodes: Arc<[Node]>, stages: Vec<(usize, Logic)>) -> OrderedStages {
        let mut stages = OrderedStages::new(nodes, stages, &self.options.state_dir);
        stages.errors.attribute_to(&self.options, &self.launch.facts);
        stages.permit = self.options.permit.clone();
        stages
    }
}
