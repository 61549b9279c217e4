//! Whom an export's pipeline tells of its states and of its rules' alerts.

use millrace_model::assist::lies_within;
use millrace_model::notifications::{self, Occasion, STATES};
use millrace_model::{Catalog, Pipeline, PipelineKind, Settings, Unsupported, validate};
use millrace_stage::streamsets::is_blank;
use serde_json::{Value, json};

use super::{defaults, json};

pub fn translate(config: &Value, rules: &Value, catalog: &Catalog, pipeline: &mut Pipeline) {
    let mut settings = Settings::new();
    let of_pipeline = Value::from(json::configuration(config));
    let states = states(&of_pipeline["notifyOnStates"]);
    if !states.is_empty() && recipients(Occasion::State, &of_pipeline, &mut settings) {
        settings.insert("states".to_owned(), states.into());
    }
    let mut of_rules = json::pick(rules, &["emailIds"]);
    of_rules.extend(json::configuration(rules));
    recipients(Occasion::Alert, &of_rules.into(), &mut settings);
    pipeline.notifications = defaults::leave_out(&notifications::fields(), settings);
    set_aside_faulty(pipeline, catalog);
}

fn states(original: &Value) -> Vec<&'static str> {
    let original = json::texts(original);
    // However a run fails, that is one state here.
    let is_meant = |ours: &str, theirs: &str| theirs == ours || ours == "RUN_ERROR" && theirs.ends_with("_ERROR");
    let in_order = original.iter().filter_map(|theirs| STATES.into_iter().find(|ours| is_meant(ours, theirs)));
    in_order.fold(Vec::new(), |kept, state| if kept.contains(&state) { kept } else { [kept, vec![state]].concat() })
}

/// Tells whether there are any.
fn recipients(occasion: Occasion, original: &Value, settings: &mut Settings) -> bool {
    let emails = [json::texts(&original["emailIDs"]), json::texts(&original["emailIds"])].concat();
    let emails: Vec<_> = emails.iter().map(|address| address.trim()).collect();
    // The editor leaves rows that have a payload but no address.
    let rows = json::items(&original["webhookConfigs"]).iter().filter(|row| !is_blank(&row["webhookUrl"]));
    let webhooks: Vec<_> = rows.map(webhook).collect();
    settings.insert(occasion.emails().to_owned(), json!(emails));
    settings.insert(occasion.webhooks().to_owned(), json!(webhooks));
    !emails.is_empty() || !webhooks.is_empty()
}

fn webhook(row: &Value) -> Value {
    let text =
        |name: &str, default: &str| Some(json::text(&row[name])).filter(|it| !it.is_empty()).unwrap_or(default.into());
    let (url, auth) = (text("webhookUrl", ""), text("authType", "NONE"));
    let headers = json::items(&row["headers"]).iter().filter(|header| !is_blank(&header["key"]));
    let headers =
        headers.map(|header| json!({"name": json::text(&header["key"]), "value": json::text(&header["value"])}));
    json!({
        "name": host_of(&url),
        "url": url.trim(),
        "method": text("httpMethod", "POST"),
        "content_type": text("contentType", "application/json"),
        "body": text("payload", ""),
        "headers": headers.collect::<Vec<_>>(),
        "basic_login": match auth.as_str() {
            "NONE" => json!(false),
            "BASIC" | "UNIVERSAL" => json!(true),
            // Validation finds fault with it.
            other => json!(other),
        },
        "username": text("username", ""),
        "password": text("password", ""),
    })
}

/// The only part of a webhook's URL that is sure to be no secret.
fn host_of(url: &str) -> &str {
    let authority = url.split_once("://").and_then(|(_, rest)| rest.split(['/', '?', '#']).next()).unwrap_or_default();
    if url.contains('@') || authority.contains('$') { "" } else { authority }
}

/// A notification changes no record, so one that cannot be sent must not keep the pipeline from running.
fn set_aside_faulty(pipeline: &mut Pipeline, catalog: &Catalog) {
    if pipeline.notifications.is_empty() {
        return;
    }
    let verdict = validate(pipeline, catalog);
    let faults: Vec<_> = verdict.blockers().filter(|issue| issue.stage.is_none()).collect();
    for occasion in Occasion::ALL {
        for (list, what) in [(occasion.emails(), "An e-mail recipient"), (occasion.webhooks(), "A webhook")] {
            let entries = pipeline.notifications.get_mut(list).and_then(Value::as_array_mut);
            let Some(entries) = entries else { continue };
            for (at, entry) in std::mem::take(entries).into_iter().enumerate() {
                let place = format!("notifications.{list}[{at}]");
                let fault = faults.iter().find(|issue| issue.field.as_ref().is_some_and(|it| lies_within(it, &place)));
                let (feature, reason) = match fault {
                    _ if pipeline.kind == PipelineKind::Fragment => (format!("{what} of a fragment"), String::new()),
                    Some(issue) if issue.field == Some(format!("{place}.basic_login")) => {
                        (format!("{what} with Digest, OAuth 1 or Kerberos authentication"), String::new())
                    }
                    Some(issue) => (format!("{what} that the hub cannot send to"), issue.message.clone()),
                    None => {
                        entries.push(entry);
                        continue;
                    }
                };
                pipeline.unsupported.push(Unsupported { feature, harmless: true, settings: kept(entry, reason) });
            }
        }
    }
    pipeline.notifications.retain(|_, value| !is_blank(value));
}

/// Here only a setting's name can mark it as a secret.
fn kept(entry: Value, reason: String) -> Settings {
    let mut kept = match entry {
        Value::Object(webhook) => webhook,
        address => Settings::from_iter([("recipient".to_owned(), address)]),
    };
    let hide = |row: &mut Settings, name: &str| {
        let value = row.shift_remove(name);
        row.extend(value.map(|value| (format!("{name}_secret"), value)));
    };
    hide(&mut kept, "url");
    let headers = kept.get_mut("headers").and_then(Value::as_array_mut).into_iter().flatten();
    headers.filter_map(Value::as_object_mut).for_each(|header| hide(header, "value"));
    kept.extend((!reason.is_empty()).then(|| ("reason".to_owned(), reason.into())));
    kept
}
