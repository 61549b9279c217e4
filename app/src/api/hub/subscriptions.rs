//! The routes of subscriptions and deliveries.

use gloo_net::http::Method;
use millrace_protocol::*;

use super::{page, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(query: &ListQuery) -> Call<Page<Subscription>> {
    page("subscriptions", query).call()
}

pub fn get(id: &str) -> Call<Subscription> {
    super::get(&["subscriptions", id]).call()
}

/// Without an `id`, it creates one.
pub fn save(id: Option<&str>, new: &NewSubscription) -> Call<Subscription> {
    let request = id.map_or_else(|| post(&["subscriptions"]), |id| Request::hub(Method::PUT, &["subscriptions", id]));
    request.json(new).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["subscriptions", id])
}

pub fn switch(id: &str, enabled: bool) -> Call<Subscription> {
    post(&["subscriptions", id, if enabled { "enable" } else { "disable" }]).call()
}

pub fn test(id: &str) -> Call<Delivery> {
    post(&["subscriptions", id, "test"]).call()
}

/// The latest `count`.
pub fn deliveries(about: &str, count: u32) -> Call<Page<Delivery>> {
    super::get(&["deliveries"]).query("about", Some(about)).query("limit", Some(count)).call()
}

pub fn retry(id: &str) -> Call<Delivery> {
    post(&["deliveries", id, "retry"]).call()
}
