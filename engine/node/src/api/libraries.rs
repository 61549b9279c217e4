//! Listing and changing the stage libraries. A change holds at once, with no restart.

use std::sync::Arc;

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::StatusCode;
use millrace_model::Pipeline;
use millrace_protocol::ticket::Grant;
use millrace_protocol::{LibraryChange, MAX_UPLOAD_BYTES, StageLibrary};

use super::access::Holder;
use super::refusal::Refusal;
use super::{TIME_LIMIT, within};
use crate::{Engine, lock};

type Listed = Result<Json<Vec<StageLibrary>>, Refusal>;

pub async fn list(holder: Holder, State(engine): State<Arc<Engine>>) -> Listed {
    holder.require(|grant| matches!(grant, Grant::Libraries { .. }))?;
    Ok(Json(within(TIME_LIMIT, move |_| lock(&engine.libraries).list()).await??))
}

pub async fn change(holder: Holder, State(engine): State<Arc<Engine>>, body: Body) -> Listed {
    let Grant::Libraries { change: Some(change) } = holder.claims.grant else {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "forbidden", "The ticket names no change of the libraries."));
    };
    let body = to_bytes(body, MAX_UPLOAD_BYTES).await.map_err(|_| {
        let message = format!("The file did not arrive whole. An engine takes up to {} MiB.", MAX_UPLOAD_BYTES >> 20);
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    })?;
    within(TIME_LIMIT, move |_| apply(&engine, &change, &body, &holder.claims.user_name)).await?
}

fn apply(engine: &Engine, change: &LibraryChange, body: &[u8], user: &str) -> Listed {
    let mut libraries = lock(&engine.libraries);
    // Such a job could not even close its files after a restart.
    if let LibraryChange::Uninstall { library } = change
        && is_in_use(engine, library)
    {
        let message = "A job or a local pipeline on this engine uses the library. Stop it or move it first.";
        return Err(Refusal::new(StatusCode::CONFLICT, "in_use", message));
    }
    libraries.change(change, body)?;
    tracing::info!(user, %change, "the libraries are changed");
    let driver = engine.driver().offering(libraries.registry());
    let installed = driver.libraries();
    *lock(&engine.driver) = driver;
    engine
        .profile
        .send_if_modified(|profile| std::mem::replace(&mut profile.libraries, installed) != profile.libraries);
    Ok(Json(libraries.list()?))
}

fn is_in_use(engine: &Engine, library: &String) -> bool {
    let uses = |document: &Pipeline| document.libraries(engine.driver().catalog()).contains(library);
    engine.runs.all().iter().any(|run| run.libraries.contains(library)) || engine.home.runs.going().values().any(uses)
}
