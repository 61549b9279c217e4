//! What users ask of a job's runs. Each action gives the job as it then stands.

use millrace_protocol::{Job, JobAction, Named};

use super::loaded::Loaded;
use super::plan::Plan;
use super::{assignments, editing, offsets, runs, steering};
use crate::Hub;
use crate::error::{Error, Result};
use crate::store::Tx;

pub async fn act(tx: &Tx, hub: &Hub, id: &str, action: JobAction) -> Result<Job> {
    let (mut job, now) = Loaded::in_turn(tx, id).await?;
    let course = &mut job.course;
    match action {
        JobAction::Start => start(tx, hub, &mut job, now).await?,
        JobAction::Stop => course.stop(now),
        JobAction::ForceStop => course.force_stop(now),
        JobAction::ResetOrigin => offsets::reset(tx, &mut job).await?,
        JobAction::Acknowledge => course.acknowledge(now).map_err(Error::conflict)?,
        JobAction::Synchronize => course.synchronize(&steering::fleet(tx, hub).await?, now).map_err(Error::conflict)?,
        JobAction::Balance => {
            course.balance(&mut steering::fleet(tx, hub).await?, None, now).map_err(Error::conflict)?;
        }
        JobAction::Upgrade => return editing::set_version(tx, hub, id, None).await,
    }
    steering::conclude(tx, hub, job).await
}

/// Moves failover jobs off an engine for as long as that evens the load, and names them.
pub async fn balance_engine(tx: &Tx, hub: &Hub, engine: &str) -> Result<Vec<Named>> {
    let now = tx.take_turn().await?;
    let (mut jobs, mut fleet) = (assignments::held_by(tx, &[engine]).await?, steering::fleet(tx, hub).await?);
    jobs.retain_mut(|job| job.course.balance(&mut fleet, Some(engine), now) == Ok(true));
    let leaving = jobs.iter().map(|job| Named { id: job.row.id.clone(), name: job.row.name.clone() }).collect();
    steering::settle(tx, hub, jobs).await?;
    Ok(leaving)
}

async fn start(tx: &Tx, hub: &Hub, job: &mut Loaded, now: i64) -> Result<()> {
    if job.row.draft_of.is_some() {
        return Err(Error::conflict("This is a draft run. Start a test run of its pipeline instead."));
    }
    if job.course.can_start().map_err(Error::conflict)? {
        let plan = Plan::of_job(tx, &job.row).await?;
        let rules = runs::open(tx, hub, job, &plan, tx.user()?).await?;
        job.course.start(rules, now);
    }
    Ok(())
}
