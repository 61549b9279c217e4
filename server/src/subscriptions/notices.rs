//! A pipeline's own notifications, as the document of a job's run has them.

use millrace_model::notifications::{Occasion, SENDS_MAIL, with_parameters};
use millrace_model::secrets::REFERENCE_PREFIX;
use millrace_model::{Pipeline, Settings};
use serde_json::{Value, json};

use super::outbox::{self, Parcel, Payload};
use super::template::{Escape, fill};
use super::values;
use crate::error::Result;
use crate::jobs::{self, Plan};
use crate::store::Tx;

/// A job, with the document of its latest run and that run's parameter values.
pub struct Running {
    pub id: String,
    pub name: String,
    pub document: Pipeline,
}

/// Tells of a state that an instance has entered, if the pipeline asks for that.
pub async fn notify(tx: &Tx, job: &Running, state: &str, message: &str) -> Result<()> {
    if !job.document.notified("states").contains(&state.into()) {
        return Ok(());
    }
    let own = vec![("PIPELINE_STATE", state.to_owned()), ("PIPELINE_STATE_MESSAGE", message.to_owned())];
    send(tx, job, Occasion::State, own, true).await
}

/// Tells of an alert that a rule of the job's pipeline has raised.
pub async fn notify_rule(tx: &Tx, job_id: &str, rule_id: &str, alert_text: &str) -> Result<()> {
    let Some(plan) = Plan::of_latest_run(tx, job_id).await? else { return Ok(()) };
    let job = Running { id: job_id.to_owned(), name: jobs::get(tx, job_id).await?.name, document: plan.filled() };
    let rules = job.document.expanded(&Default::default()).rules;
    let Some(rule) = rules.iter().find(|rule| rule.id == rule_id) else { return Ok(()) };
    let own = vec![
        ("ALERT_NAME", rule.title().to_owned()),
        ("ALERT_TEXT", alert_text.to_owned()),
        ("ALERT_CONDITION", rule.condition.clone()),
    ];
    send(tx, &job, Occasion::Alert, own, rule.setting(SENDS_MAIL).is_some_and(|is_on| is_on == "true")).await
}

/// The template of the line that says what happened.
pub(super) fn headline(is_alert: bool) -> &'static str {
    match is_alert {
        true => "The job “{{JOB_NAME}}” raised the alert “{{ALERT_NAME}}”.",
        false => "The pipeline of the job “{{JOB_NAME}}” is now {{PIPELINE_STATE}}.",
    }
}

async fn send(tx: &Tx, job: &Running, on: Occasion, own: Vec<(&'static str, String)>, mails: bool) -> Result<()> {
    let document = &job.document;
    let (webhooks, emails) = (document.notified(on.webhooks()), document.notified(on.emails()));
    if webhooks.is_empty() && emails.is_empty() {
        return Ok(());
    }
    let records = jobs::metrics(tx, &job.id).await?.counts.records;
    let values = values::tamed(own.into_iter().chain([
        ("PIPELINE_TITLE", document.name.clone()),
        ("PIPELINE_URL", format!("/jobs/{}", job.id)),
        ("JOB_ID", job.id.clone()),
        ("JOB_NAME", job.name.clone()),
        ("TIME", values::time(tx.now)),
        ("PIPELINE_INPUT_RECORDS_COUNT", records.input.to_string()),
        ("PIPELINE_OUTPUT_RECORDS_COUNT", records.output.to_string()),
        ("PIPELINE_ERROR_RECORDS_COUNT", records.error.to_string()),
    ]));
    let is_alert = on == Occasion::Alert;
    let summary = fill(headline(is_alert), &values, Escape::Line);
    let row = |lane: usize, target: String, payload| {
        let lane = format!("{} {} {lane}", job.id, on.webhooks());
        Parcel { about: &job.id, things: &[&job.id], lane, summary: summary.clone(), target, payload }.into_row(tx)
    };
    for (number, webhook) in (1..).zip(webhooks) {
        let name = webhook["name"].as_str().filter(|name| !name.trim().is_empty());
        let target = name.map_or_else(|| format!("Webhook {number}"), str::to_owned);
        let document = Box::new(with_only(document, on, webhook));
        outbox::insert(tx, row(number, target, Payload::PipelineWebhook { document, values: values.clone() })?).await?;
    }
    let address = |text: &str| with_parameters(text, &document.parameters, str::to_owned).ok();
    let to: Vec<_> = emails.iter().filter_map(Value::as_str).filter_map(address).filter(|it| !it.is_empty()).collect();
    if mails && !to.is_empty() {
        outbox::insert(tx, row(0, to.join(", "), Payload::PipelineMail { to, is_alert, values })?).await?;
    }
    Ok(())
}

/// All that it takes to call this webhook later, when the job may be running something else.
fn with_only(document: &Pipeline, occasion: Occasion, webhook: Value) -> Pipeline {
    let mut parameters = document.parameters.clone();
    parameters.retain(|_, value| !value.contains(REFERENCE_PREFIX));
    let notifications = Settings::from_iter([(occasion.webhooks().to_owned(), json!([webhook]))]);
    Pipeline { parameters, notifications, ..Pipeline::new("") }
}
