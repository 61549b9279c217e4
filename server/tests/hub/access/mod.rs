//! Users, roles, sharing and the audit trail.

mod audit;
mod needs;
mod operations;
mod people;
mod running;
mod sessions;
mod sharing;
mod sso;
mod things;

use millrace_protocol::Page;
use serde_json::Value;

use crate::harness::Client;

/// The names on the first page of a list, sorted.
async fn listed(user: &Client, route: &str) -> Vec<String> {
    let page: Page<Value> = user.get(route).await.ok();
    assert_eq!(page.total, page.items.len() as u64);
    let mut names: Vec<_> = page.items.iter().map(|item| item["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}
