//! How a preview that writes leaves its destinations: as a run of that one batch would.

use std::sync::Arc;
use std::time::Instant;

use millrace_protocol::Preview;
use millrace_stage::Logic;

use super::Trial;
use crate::batch::Batch;
use crate::fault::Fault;
use crate::plan::Node;
use crate::run::OrderedStages;
use crate::store::Stored;
use crate::tap;

impl Trial<'_> {
    /// Commits what the `used` stages wrote or, after a fault, takes back what they can.
    pub(super) fn finish_writing(
        &self,
        nodes: Arc<[Node]>,
        used: Vec<(usize, Logic)>,
        written: Result<(), Fault>,
        preview: &mut Preview,
    ) -> Result<(), Fault> {
        let places: Vec<_> = used.iter().map(|(at, _)| *at).collect();
        let mut stages = OrderedStages::new(nodes, used, &self.placement.state_dir);
        let mut has_committed = false;
        let closed = written.and_then(|()| close(&mut stages, &mut has_committed, preview));
        drop(stages);
        if closed.is_err()
            && !has_committed
            && let Err(also) = self.take_back(&places)
        {
            tracing::warn!(failure = %also.failure(), "what a failed preview wrote could not be taken back");
        }
        closed
    }

    /// The stages may be part of the way through the batch, so fresh ones go back to before it.
    fn take_back(&self, places: &[usize]) -> Result<(), Fault> {
        let plan = self.plan().map_err(|verdict| Fault::invalid(&verdict))?;
        let used = plan.logic.into_iter().enumerate().filter(|(at, _)| places.contains(at)).collect();
        let mut stages = OrderedStages::new(plan.nodes.into(), used, &self.placement.state_dir);
        stages.restore(&Stored::default())?;
        stages.prepare(true)?.flush()?;
        stages.commit()
    }
}

/// Closing one stage can bring an event for another, which must then close again.
fn close(stages: &mut OrderedStages, has_committed: &mut bool, preview: &mut Preview) -> Result<(), Fault> {
    for round in 0..=stages.nodes.len() {
        if round > 0 {
            let mut batch = Batch::tapped(&stages.nodes);
            let applied = stages.apply(&mut batch, Some(true));
            tap::describe(&stages.nodes, &batch, preview);
            applied?;
        }
        stages.prepare(true)?.flush()?;
        *has_committed = true;
        stages.commit()?;
        if stages.wake_at().is_none_or(|at| at > Instant::now()) {
            break;
        }
    }
    Ok(())
}
