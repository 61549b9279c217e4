//! Follows the event table, and hands each new event to this process's followers.

use std::ops::Range;
use std::time::{Duration, Instant};

use millrace_protocol::Change;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::event;
use super::followers::{Follower, Followers};
use crate::Hub;
use crate::error::Result;
use crate::store::{Store, decode};

/// How soon another hub's events are noticed. This hub's own are noticed at once.
const POLL: Duration = Duration::from_millis(50);
/// The same, while no other hub is known.
const LONE_POLL: Duration = Duration::from_millis(500);
const BATCH: usize = 500;
/// An id that stays missing for this long belonged to a transaction that was rolled back.
const GAP_PATIENCE: Duration = Duration::from_secs(30);
const MAX_GAPS: usize = 200;

pub struct Feed {
    followers: Followers,
    /// The newest event from before the hub opened.
    start: i64,
}

impl Feed {
    pub async fn open(store: &Store) -> Result<Self> {
        let newest = event::Entity::find().order_by_desc(event::Column::Id).one(store.read_unscoped()).await?;
        Ok(Self { followers: Followers::default(), start: newest.map_or(0, |event| event.id) })
    }

    /// One that follows nothing yet.
    pub fn follower(&self) -> Follower {
        self.followers.admit()
    }

    pub async fn deliver(&self, hub: &Hub, shutdown: &CancellationToken) {
        let mut cursor = Cursor { newest: self.start, gaps: Vec::new() };
        while let Some(delivered) = shutdown.run_until_cancelled(self.deliver_batch(&hub.store, &mut cursor)).await {
            let pause = match delivered {
                Ok(BATCH) => continue,
                Ok(_) if hub.peers.has_company() => POLL,
                Ok(_) => LONE_POLL,
                Err(error) => {
                    tracing::error!(%error, "cannot read new events");
                    LONE_POLL
                }
            };
            tokio::select! {
                () = shutdown.cancelled() => {}
                () = hub.store.announced() => {}
                () = sleep(pause) => {}
            }
        }
    }

    async fn deliver_batch(&self, store: &Store, cursor: &mut Cursor) -> Result<usize> {
        let mut unseen = Condition::any().add(event::Column::Id.gt(cursor.newest));
        for gap in cursor.awaited(Instant::now()) {
            unseen = unseen.add(event::Column::Id.between(gap.start, gap.end - 1));
        }
        let query = event::Entity::find().filter(unseen).order_by_asc(event::Column::Id).limit(BATCH as u64);
        let events = query.all(store.read_unscoped()).await?;
        let count = events.len();
        for event in events {
            cursor.pass(event.id, Instant::now());
            let change = Change { subject: decode(&event.subject)?, id: event.subject_id, action: event.action };
            self.followers.tell(event.organization_id, &change);
        }
        Ok(count)
    }
}

/// How far the table has been read. Ids are drawn before their transactions commit, so they can appear out of order.
struct Cursor {
    newest: i64,
    /// Lower ids that have not appeared, in order, each range with when it was first missed.
    gaps: Vec<(Range<i64>, Instant)>,
}

impl Cursor {
    fn pass(&mut self, id: i64, now: Instant) {
        if id > self.newest {
            self.gaps.push((self.newest + 1..id, now));
            self.newest = id;
        } else if let Some(index) = self.gaps.iter().position(|(gap, _)| gap.contains(&id)) {
            let (gap, missed) = self.gaps[index].clone();
            self.gaps.splice(index..=index, [(gap.start..id, missed), (id + 1..gap.end, missed)]);
        }
        self.gaps.retain(|(gap, _)| !gap.is_empty());
        self.gaps.drain(..self.gaps.len().saturating_sub(MAX_GAPS));
    }

    fn awaited(&mut self, now: Instant) -> Vec<Range<i64>> {
        self.gaps.retain(|(_, missed)| now.duration_since(*missed) < GAP_PATIENCE);
        self.gaps.iter().map(|(gap, _)| gap.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipped_ids_are_awaited_until_they_appear_or_are_given_up() {
        let (mut cursor, now) = (Cursor { newest: 3, gaps: Vec::new() }, Instant::now());
        for id in [4, 9_000, 9_002, 5, 70] {
            cursor.pass(id, now);
        }
        assert_eq!((cursor.newest, cursor.awaited(now)), (9_002, vec![6..70, 71..9_000, 9_001..9_002]));
        assert!(cursor.awaited(now + GAP_PATIENCE).is_empty());
    }

    #[test]
    fn ids_that_leap_again_and_again_cost_little() {
        let (mut cursor, now) = (Cursor { newest: 0, gaps: Vec::new() }, Instant::now());
        (1..1_000).for_each(|step| cursor.pass(step * 10, now));
        assert_eq!(cursor.awaited(now).len(), MAX_GAPS);
    }
}
