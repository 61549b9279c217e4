//! Exchanges the references in a document for the secrets and the connections that the hub keeps, or the engine itself.

use std::collections::HashSet;
use std::time::Duration;

use millrace_model::connection::{self, ConnectionValues};
use millrace_model::secrets::{self, Slot};
use millrace_model::{Issue, Pipeline, Verdict};
use millrace_protocol::link::{FetchConnection, Principal, Redeem, Redeemed};
use millrace_protocol::{ApiError, Failure, Outcome};
use millrace_runtime::Log;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use crate::{Engine, home};

const TIMEOUT: Duration = Duration::from_secs(10);
/// The code of an issue that trying again may mend.
const NO_HUB: &str = "no_hub";
const PAUSE: Duration = Duration::from_millis(500);

/// Whom secrets are redeemed for.
pub enum Claimant {
    Hub(Principal),
    /// The engine's administrator. They have its own secrets, and of the hub's those that its hub user may use.
    Home,
}

/// [`redeem`] for a run, which ends with the error. A hub that is away is no fault of the job's, so this waits for one,
/// and says so after each try.
pub async fn redeem_patiently(
    engine: &Engine,
    pipeline: &mut Pipeline,
    on_behalf_of: &Claimant,
    stop: &CancellationToken,
    log: &Log,
    mut on_wait: impl FnMut(Failure),
) -> Result<(), Outcome> {
    loop {
        let used = pipeline.expanded(engine.driver().catalog());
        let verdict = redeem(engine, pipeline, used, on_behalf_of).await.err();
        let Some(Issue { stage, code, message, .. }) = verdict.and_then(|verdict| verdict.issues.into_iter().next())
        else {
            return Ok(());
        };
        if code != NO_HUB {
            log.of_stage(stage.as_deref()).error(format_args!("Failed with {code}: {message}"));
            return Err(Outcome::Failed(Failure { stage, code, message }));
        }
        on_wait(Failure { stage, code, message });
        stop.run_until_cancelled(tokio::time::sleep(PAUSE)).await.ok_or(Outcome::Stopped)?;
    }
}

/// Puts in place the secrets and the connections that are in `used`, which is what will be built of the pipeline. One
/// that cannot run here is given none, and fails validation as it would anyway.
pub async fn redeem(
    engine: &Engine,
    pipeline: &mut Pipeline,
    used: Pipeline,
    on_behalf_of: &Claimant,
) -> Result<(), Verdict> {
    let driver = engine.driver();
    let (catalog, used) = (driver.catalog(), Pipeline { test_origin: None, ..used });
    // The stages of a set-based one are described as far as they go.
    let unsupported = millrace_model::validate(&used, catalog).unsupported;
    if unsupported.iter().any(|issue| issue.stage.is_none() || !used.engine.is_set_based()) {
        return Ok(());
    }
    // A connection's values would change the addresses that the pipeline's own secrets were saved with.
    let mut filled = pipeline.clone();
    redeem_secrets(engine, &mut filled, &used, on_behalf_of).await?;
    let mut choices = connection::choices(&used, catalog);
    while let Some(choice) = choices.pop() {
        let Some(id) = choice.id() else { continue };
        let blame = |issue: Issue| Verdict { issues: vec![choice.blame(issue)], ..Verdict::default() };
        let values = fetch_connection(engine, id, on_behalf_of).await.map_err(blame)?;
        connection::fill(&mut filled, catalog, id, &values);
        choices.retain(|other| other.value != choice.value);
    }
    *pipeline = filled;
    Ok(())
}

