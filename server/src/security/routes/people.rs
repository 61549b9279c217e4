//! Users and groups.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{Group, Invitation, ListQuery, Member, NewGroup, NewMember, Page, Party};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::security::{Caller, directory, groups, members};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(search_directory))
        .routes(routes!(list_users, invite_user))
        .routes(routes!(get_user, edit_user))
        .routes(routes!(deactivate_user))
        .routes(routes!(activate_user))
        .routes(routes!(reset_password))
        .routes(routes!(list_groups, create_group))
        .routes(routes!(edit_group, delete_group))
}

/// Lists the groups and active users with which things can be shared.
#[utoipa::path(
    get, path = "/directory", tag = "people", params(ListQuery),
    responses((status = OK, body = Page<Party>))
)]
async fn search_directory(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<Party>>> {
    directory::search(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Lists users by name.
#[utoipa::path(get, path = "/users", tag = "people", params(ListQuery), responses((status = OK, body = Page<Member>)))]
async fn list_users(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<Member>>> {
    members::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Adds a user, and gives the link at which they choose a password.
#[utoipa::path(post, path = "/users", tag = "people", responses((status = OK, body = Invitation)))]
async fn invite_user(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Json(new): Json<NewMember>,
) -> Result<Json<Invitation>> {
    hub.store.write(&caller.actor, async |tx| members::invite(tx, &hub, &new).await).await.map(Json)
}

/// Gives a user.
#[utoipa::path(get, path = "/users/{id}", tag = "people", responses((status = OK, body = Member)))]
async fn get_user(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Member>> {
    members::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Replaces a user's name, email address, roles and groups.
#[utoipa::path(put, path = "/users/{id}", tag = "people", responses((status = OK, body = Member)))]
async fn edit_user(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewMember>,
) -> Result<Json<Member>> {
    hub.store.write(&caller.actor, async |tx| members::edit(tx, &id, &new).await).await.map(Json)
}

/// Shuts a user out, ends their sessions and revokes their API tokens.
#[utoipa::path(post, path = "/users/{id}/deactivate", tag = "people", responses((status = OK, body = Member)))]
async fn deactivate_user(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Member>> {
    hub.store.write(&caller.actor, async |tx| members::set_active(tx, &id, false).await).await.map(Json)
}

/// Lets a deactivated user sign in again.
#[utoipa::path(post, path = "/users/{id}/activate", tag = "people", responses((status = OK, body = Member)))]
async fn activate_user(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Member>> {
    hub.store.write(&caller.actor, async |tx| members::set_active(tx, &id, true).await).await.map(Json)
}

/// Ends a user's password and sessions, and gives a link at which they choose another.
#[utoipa::path(post, path = "/users/{id}/reset-password", tag = "people", responses((status = OK, body = Invitation)))]
async fn reset_password(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Invitation>> {
    hub.store.write(&caller.actor, async |tx| members::reset_password(tx, &hub, &id).await).await.map(Json)
}

/// Lists groups with their members.
#[utoipa::path(get, path = "/groups", tag = "people", responses((status = OK, body = Vec<Group>)))]
async fn list_groups(caller: Caller<may::Administer>, State(hub): State<Hub>) -> Result<Json<Vec<Group>>> {
    groups::list(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Creates a group.
#[utoipa::path(post, path = "/groups", tag = "people", responses((status = OK, body = Group)))]
async fn create_group(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Json(new): Json<NewGroup>,
) -> Result<Json<Group>> {
    hub.store.write(&caller.actor, async |tx| groups::create(tx, &new).await).await.map(Json)
}

/// Replaces a group's name, roles and members.
#[utoipa::path(put, path = "/groups/{id}", tag = "people", responses((status = OK, body = Group)))]
async fn edit_group(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewGroup>,
) -> Result<Json<Group>> {
    hub.store.write(&caller.actor, async |tx| groups::edit(tx, &id, &new).await).await.map(Json)
}

/// Deletes a group. Its members lose the roles and permissions that they had through it.
#[utoipa::path(delete, path = "/groups/{id}", tag = "people", responses((status = NO_CONTENT)))]
async fn delete_group(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| groups::delete(tx, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}
