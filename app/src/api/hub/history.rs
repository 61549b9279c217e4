//! Jobs, engines and hubs over time.

use millrace_protocol::{History, HistoryQuery};

use crate::api::Call;

/// `owner` is `["jobs", id]`, `["engines", id]` or `["system"]`.
pub fn of(owner: &[&str], query: &HistoryQuery) -> Call<History> {
    super::asking(&[owner, &["history"]].concat(), query).call()
}
