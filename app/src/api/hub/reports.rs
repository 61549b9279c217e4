//! The routes of data delivery reports.

use gloo_net::http::Method;
use millrace_protocol::*;
use web_sys::Blob;

use super::{page, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(query: &ListQuery) -> Call<Page<ReportDefinition>> {
    page("reports", query).call()
}

pub fn get(id: &str) -> Call<ReportDefinition> {
    super::get(&["reports", id]).call()
}

/// Without an `id`, it creates one.
pub fn save(id: Option<&str>, definition: &NewReportDefinition) -> Call<ReportDefinition> {
    id.map_or_else(|| post(&["reports"]), |id| Request::hub(Method::PUT, &["reports", id])).json(definition).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["reports", id])
}

pub fn generate(id: &str, mail: bool) -> Call<DeliveryReport> {
    post(&["reports", id, "generate"]).json(&GenerateReport { mail }).call()
}

/// The latest `count`.
pub fn headings(id: &str, count: u32) -> Call<Page<ReportHeading>> {
    super::get(&["reports", id, "stored"]).query("limit", Some(count)).call()
}

pub fn stored(id: &str, number: i64) -> Call<DeliveryReport> {
    super::get(&["reports", id, "stored", &number.to_string()]).call()
}

pub fn download(id: &str, number: i64) -> Call<(String, Blob)> {
    super::get(&["reports", id, "stored", &number.to_string(), "csv"]).file()
}

pub fn mail(id: &str, number: i64, to: Vec<String>) -> Call<()> {
    post(&["reports", id, "stored", &number.to_string(), "mail"]).json(&MailReport { to }).call()
}
