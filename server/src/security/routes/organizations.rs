//! Organizations.

use axum::extract::State;
use millrace_protocol::{
    CreatedOrganization, EditOrganization, Invitation, NewAdministrator, NewOrganization, Organization,
};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::security::{Caller, organizations};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_own_organization))
        .routes(routes!(list_organizations, create_organization))
        .routes(routes!(edit_organization))
        .routes(routes!(invite_administrator))
}

/// Gives the caller's organization.
#[utoipa::path(get, path = "/organization", tag = "organization", responses((status = OK, body = Organization)))]
async fn get_own_organization(caller: Caller<may::Enter>, State(hub): State<Hub>) -> Result<Json<Organization>> {
    organizations::own(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Lists the hub's organizations by name.
#[utoipa::path(get, path = "/organizations", tag = "organization", responses((status = OK, body = Vec<Organization>)))]
async fn list_organizations(
    _: Caller<may::AdministerSystem>,
    State(hub): State<Hub>,
) -> Result<Json<Vec<Organization>>> {
    organizations::list(&hub.store).await.map(Json)
}

/// Creates an organization, and invites its first administrator.
#[utoipa::path(
    post, path = "/organizations", tag = "organization",
    responses((status = OK, body = CreatedOrganization))
)]
async fn create_organization(
    caller: Caller<may::AdministerSystem>,
    State(hub): State<Hub>,
    Json(new): Json<NewOrganization>,
) -> Result<Json<CreatedOrganization>> {
    organizations::create(&hub, &caller.actor, &new).await.map(Json)
}

/// Renames an organization, locks its previews off or frees them, and can end its single sign-on.
#[utoipa::path(put, path = "/organizations/{id}", tag = "organization", responses((status = OK, body = Organization)))]
async fn edit_organization(
    caller: Caller<may::AdministerSystem>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(edit): Json<EditOrganization>,
) -> Result<Json<Organization>> {
    organizations::edit(&hub, &caller.actor, &id, &edit).await.map(Json)
}

/// Invites a further administrator into an organization.
#[utoipa::path(
    post, path = "/organizations/{id}/administrators", tag = "organization",
    responses((status = OK, body = Invitation))
)]
async fn invite_administrator(
    caller: Caller<may::AdministerSystem>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewAdministrator>,
) -> Result<Json<Invitation>> {
    organizations::invite_administrator(&hub, &caller.actor, &id, &new).await.map(Json)
}
