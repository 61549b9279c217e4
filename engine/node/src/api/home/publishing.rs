//! Versions, and all else that concerns the hub.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use millrace_protocol::{
    Home, HomePipeline, HubSignIn, ListQuery, OpenDraft, Page, PipelineDetail, PipelineSummary, Publish, Version,
    VersionDetail,
};

use super::pipelines::detail_after;
use super::{Answer, Asked, Body, This, itself};
use crate::api::{Refusal, blocking};
use crate::home::{publishing, views};

pub async fn sign_in(State(engine): This, credentials: Body<HubSignIn>) -> Answer<Home> {
    engine.sign_in_to_hub(credentials?.0).await.map(|()| Json(itself::describe(&engine)))
}

pub async fn sign_out(State(engine): This) -> Answer<Home> {
    engine.sign_out_of_hub().await.map(|()| Json(itself::describe(&engine)))
}

pub async fn publish(State(engine): This, Path(id): Path<String>, request: Body<Publish>) -> Answer<Version> {
    let request = request?.0;
    // Once the hub has the version, the engine must take note of that, even if the browser has gone.
    let published = tokio::spawn(async move { publishing::publish(&engine, id, request).await });
    published.await.map_err(Refusal::internal)?.map(Json)
}

pub async fn versions(State(engine): This, Path(id): Path<String>) -> Answer<Vec<Version>> {
    let is_controlled = views::controlled(&engine, &id)?.is_some();
    blocking(&engine, move |engine| if is_controlled { Ok(Vec::new()) } else { engine.home.versions(&id) })
        .await
        .map(Json)
}

pub async fn refresh(State(engine): This, Path(id): Path<String>) -> Answer<Vec<Version>> {
    publishing::refresh(&engine, id).await.map(Json)
}

pub async fn version(State(engine): This, Path((id, version)): Path<(String, String)>) -> Answer<VersionDetail> {
    blocking(&engine, move |engine| engine.home.version(&id, &version)).await.map(Json)
}

pub async fn get_version(State(engine): This, Path(id): Path<String>, open: Body<OpenDraft>) -> Answer<PipelineDetail> {
    let OpenDraft { version, replace } = open?.0;
    detail_after(&engine, move |engine| publishing::get_version(engine, &id, &version, replace).map(|()| id)).await
}

pub async fn revert(State(engine): This, Path(id): Path<String>) -> Result<StatusCode, Refusal> {
    blocking(&engine, move |engine| publishing::revert(engine, &id)).await.map(|()| StatusCode::NO_CONTENT)
}

pub async fn repository(State(engine): This, query: Asked<ListQuery>) -> Answer<Page<PipelineSummary>> {
    publishing::repository(&engine, query?.0).await.map(Json)
}

pub async fn download(State(engine): This, Path(pipeline): Path<String>) -> Answer<HomePipeline> {
    let id = publishing::download(&engine, pipeline).await?;
    blocking(&engine, move |engine| views::entry(engine, &id)).await.map(Json)
}
