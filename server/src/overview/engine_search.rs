//! One page of a large fleet.

use axum::extract::State;
use millrace_protocol::{Engine, EngineQuery, ListQuery, Page, Standing};

use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Query};
use crate::security::Caller;
use crate::store::page_in;
use crate::{Hub, engines};

/// Finds engines, and lists them by name.
#[utoipa::path(
    get, path = "/engines/search", tag = "engines", params(EngineQuery),
    responses((status = OK, body = Page<Engine>))
)]
pub async fn search_engines(
    caller: Caller<may::UseEngines>,
    State(hub): State<Hub>,
    Query(query): Query<EngineQuery>,
) -> Result<Json<Page<Engine>>> {
    let mut fleet = engines::list(&hub.store.read(&caller.actor).await?).await?;
    let search = query.search.as_deref().unwrap_or_default().trim().to_lowercase();
    fleet.retain(|engine| {
        let (profile, standing) = (&engine.profile, engine.standing());
        let mut texts = [&profile.name, &profile.public_url, &profile.version].into_iter().chain(engine.labels());
        query.standing.is_none_or(|wanted| wanted == standing)
            && query.attention.is_none_or(|wanted| wanted == (standing != Standing::Available))
            && texts.any(|text| text.to_lowercase().contains(&search))
    });
    fleet.sort_by_cached_key(|engine| engine.profile.name.to_lowercase());
    let page = ListQuery { search: None, offset: query.offset, limit: query.limit };
    Ok(Json(page_in(fleet, |engine| &engine.profile.name, &page)))
}
