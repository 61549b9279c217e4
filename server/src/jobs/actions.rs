//! What users ask of a job's runs. Each action gives the job as it then stands.

use millrace_protocol::{Job, JobAction, Named, Permission, Subject};

use super::course::Rules;
use super::loaded::Loaded;
use super::plan::Plan;
use super::{assignments, editing, offsets, runs, steering};
use crate::error::{Error, Result};
use crate::store::Tx;
use crate::{Hub, access, connections, engines};

pub async fn act(tx: &Tx, hub: &Hub, id: &str, action: JobAction) -> Result<Job> {
    let permission = if action == JobAction::Upgrade { Permission::Write } else { Permission::Execute };
    access::require(tx, Subject::Job, id, permission).await?;
    let (mut job, now) = Loaded::in_turn(tx, id).await?;
    let engine_type = job.course.rules.engine_type;
    if !action.applies_to(engine_type) {
        let message = format!("A {} job is not moved while it runs. Stop it, and start it again.", engine_type.label());
        return Err(Error::conflict(message));
    }
    if action == JobAction::Synchronize && job.course.is_wanted() {
        take_charge(tx, &mut job).await?;
    }
    let users = [job.course.rules.user.clone()].into();
    let course = &mut job.course;
    match action {
        JobAction::Start => start(tx, hub, &mut job, now).await?,
        JobAction::Stop => course.stop(now),
        JobAction::ForceStop => course.force_stop(now),
        JobAction::ResetOrigin => offsets::reset(tx, &mut job).await?,
        JobAction::Acknowledge => course.acknowledge(now).map_err(Error::conflict)?,
        JobAction::Synchronize => {
            course.synchronize(&steering::fleet(tx, hub, users).await?, now).map_err(Error::conflict)?
        }
        JobAction::Balance => {
            course.balance(&mut steering::fleet(tx, hub, users).await?, None, now).map_err(Error::conflict)?;
        }
        JobAction::Upgrade => return editing::set_version(tx, hub, id, None).await,
    }
    steering::conclude(tx, hub, job).await
}

/// A sequence stops what it has started, even if its user has lost the right to since.
pub async fn stop_for_sequence(tx: &Tx, hub: &Hub, id: &str) -> Result<()> {
    let (mut job, now) = Loaded::in_turn(tx, id).await?;
    job.course.stop(now);
    steering::settle(tx, hub, vec![job]).await
}

/// Has a run go on with the acting user's rights, provided that they could have started it.
pub(super) async fn take_charge(tx: &Tx, job: &mut Loaded) -> Result<()> {
    access::require(tx, Subject::Job, &job.row.id, Permission::Execute).await?;
    check_pipeline(tx, job).await?;
    if job.row.run_id.is_some() {
        connections::check_readable(tx, &runs::document(tx, &job.row).await?).await?;
    }
    job.course.rules.user = tx.user()?;
    Ok(())
}

/// Moves failover jobs off an engine for as long as that evens the load, and names those that the user may read.
pub async fn balance_engine(tx: &Tx, hub: &Hub, engine: &str) -> Result<Vec<Named>> {
    let now = tx.take_turn().await?;
    let mut jobs = assignments::held_by(tx, &[engine]).await?;
    let mut fleet = steering::fleet(tx, hub, steering::users_of(&jobs)).await?;
    jobs.retain(|job| JobAction::Balance.applies_to(job.course.rules.engine_type));
    jobs.retain_mut(|job| job.course.balance(&mut fleet, Some(engine), now) == Ok(true));
    let visible = access::visible(tx, jobs.iter().map(|job| job.row.id.clone()).collect()).await?;
    let leaving = jobs.iter().filter(|job| visible.contains(&job.row.id));
    let leaving = leaving.map(|job| Named { id: job.row.id.clone(), name: job.row.name.clone() }).collect();
    steering::settle(tx, hub, jobs).await?;
    Ok(leaving)
}

async fn start(tx: &Tx, hub: &Hub, job: &mut Loaded, now: i64) -> Result<()> {
    if job.row.draft_of.is_some() {
        return Err(Error::conflict("This is a draft run. Start a test run of its pipeline instead."));
    }
    if job.course.can_start().map_err(Error::conflict)? {
        check_pipeline(tx, job).await?;
        let plan = Plan::of_job(tx, &job.row).await?;
        let rules = runs::open(tx, hub, job, &plan, tx.user()?).await?;
        check_engines(tx, &rules).await?;
        job.course.start(rules, now);
    }
    Ok(())
}

async fn check_pipeline(tx: &Tx, job: &Loaded) -> Result<()> {
    if !access::visible(tx, [job.row.pipeline_id.clone()].into()).await?.is_empty() {
        return Ok(());
    }
    let name = &tx.rights().await?.name;
    Err(Error::forbidden(format!(
        "This takes read permission on the job's pipeline, which {name} lacks. Ask its owner."
    )))
}

/// With no engine that suits it, a job waits for one. With none that the user may use, it would wait in vain.
async fn check_engines(tx: &Tx, rules: &Rules) -> Result<()> {
    let rights = tx.rights().await?;
    let Some(permitted) = access::executable(tx, rights).await? else { return Ok(()) };
    let mut suiting = engines::fleet(tx).await?;
    suiting.retain(|engine| rules.suit(engine));
    if suiting.is_empty() || suiting.iter().any(|engine| permitted.contains(&engine.id)) {
        return Ok(());
    }
    let name = &rights.name;
    Err(Error::forbidden(format!(
        "This takes execute permission on an engine that matches the job, which {name} lacks."
    )))
}
