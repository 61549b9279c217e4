//! Publishing local pipelines to the hub, downloading from it, and going back to what was published.

use std::sync::Arc;

use axum::http::{Method, StatusCode};
use millrace_model::{Pipeline, validate};
use millrace_protocol::ticket::{Grant, Ticket};
use millrace_protocol::{
    Commit, Committed, ListQuery, Page, PipelineQuery, PipelineSort, PipelineSummary, Publish, Version, VersionDetail,
};

use super::history::History;
use super::hub_user::answer;
use super::pipelines;
use crate::api::{Refusal, blocking};
use crate::{Engine, lock, trust};

pub async fn publish(engine: &Arc<Engine>, id: String, request: Publish) -> Result<Version, Refusal> {
    let _turn = engine.home.publishing.lock().await;
    let (post, own) = (engine.as_hub_user(Method::POST, &["pipelines", "commit"])?, id.clone());
    let (commit, document, before) = blocking(engine, move |engine| prepare(engine, &own, request)).await?;
    let Committed { pipeline, version } =
        answer(post.json(&commit)).await.map_err(|refusal| match refusal.status() {
            StatusCode::NOT_FOUND => Refusal::conflict(GONE),
            _ => refusal,
        })?;
    let versions = [version.clone()].into_iter().chain(before).collect();
    let (history, own) = (History { pipeline, base: version.clone(), unchanged: document, versions }, id.clone());
    blocking(engine, move |engine| Ok(engine.home.keep_history(&own, &history)?)).await?;
    // It is published either way, and the history is asked for again when it is next shown.
    let _ = catch_up(engine, id).await;
    Ok(version)
}

const GONE: &str =
    "The hub no longer has this pipeline, or not for you. Duplicate it, and publish the copy as a new one.";

/// Also gives the file's document, and the versions so far.
fn prepare(engine: &Engine, id: &str, request: Publish) -> Result<(Commit, Pipeline, Vec<Version>), Refusal> {
    let (filed, driver) = (pipelines::own(engine, id)?, engine.driver());
    filed.check_revision(request.revision)?;
    let (document, history) = (engine.home.folder.packed(&filed)?, engine.home.history(id)?);
    if let Some(History { base, versions, .. }) = history.as_ref().filter(|history| history.unchanged == document)
        && versions.first().is_none_or(|current| current.id == base.id)
    {
        return Err(Refusal::conflict(format!("Nothing has changed since v{}.", base.number)));
    }
    let (opened, unredeemable) = engine.home.vault.unseal(document.clone(), driver.catalog());
    let mut verdict = validate(&document, driver.catalog());
    verdict.issues.extend(unredeemable);
    Refusal::unless_valid(verdict, &document.name, "published")?;
    let (pipeline, based_on, versions) = match history {
        Some(History { pipeline, base, versions, .. }) => (Some(pipeline), Some(base.id), versions),
        None => Default::default(),
    };
    Ok((Commit { pipeline, based_on, document: opened, message: request.message }, document, versions))
}

/// Takes up the versions that were published from elsewhere, and gives all, newest first.
pub async fn refresh(engine: &Arc<Engine>, id: String) -> Result<Vec<Version>, Refusal> {
    let _turn = engine.home.publishing.lock().await;
    catch_up(engine, id).await
}

async fn catch_up(engine: &Arc<Engine>, id: String) -> Result<Vec<Version>, Refusal> {
    let own = id.clone();
    let History { pipeline, .. } = blocking(engine, move |engine| history_of(engine, &own)).await?;
    let (versions, new) = fetch(engine, &pipeline, |version| !engine.home.has_version(&id, version)).await?;
    blocking(engine, move |engine| {
        let _turn = lock(&engine.home.editing);
        let history = History { versions, ..history_of(engine, &id)? };
        new.iter().try_for_each(|detail| engine.home.keep_version(&id, detail))?;
        engine.home.keep_history(&id, &history)?;
        Ok(history.versions)
    })
    .await
}

