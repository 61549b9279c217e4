//! Follows the event table, and hands each new event to this process's listeners.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use millrace_protocol::Change;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use tokio::sync::broadcast;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::event;
use crate::error::Result;
use crate::store::{Store, decode};

/// How soon another hub's events are noticed. This hub's own are noticed at once.
const POLL: Duration = Duration::from_millis(500);
const BATCH: usize = 500;
/// A listener that falls further behind than this is told that it has.
const BACKLOG: usize = 2048;
/// An id that stays missing for this long belonged to a transaction that was rolled back.
const GAP_PATIENCE: Duration = Duration::from_secs(30);
const MAX_GAPS: usize = 500;

#[derive(Debug, Clone)]
pub struct Notice {
    pub organization: String,
    pub change: Change,
}

pub struct Feed {
    listeners: broadcast::Sender<Notice>,
    /// The newest event from before the hub opened.
    start: i64,
}

impl Feed {
    pub async fn open(store: &Store) -> Result<Self> {
        let newest = event::Entity::find().order_by_desc(event::Column::Id).one(store.read_unscoped()).await?;
        Ok(Self { listeners: broadcast::Sender::new(BACKLOG), start: newest.map_or(0, |event| event.id) })
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Notice> {
        self.listeners.subscribe()
    }

    pub async fn deliver(&self, store: &Store, shutdown: &CancellationToken) {
        let mut cursor = Cursor { newest: self.start, gaps: BTreeMap::new() };
        while !shutdown.is_cancelled() {
            match self.deliver_batch(store, &mut cursor).await {
                Ok(BATCH) => continue,
                Ok(_) => {}
                Err(error) => tracing::error!(%error, "cannot read new events"),
            }
            tokio::select! {
                () = shutdown.cancelled() => {}
                () = store.announced() => {}
                () = sleep(POLL) => {}
            }
        }
    }

    async fn deliver_batch(&self, store: &Store, cursor: &mut Cursor) -> Result<usize> {
        let unseen = Condition::any()
            .add(event::Column::Id.gt(cursor.newest))
            .add(event::Column::Id.is_in(cursor.awaited(Instant::now())));
        let query = event::Entity::find().filter(unseen).order_by_asc(event::Column::Id).limit(BATCH as u64);
        let events = query.all(store.read_unscoped()).await?;
        let count = events.len();
        for event in events {
            cursor.pass(event.id, Instant::now());
            let change = Change { subject: decode(&event.subject)?, id: event.subject_id, action: event.action };
            // It fails only while nobody listens.
            self.listeners.send(Notice { organization: event.organization_id, change }).ok();
        }
        Ok(count)
    }
}

/// How far the table has been read. Ids are drawn before their transactions commit, so they can appear out of order.
struct Cursor {
    newest: i64,
    /// Lower ids that have not appeared, each with when it was first missed.
    gaps: BTreeMap<i64, Instant>,
}

impl Cursor {
    fn pass(&mut self, id: i64, now: Instant) {
        self.gaps.remove(&id);
        self.gaps.extend((self.newest + 1..id).rev().take(MAX_GAPS).map(|missing| (missing, now)));
        while self.gaps.len() > MAX_GAPS {
            self.gaps.pop_first();
        }
        self.newest = self.newest.max(id);
    }

    fn awaited(&mut self, now: Instant) -> Vec<i64> {
        self.gaps.retain(|_, missed| now.duration_since(*missed) < GAP_PATIENCE);
        self.gaps.keys().copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skipped_id_is_awaited_until_it_appears_or_is_given_up() {
        let (mut cursor, now) = (Cursor { newest: 3, gaps: BTreeMap::new() }, Instant::now());
        cursor.pass(6, now);
        assert_eq!(cursor.awaited(now), [4, 5]);
        cursor.pass(4, now);
        assert_eq!((cursor.newest, cursor.awaited(now)), (6, vec![5]));
        assert!(cursor.awaited(now + GAP_PATIENCE).is_empty());
    }

    #[test]
    fn a_leap_in_the_ids_costs_little() {
        let (mut cursor, now) = (Cursor { newest: 0, gaps: BTreeMap::new() }, Instant::now());
        cursor.pass(i64::MAX - 1, now);
        assert_eq!(cursor.awaited(now).len(), MAX_GAPS);
    }
}
