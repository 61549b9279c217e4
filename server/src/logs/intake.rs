//! Lines wait in memory and are inserted in batches, so that no link waits for them.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use millrace_protocol::{LogLine, MAX_LOG_MESSAGE_CHARS};
use sea_orm::sea_query::OnConflict;
use sea_orm::{EntityTrait, IntoActiveModel};
use tokio_util::sync::CancellationToken;

use super::queries::Backlog;
use super::retention::Growth;
use super::{Owner, line};
use crate::error::Result;
use crate::store::{Actor, Store, Tx, is_id};
use crate::{jobs, text};

const INTERVAL: Duration = Duration::from_millis(250);
/// While the database is away or slow, the oldest lines beyond these are dropped.
const MAX_WAITING_BYTES: usize = 32 * 1024 * 1024;
/// Keeps a statement within every database's limits, and SQLite's one writer free for leases in between.
const LINES_PER_INSERT: usize = 200;

#[derive(Default)]
pub struct Intake {
    lines: Mutex<Waiting>,
    pub queries: Backlog,
}

#[derive(Default)]
struct Waiting {
    lines: VecDeque<Arrival>,
    bytes: usize,
    dropped: u64,
}

struct Arrival {
    owner: Owner,
    row: line::Model,
}

impl Intake {
    /// Lines whose ids are not ids are ignored, and text that is too long is cut off.
    pub fn accept(&self, organization: &str, engine: &str, lines: Vec<LogLine>) {
        let lines = lines.into_iter().filter(|line| is_id(&line.id) && line.job.as_deref().is_none_or(is_id));
        let arrivals: Vec<_> = lines.map(|line| Arrival::new(organization, engine, line)).collect();
        let mut waiting = self.waiting();
        waiting.bytes += arrivals.iter().map(Arrival::bytes).sum::<usize>();
        waiting.lines.extend(arrivals);
        while waiting.bytes > MAX_WAITING_BYTES
            && let Some(oldest) = waiting.lines.pop_front()
        {
            waiting.bytes -= oldest.bytes();
            waiting.dropped += 1;
        }
    }

    /// Stores what arrives until `shutdown`, and then what is left.
    pub async fn store_all(&self, store: &Store, shutdown: &CancellationToken) {
        let (mut growth, mut unstored, mut is_failing) = (Growth::default(), HashMap::new(), false);
        loop {
            let is_last = shutdown.run_until_cancelled(tokio::time::sleep(INTERVAL)).await.is_none();
            if unstored.is_empty() {
                unstored = self.take();
            }
            let stored = store_each(store, &mut unstored, &mut growth).await;
            let stored = stored.and(self.queries.store(store).await);
            if let Some(error) = stored.as_ref().err().filter(|_| !is_failing) {
                tracing::error!(%error, "cannot store log lines or queries; they wait in memory");
            }
            is_failing = stored.is_err();
            if is_last {
                return;
            }
        }
    }

    /// By organization.
    fn take(&self) -> HashMap<String, VecDeque<Arrival>> {
        let Waiting { lines, dropped, .. } = std::mem::take(&mut *self.waiting());
        if dropped > 0 {
            tracing::warn!(dropped, "log lines came faster than the database took them");
        }
        let mut taken = HashMap::<_, VecDeque<_>>::new();
        for arrival in lines {
            taken.entry(arrival.row.organization_id.clone()).or_default().push_back(arrival);
        }
        taken
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.lines.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Leaves in `unstored` what a failure kept it from storing.
async fn store_each(
    store: &Store,
    unstored: &mut HashMap<String, VecDeque<Arrival>>,
    growth: &mut Growth,
) -> Result<()> {
    for (organization, arrivals) in unstored.iter_mut() {
        let actor = Actor::system(organization);
        while !arrivals.is_empty() {
            let count = arrivals.len().min(LINES_PER_INSERT);
            let batch = &arrivals.make_contiguous()[..count];
            store.write(&actor, async |tx| insert(tx, batch).await).await?;
            arrivals.drain(..count).for_each(|arrival| growth.note(organization, arrival.owner));
        }
    }
    unstored.clear();
    growth.trim_those_due(store).await
}

/// Leaves out the lines of jobs that this organization does not have, and those that are stored already.
async fn insert(tx: &Tx, batch: &[Arrival]) -> Result<()> {
    let is_a_jobs = |arrival: &Arrival| matches!(arrival.owner, Owner::Job(_));
    let named = batch.iter().filter(|arrival| is_a_jobs(arrival)).map(|arrival| arrival.row.owner_id.clone()).collect();
    let jobs = jobs::existing(tx, named).await?;
    let wanted = batch.iter().filter(|arrival| !is_a_jobs(arrival) || jobs.contains(&arrival.row.owner_id));
    let rows: Vec<_> = wanted.map(|arrival| arrival.row.clone().into_active_model()).collect();
    if !rows.is_empty() {
        let key = [line::Column::OrganizationId, line::Column::OwnerId, line::Column::Id];
        let once = OnConflict::columns(key).do_nothing_on([line::Column::Id]).to_owned();
        line::Entity::insert_many(rows).on_conflict(once).exec_without_returning(tx).await?;
    }
    Ok(())
}

impl Arrival {
    fn new(organization: &str, engine: &str, line: LogLine) -> Self {
        let cut = |given: &str, chars| text::tamed(given).chars().take(chars).collect::<String>();
        let owner = line.job.map_or_else(|| Owner::Engine(engine.to_owned()), Owner::Job);
        let message = cut(&line.message, MAX_LOG_MESSAGE_CHARS);
        let row = line::Model {
            organization_id: organization.to_owned(),
            owner_id: owner.id().to_owned(),
            id: line.id,
            at: line.at,
            level: line.level as i64,
            run_id: line.run.filter(|run| is_id(run)),
            instance: line.instance.map(i64::from),
            stage: line.stage.map(|stage| cut(&stage, text::MAX_NAME_CHARS)),
            folded_message: message.to_lowercase(),
            message,
        };
        Self { owner, row }
    }

    /// Roughly.
    fn bytes(&self) -> usize {
        2 * (size_of::<Self>() + self.row.message.len())
    }
}
