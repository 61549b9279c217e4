//! Listing, editing, importing and exporting local pipelines.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use millrace_import::Exported;
use millrace_protocol::{
    Duplicate, Export, HomePipeline, ImportReport, ListQuery, NewPipeline, Page, PipelineDetail, SaveDraft,
};

use super::{Answer, Asked, Body, This};
use crate::Engine;
use crate::api::{Refusal, blocking};
use crate::home::{self, pipelines, views};

pub async fn list(State(engine): This, query: Asked<ListQuery>) -> Answer<Page<HomePipeline>> {
    let query = query?.0;
    blocking(&engine, move |engine| views::list(engine, &query)).await.map(Json)
}

pub async fn entry(State(engine): This, Path(id): Path<String>) -> Answer<HomePipeline> {
    blocking(&engine, move |engine| views::entry(engine, &id)).await.map(Json)
}

pub async fn detail(State(engine): This, Path(id): Path<String>) -> Answer<PipelineDetail> {
    detail_after(&engine, move |_| Ok(id)).await
}

pub async fn create(State(engine): This, new: Body<NewPipeline>) -> Answer<PipelineDetail> {
    let new = new?.0;
    detail_after(&engine, move |engine| pipelines::create(engine, new)).await
}

pub async fn duplicate(
    State(engine): This,
    Path(id): Path<String>,
    request: Body<Duplicate>,
) -> Answer<PipelineDetail> {
    let request = request?.0;
    detail_after(&engine, move |engine| pipelines::duplicate(engine, &id, &request)).await
}

pub async fn save(State(engine): This, Path(id): Path<String>, draft: Body<SaveDraft>) -> Answer<PipelineDetail> {
    let draft = draft?.0;
    detail_after(&engine, move |engine| pipelines::save(engine, &id, draft).map(|()| id)).await
}

pub async fn delete(State(engine): This, Path(id): Path<String>) -> Result<StatusCode, Refusal> {
    blocking(&engine, move |engine| pipelines::delete(engine, &id)).await.map(|()| StatusCode::NO_CONTENT)
}

pub async fn import(State(engine): This, file: Result<Bytes, BytesRejection>) -> Answer<ImportReport> {
    let file = file.map_err(|rejection| Refusal::unreadable(rejection.status(), rejection.body_text()))?;
    blocking(&engine, move |engine| home::import(engine, &file)).await.map(Json)
}

pub async fn export(State(engine): This, request: Body<Export>) -> Result<Response, Refusal> {
    let Exported { file_name, media_type, bytes } = home::export(&engine, request?.0).await?;
    let name = url::form_urlencoded::byte_serialize(file_name.as_bytes()).collect::<String>().replace('+', "%20");
    let disposition = format!("attachment; filename*=UTF-8''{name}");
    Ok(([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], bytes).into_response())
}

/// `work` gives the id of the pipeline to describe.
pub async fn detail_after(
    engine: &Arc<Engine>,
    work: impl FnOnce(&Engine) -> Result<String, Refusal> + Send + 'static,
) -> Answer<PipelineDetail> {
    blocking(engine, move |engine| views::detail(engine, &work(engine)?)).await.map(Json)
}
