//! The routes of alerts.

use gloo_net::http::Method;
use millrace_protocol::*;

use super::{asking, get, post};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(query: &AlertQuery) -> Call<Page<AlertEntry>> {
    asking(&["alerts"], query).call()
}

pub fn acknowledge(which: &AcknowledgeAlerts) -> Call<AcknowledgedAlerts> {
    post(&["alerts", "acknowledge"]).json(which).call()
}

pub fn settings() -> Call<AlertSettings> {
    get(&["alerts", "settings"]).call()
}

pub fn set_settings(settings: &AlertSettings) -> Call<AlertSettings> {
    Request::hub(Method::PUT, &["alerts", "settings"]).json(settings).call()
}
