//! Queries that the hub is not yet known to have.

use std::collections::VecDeque;

use millrace_protocol::RunQuery;

/// Beyond this the oldest are dropped, as the hub would drop them too.
const CAPACITY_BYTES: usize = 16 * 1024 * 1024;
/// So that a backlog never holds up the report behind it.
const MESSAGE_BYTES: usize = 1024 * 1024;

#[derive(Default)]
pub struct QueryOutbox {
    /// Oldest first, each with the number of the report that followed it, if it was sent.
    waiting: VecDeque<(Option<u64>, RunQuery)>,
    bytes: usize,
}

impl QueryOutbox {
    pub fn push(&mut self, query: RunQuery) {
        self.bytes += weight(&query);
        self.waiting.push_back((None, query));
        self.drop_oldest_while(|outbox| outbox.bytes > CAPACITY_BYTES);
    }

    pub fn send_before(&mut self, renewal: u64) -> Vec<RunQuery> {
        let (mut queries, mut bytes) = (Vec::new(), 0);
        for (followed_by, query) in self.waiting.iter_mut().filter(|(followed_by, _)| followed_by.is_none()) {
            if bytes > MESSAGE_BYTES {
                break;
            }
            bytes += weight(query);
            *followed_by = Some(renewal);
            queries.push(query.clone());
        }
        queries
    }

    pub fn confirm(&mut self, renewal: u64) {
        self.drop_oldest_while(|outbox| matches!(outbox.waiting.front(), Some((Some(sent), _)) if *sent <= renewal));
    }

    pub fn rewind(&mut self) {
        self.waiting.iter_mut().for_each(|(followed_by, _)| *followed_by = None);
    }

    fn drop_oldest_while(&mut self, holds: impl Fn(&Self) -> bool) {
        while holds(self)
            && let Some((_, oldest)) = self.waiting.pop_front()
        {
            self.bytes -= weight(&oldest);
        }
    }
}

/// Roughly.
fn weight(query: &RunQuery) -> usize {
    2 * size_of::<RunQuery>() + query.sql.len()
}

#[cfg(test)]
mod tests {
    use millrace_protocol::MAX_QUERY_CHARS;

    use super::*;

    fn query(at: i64) -> RunQuery {
        RunQuery { at, sql: "x".repeat(MAX_QUERY_CHARS), ..RunQuery::default() }
    }

    fn sent(outbox: &mut QueryOutbox, renewal: u64) -> Vec<i64> {
        outbox.send_before(renewal).iter().map(|query| query.at).collect()
    }

    #[test]
    fn what_a_broken_link_left_unconfirmed_is_sent_again() {
        let mut outbox = QueryOutbox::default();
        for at in 1..=2 {
            outbox.push(query(at));
            assert_eq!(sent(&mut outbox, at as u64), [at]);
        }
        outbox.confirm(1);
        outbox.rewind();
        assert_eq!(sent(&mut outbox, 1), [2]);
    }

    #[test]
    fn a_backlog_keeps_its_newest_and_leaves_in_parts() {
        let mut outbox = QueryOutbox::default();
        (1..=500).for_each(|at| outbox.push(query(at)));
        let parts: Vec<_> = (1..=500).map(|renewal| sent(&mut outbox, renewal)).collect();
        let all = parts.concat();
        assert!(parts[0].len() < all.len() && all.len() * MAX_QUERY_CHARS <= CAPACITY_BYTES);
        assert_eq!(all, (all[0]..=500).collect::<Vec<_>>());
    }
}