/// The hub's published pipelines that this engine could run.
pub async fn repository(engine: &Engine, query: ListQuery) -> Result<Page<PipelineSummary>, Refusal> {
    let ListQuery { search, offset, limit } = query;
    let query = PipelineQuery {
        search,
        offset,
        limit,
        kind: Some(millrace_model::PipelineKind::Pipeline),
        engine_type: Some(engine.driver().engine_type()),
        published: Some(true),
        sort: Some(PipelineSort::Name),
        ..PipelineQuery::default()
    };
    answer(engine.as_hub_user(Method::GET, &["pipelines"])?.query(&query)).await
}

/// Makes a local pipeline of the current version, with all the others, and gives its id.
pub async fn download(engine: &Arc<Engine>, pipeline: String) -> Result<String, Refusal> {
    let (versions, details) = fetch(engine, &pipeline, |_| true).await?;
    let current = details.first().cloned().ok_or_else(|| Refusal::conflict("It has not been published yet."))?;
    blocking(engine, move |engine| {
        let id = pipelines::add(engine, current.document)?;
        details.iter().try_for_each(|detail| engine.home.keep_version(&id, detail))?;
        let unchanged = engine.home.folder.packed(&engine.home.folder.read(&id)?)?;
        engine.home.keep_history(&id, &History { pipeline, base: current.version, unchanged, versions })?;
        Ok(id)
    })
    .await
}

/// Every version, and the documents of the `wanted` ones.
async fn fetch(
    engine: &Engine,
    pipeline: &str,
    wanted: impl Fn(&str) -> bool,
) -> Result<(Vec<Version>, Vec<VersionDetail>), Refusal> {
    let versions: Vec<Version> = answer(engine.as_hub_user(Method::GET, &["pipelines", pipeline, "versions"])?).await?;
    let mut details = Vec::new();
    for Version { id, .. } in &versions {
        if wanted(id) {
            details.push(answer(engine.as_hub_user(Method::GET, &["pipelines", pipeline, "versions", id])?).await?);
        }
    }
    Ok((versions, details))
}

/// Discards the changes since it was published. It blocks, and needs no hub.
pub fn revert(engine: &Engine, id: &str) -> Result<(), Refusal> {
    let _turn = lock(&engine.home.editing);
    let history = history_of(engine, id)?;
    engine.home.folder.set_aside(id)?;
    engine.home.folder.restore(id, history.unchanged)
}

/// Puts a version in the file, to be edited. Changes that were not published are refused unless `discards`. It blocks.
pub fn get_version(engine: &Engine, id: &str, version: &str, discards: bool) -> Result<(), Refusal> {
    let home = &engine.home;
    let _turn = lock(&home.editing);
    let (history, VersionDetail { version, document, .. }) = (history_of(engine, id)?, home.version(id, version)?);
    if home.has_changed(&home.folder.read(id)?, &history) {
        if !discards {
            let message = format!("It has changed since v{}. Publish that, or discard it.", history.base.number);
            return Err(Refusal::new(StatusCode::CONFLICT, millrace_protocol::DRAFT_EXISTS, message));
        }
        home.folder.set_aside(id)?;
    }
    home.folder.restore(id, document)?;
    let unchanged = home.folder.packed(&home.folder.read(id)?)?;
    Ok(home.keep_history(id, &History { base: version, unchanged, ..history })?)
}

fn history_of(engine: &Engine, id: &str) -> Result<History, Refusal> {
    pipelines::own(engine, id)?;
    engine.home.history(id)?.ok_or_else(|| Refusal::conflict("This pipeline has never been published."))
}

/// What a local pipeline redeems the hub's secrets and connections with: the pass for a preview by the hub's user.
pub async fn ticket(engine: &Engine) -> Result<String, Refusal> {
    let own = engine.trust.engine_id();
    let post = engine.as_hub_user(Method::POST, &["engines", &own, "tickets"])?;
    if own.is_empty() {
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", "The hub has not answered yet."));
    }
    let Ticket { token, .. } = answer(post.json(&Grant::Author)).await.map_err(|refusal| match refusal.status() {
        StatusCode::NOT_FOUND => Refusal::conflict("Its user here needs this engine shared with them, to execute."),
        _ => refusal,
    })?;
    if engine.trust.check(&token, trust::now()).is_ok_and(|claims| claims.may_see_records) {
        return Ok(token);
    }
    Err(Refusal::conflict("Your organization has turned data preview off, so only its jobs may use this."))
}
