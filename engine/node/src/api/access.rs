//! Extractors that let a request through only with a ticket.

use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use millrace_protocol::link::Principal;
use millrace_protocol::ticket::{Claims, Grant, PREVIEW_OFF};
use millrace_runtime::Facts;
use serde::Deserialize;

use super::{Refusal, blocking};
use crate::secrets::Claimant;
use crate::trust::BadTicket;
use crate::{Engine, home, trust};

/// Someone with a valid ticket for this engine.
pub struct Holder {
    pub ticket: String,
    pub claims: Claims,
    /// The engine gave the ticket to its own administrator.
    pub is_local: bool,
}

/// Someone whose ticket allows authoring.
pub struct Author(pub Holder);

/// Someone whose ticket allows trying connections.
pub struct Connector(pub Holder);

/// Someone whose ticket allows monitoring the job that the path names.
pub struct Monitor {
    pub holder: Holder,
    pub state_dir: PathBuf,
}

/// Someone whose ticket allows replaying the error records of the job that the path names.
pub struct Replayer {
    pub holder: Holder,
    pub job: String,
}

impl Holder {
    pub fn claimant(&self) -> Claimant {
        if self.is_local { Claimant::Home } else { Claimant::Hub(Principal::Ticket(self.ticket.clone())) }
    }

    /// Those of a validation or a preview.
    pub fn facts(&self) -> Facts {
        let (pipeline_id, user) = ("preview".to_owned(), self.claims.user_name.clone());
        Facts { pipeline_id, user, start_time: trust::now(), ..Facts::default() }
    }

    /// For whatever does more than look.
    pub fn require_execute(&self) -> Result<(), Refusal> {
        let message = match self.claims.grant {
            _ if self.claims.may_execute => return Ok(()),
            Grant::Author => "This takes the role Pipeline Editor, and execute permission on the engine.",
            Grant::Connect => "This takes the role Connection Editor.",
            Grant::Libraries { .. } => "This takes the role Engine Administrator, and write permission on the engine.",
            Grant::Monitor { .. } | Grant::Replay { .. } => "This takes execute permission on the job.",
        };
        Err(Refusal::new(StatusCode::FORBIDDEN, "forbidden", message))
    }

    /// For whatever shows records, or keeps them to be shown.
    pub fn require_records(&self) -> Result<(), Refusal> {
        let message = "Your organization has turned data preview off, so this engine shows no records.";
        self.claims
            .may_see_records
            .then_some(())
            .ok_or_else(|| Refusal::new(StatusCode::FORBIDDEN, PREVIEW_OFF, message))
    }

    pub fn require(&self, is_enough: impl FnOnce(&Grant) -> bool) -> Result<(), Refusal> {
        let refusal = || Refusal::new(StatusCode::FORBIDDEN, "forbidden", "The ticket does not allow this.");
        is_enough(&self.claims.grant).then_some(()).ok_or_else(refusal)
    }
}

impl FromRequestParts<Arc<Engine>> for Holder {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, engine: &Arc<Engine>) -> Result<Self, Refusal> {
        let ticket = bearer(&parts.headers);
        if let Some(claims) = engine.own_tickets.check(ticket, trust::now()) {
            return Ok(Self { ticket: ticket.to_owned(), claims, is_local: true });
        }
        match engine.trust.check(ticket, trust::now()) {
            Ok(claims) => Ok(Self { ticket: ticket.to_owned(), claims, is_local: false }),
            Err(reason @ BadTicket::NoHub) if !ticket.is_empty() && engine.hubs.is_some() => {
                Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", reason.to_string()))
            }
            Err(reason) => Err(Refusal::new(StatusCode::UNAUTHORIZED, "unauthorized", reason.to_string())),
        }
    }
}

impl FromRequestParts<Arc<Engine>> for Author {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, engine: &Arc<Engine>) -> Result<Self, Refusal> {
        let holder = Holder::from_request_parts(parts, engine).await?;
        holder.require(|grant| *grant == Grant::Author)?;
        Ok(Self(holder))
    }
}

impl FromRequestParts<Arc<Engine>> for Connector {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, engine: &Arc<Engine>) -> Result<Self, Refusal> {
        let holder = Holder::from_request_parts(parts, engine).await?;
        holder.require(|grant| *grant == Grant::Connect)?;
        Ok(Self(holder))
    }
}

impl FromRequestParts<Arc<Engine>> for Monitor {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, engine: &Arc<Engine>) -> Result<Self, Refusal> {
        let (holder, named) = (Holder::from_request_parts(parts, engine).await?, job_in_path(parts).await?);
        holder.require(|grant| matches!(grant, Grant::Monitor { job } if *job == named))?;
        let state_dir = match holder.is_local {
            true => blocking(engine, move |engine| home::runs::state_dir(engine, &named)).await?,
            false => engine.data_dir.job(&named),
        };
        Ok(Self { holder, state_dir })
    }
}

impl FromRequestParts<Arc<Engine>> for Replayer {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, engine: &Arc<Engine>) -> Result<Self, Refusal> {
        let (holder, named) = (Holder::from_request_parts(parts, engine).await?, job_in_path(parts).await?);
        holder.require(|grant| matches!(grant, Grant::Replay { job, .. } if *job == named))?;
        Ok(Self { holder, job: named })
    }
}

/// Empty if the request has none.
pub fn bearer(headers: &HeaderMap) -> &str {
    let authorization = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    authorization.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default()
}

async fn job_in_path(parts: &mut Parts) -> Result<String, Refusal> {
    #[derive(Deserialize)]
    struct Named {
        job: String,
    }
    let path = Path::<Named>::from_request_parts(parts, &()).await;
    Ok(path.map_err(|rejection| Refusal::bad_request("job", rejection.body_text()))?.0.job)
}
