//! What the engine says of itself. To the designer it is a hub that has one engine.

use axum::Json;
use axum::extract::State;
use millrace_model::Catalog;
use millrace_protocol::ticket::{Claims, Grant, LIFETIME_MILLIS, Ticket};
use millrace_protocol::{EngineProfile, EngineSettings, Home, Named, OrganizationSettings, Presence, Sample};

use super::{Answer, Body, This};
use crate::api::Refusal;
use crate::home::views::controlled_job;
use crate::{Engine, trust};

/// As a URL, it stands for the server that was asked, under whatever name.
const HERE: String = String::new();

pub async fn home(State(engine): This) -> Json<Home> {
    Json(describe(&engine))
}

pub fn describe(engine: &Engine) -> Home {
    Home {
        name: engine.as_named().name,
        engine_type: engine.driver().engine_type(),
        folder: engine.home.folder.path.display().to_string(),
        hub: engine.hubs.as_ref().map(|hubs| hubs.current().as_str().trim_end_matches('/').to_owned()),
        hub_user: engine.hub_user(),
    }
}

pub async fn engines(State(engine): This) -> Json<[millrace_protocol::Engine; 1]> {
    let Named { id, .. } = engine.as_named();
    let profile = EngineProfile { public_url: HERE, ..engine.profile.borrow().clone() };
    let (settings, presence, last_seen_at) = (EngineSettings::default(), Presence::Online, trust::now());
    Json([millrace_protocol::Engine { id, profile, settings, presence, last_seen_at, active_jobs: 0, vitals: None }])
}

pub async fn ticket(State(engine): This, grant: Body<Grant>) -> Answer<Ticket> {
    let (grant, user) = (grant?.0, engine.home.account.user());
    let is_own = match &grant {
        Grant::Author | Grant::Libraries { .. } => true,
        // Whether the records of its jobs may be seen is for the hub to say.
        Grant::Monitor { job } => controlled_job(job).is_none(),
        Grant::Connect | Grant::Replay { .. } => return Err(Refusal::bad_request("allow", "Only a hub grants that.")),
    };
    let claims = Claims {
        engine: engine.as_named().id,
        organization: user.organization,
        user: user.id,
        user_name: user.name,
        grant,
        may_execute: is_own,
        may_see_records: is_own,
        expires_at: trust::now() + LIFETIME_MILLIS,
    };
    Ok(Json(Ticket { token: engine.own_tickets.sign(&claims), url: HERE }))
}

pub async fn settings() -> Json<OrganizationSettings> {
    Json(OrganizationSettings { system_engine: false, ..OrganizationSettings::default() })
}

pub async fn catalog(State(engine): This) -> Json<Catalog> {
    Json(engine.driver().catalog().clone())
}

pub async fn samples(State(engine): This) -> Json<Vec<Sample>> {
    let own = engine.home.samples.iter().filter(|(_, sample)| sample.engine == engine.driver().engine_type());
    let described = own.map(|(id, sample)| Sample {
        id: id.clone(),
        name: sample.name.clone(),
        description: sample.description.clone(),
        engine_type: sample.engine,
        stage_count: sample.stages.len() as u32,
        is_system: true,
    });
    Json(described.collect())
}