pub async fn redeem_secrets(
    engine: &Engine,
    pipeline: &mut Pipeline,
    used: &Pipeline,
    on_behalf_of: &Claimant,
) -> Result<(), Verdict> {
    let driver = engine.driver();
    let catalog = driver.catalog();
    // The hub sends a pipeline's notifications, and keeps their secrets to itself.
    let is_read = |Slot { field, .. }: &Slot| {
        !field.starts_with("unsupported[") && !field.starts_with("rules[") && !field.contains("notifications.")
    };
    let wanted: HashSet<_> = secrets::slots(used, catalog).into_iter().filter(is_read).map(|slot| slot.value).collect();
    let (mut values, mut issues) = (Vec::new(), Vec::new());
    for slot in secrets::slots(pipeline, catalog) {
        match redeem_slot(engine, &slot, &wanted, on_behalf_of).await {
            Ok(value) => values.push(value),
            Err(issue) => issues.push(Issue { stage: slot.stage, field: Some(slot.field), ..issue }),
        }
    }
    if !issues.is_empty() {
        return Err(Verdict { issues, ..Verdict::default() });
    }
    values.iter().flatten().for_each(|secret| hide(engine, secret, on_behalf_of));
    let mut values = values.into_iter();
    secrets::replace(pipeline, catalog, |_| values.next().flatten());
    Ok(())
}

pub async fn fetch_connection(engine: &Engine, id: &str, on_behalf_of: &Claimant) -> Result<ConnectionValues, Issue> {
    let principal = on_behalf_of.principal(engine, "connection").await?;
    let request = FetchConnection { connection: id.to_owned(), on_behalf_of: principal };
    let values: ConnectionValues = ask_hub(engine, "/connection-values", &request, "connection").await?;
    for slot in secrets::slots(&values.as_document(), engine.driver().catalog()) {
        hide(engine, &slot.value, on_behalf_of);
    }
    Ok(values)
}

/// Gives nothing for a slot that holds its secret in plain text, or that is not wanted.
async fn redeem_slot(
    engine: &Engine,
    slot: &Slot,
    wanted: &HashSet<String>,
    on_behalf_of: &Claimant,
) -> Result<Option<String>, Issue> {
    let Some(secret) = secrets::referenced_id(&slot.value).filter(|_| wanted.contains(&slot.value)) else {
        return Ok(None);
    };
    if let (Claimant::Home, Some(own)) = (on_behalf_of, engine.home.vault.reveal(slot)) {
        return own.map(Some);
    }
    let on_behalf_of = on_behalf_of.principal(engine, "secret").await?;
    let request = Redeem { secret: secret.to_owned(), address: slot.address.clone(), on_behalf_of };
    ask_hub(engine, "/secrets/redeem", &request, "secret").await.map(|Redeemed { value }| Some(value))
}

impl Claimant {
    async fn principal(&self, engine: &Engine, thing: &str) -> Result<Principal, Issue> {
        match self {
            Self::Hub(principal) => Ok(principal.clone()),
            Self::Home => home::publishing::ticket(engine).await.map(Principal::Ticket).map_err(|refusal| {
                let code = if refusal.status().is_server_error() { NO_HUB } else { thing };
                Issue::new(code, format!("This {thing} is kept by a hub. {}", refusal.message()))
            }),
        }
    }
}

/// `thing` is what is asked for, and the code of a refusal.
async fn ask_hub<T: DeserializeOwned>(
    engine: &Engine,
    route: &str,
    request: &impl Serialize,
    thing: &str,
) -> Result<T, Issue> {
    let failed = |error: reqwest::Error| {
        Issue::new(NO_HUB, format!("The engine could not get this {thing} from the hub: {}.", error.without_url()))
    };
    let hubs = engine.hubs.as_ref().ok_or_else(|| Issue::new(thing, format!("Only a hub has this {thing}.")))?;
    let post = engine.http.post(hubs.route(route)).bearer_auth(&hubs.token).timeout(TIMEOUT);
    let response = post.json(request).send().await.map_err(failed)?;
    if response.status().is_success() {
        return response.json().await.map_err(failed);
    }
    let code = if response.status().is_server_error() { NO_HUB } else { thing };
    Err(Issue::new(code, response.json::<ApiError>().await.map_err(failed)?.message))
}

/// A hub user's validations and previews log nothing.
fn hide(engine: &Engine, secret: &str, on_behalf_of: &Claimant) {
    if !matches!(on_behalf_of, Claimant::Hub(Principal::Ticket(_))) {
        engine.logbook.hide(secret);
    }
}
