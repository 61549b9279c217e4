//! Exchanges the references in a document for the secrets that the hub keeps.

use std::collections::HashSet;
use std::time::Duration;

use millrace_model::secrets::{self, Slot};
use millrace_model::{Issue, Pipeline, Verdict};
use millrace_protocol::link::{Principal, Redeem, Redeemed};
use millrace_protocol::{ApiError, Failure, Outcome};
use millrace_runtime::Log;
use tokio_util::sync::CancellationToken;

use crate::Engine;

const TIMEOUT: Duration = Duration::from_secs(10);
/// The code of an issue that trying again may mend.
const NO_HUB: &str = "no_hub";
const PAUSE: Duration = Duration::from_millis(500);

/// [`redeem`] for a run, which ends with the error. A hub that is away is no fault of the job's, so this waits for one.
pub async fn redeem_patiently(
    engine: &Engine,
    pipeline: &mut Pipeline,
    on_behalf_of: &Principal,
    stop: &CancellationToken,
    log: &Log,
) -> Result<(), Outcome> {
    loop {
        let used = pipeline.expanded(engine.driver.catalog());
        let verdict = redeem(engine, pipeline, used, on_behalf_of).await.err();
        let Some(Issue { stage, code, message, .. }) = verdict.and_then(|verdict| verdict.issues.into_iter().next())
        else {
            return Ok(());
        };
        if code != NO_HUB {
            log.of_stage(stage.as_deref()).error(format_args!("Failed with {code}: {message}"));
            return Err(Outcome::Failed(Failure { stage, code, message }));
        }
        stop.run_until_cancelled(tokio::time::sleep(PAUSE)).await.ok_or(Outcome::Stopped)?;
    }
}

/// Puts in place the secrets that are in `used`, which is what will be built of the pipeline. One that cannot run here
/// is given none, and fails validation as it would anyway.
pub async fn redeem(
    engine: &Engine,
    pipeline: &mut Pipeline,
    used: Pipeline,
    on_behalf_of: &Principal,
) -> Result<(), Verdict> {
    let (catalog, used) = (engine.driver.catalog(), Pipeline { test_origin: None, ..used });
    if !millrace_model::validate(&used, catalog).unsupported.is_empty() {
        return Ok(());
    }
    let is_read = |slot: &Slot| !slot.field.starts_with("unsupported[") && !slot.field.starts_with("rules[");
    let wanted: HashSet<_> =
        secrets::slots(&used, catalog).into_iter().filter(is_read).map(|slot| slot.value).collect();
    let (mut values, mut issues) = (Vec::new(), Vec::new());
    for slot in secrets::slots(pipeline, catalog) {
        match redeem_slot(engine, &slot, &wanted, on_behalf_of).await {
            Ok(value) => values.push(value),
            Err((code, message)) => {
                issues.push(Issue { stage: slot.stage, field: Some(slot.field), code: code.into(), message })
            }
        }
    }
    if !issues.is_empty() {
        return Err(Verdict { issues, ..Verdict::default() });
    }
    // Validations and previews log nothing.
    if !matches!(on_behalf_of, Principal::Ticket(_)) {
        values.iter().flatten().for_each(|secret| engine.logbook.hide(secret));
    }
    let mut values = values.into_iter();
    secrets::replace(pipeline, catalog, |_| values.next().flatten());
    Ok(())
}

/// Gives nothing for a slot that holds its secret in plain text, or that is not wanted. An error has a code and a message.
async fn redeem_slot(
    engine: &Engine,
    slot: &Slot,
    wanted: &HashSet<String>,
    on_behalf_of: &Principal,
) -> Result<Option<String>, (&'static str, String)> {
    let Some(secret) = secrets::referenced_id(&slot.value).filter(|_| wanted.contains(&slot.value)) else {
        return Ok(None);
    };
    let request =
        Redeem { secret: secret.to_owned(), address: slot.address.clone(), on_behalf_of: on_behalf_of.clone() };
    let failed = |error: reqwest::Error| {
        (NO_HUB, format!("The engine could not get this secret from the hub: {}.", error.without_url()))
    };
    let post = engine.http.post(engine.hubs.route("/secrets/redeem")).bearer_auth(&engine.token).timeout(TIMEOUT);
    let response = post.json(&request).send().await.map_err(failed)?;
    if response.status().is_success() {
        Ok(Some(response.json::<Redeemed>().await.map_err(failed)?.value))
    } else {
        let code = if response.status().is_server_error() { NO_HUB } else { "secret" };
        Err((code, response.json::<ApiError>().await.map_err(failed)?.message))
    }
}
