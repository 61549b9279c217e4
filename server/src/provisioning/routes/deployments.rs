//! Deployments, as users see them.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{Deployment, DeploymentScale, ListQuery, NewDeployment, Page};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::provisioning::commands::{self, Action};
use crate::provisioning::views;
use crate::security::Caller;

type Executor = Caller<may::ExecuteDeployment>;
type Answer = Result<Json<Deployment>>;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_deployments, create_deployment))
        .routes(routes!(get_deployment, edit_deployment, delete_deployment))
        .routes(routes!(start_deployment))
        .routes(routes!(stop_deployment))
        .routes(routes!(scale_deployment))
        .routes(routes!(force_deployment))
}

/// Lists deployments by name.
#[utoipa::path(
    get, path = "/deployments", tag = "provisioning", params(ListQuery),
    responses((status = OK, body = Page<Deployment>))
)]
async fn list_deployments(
    caller: Caller<may::Provision>,
    State(hub): State<Hub>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<Deployment>>> {
    views::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Creates a stopped deployment. It takes execute permission on the agent.
#[utoipa::path(post, path = "/deployments", tag = "provisioning", responses((status = OK, body = Deployment)))]
async fn create_deployment(
    caller: Caller<may::Provision>,
    State(hub): State<Hub>,
    Json(new): Json<NewDeployment>,
) -> Answer {
    hub.store.write(&caller.actor, async |tx| commands::create(tx, &new).await).await.map(Json)
}

/// Gives a deployment with its Pods.
#[utoipa::path(get, path = "/deployments/{id}", tag = "provisioning", responses((status = OK, body = Deployment)))]
async fn get_deployment(caller: Caller<may::ReadDeployment>, State(hub): State<Hub>, Path(id): Path<String>) -> Answer {
    views::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Replaces a deployment's name, count and spec. With another spec, new engines take the place of those that it has.
#[utoipa::path(put, path = "/deployments/{id}", tag = "provisioning", responses((status = OK, body = Deployment)))]
async fn edit_deployment(
    caller: Caller<may::WriteDeployment>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewDeployment>,
) -> Answer {
    hub.store.write(&caller.actor, async |tx| commands::edit(tx, &id, &new).await).await.map(Json)
}

/// Deletes a deployment that has stopped, or that is stopping while its agent is offline.
#[utoipa::path(delete, path = "/deployments/{id}", tag = "provisioning", responses((status = NO_CONTENT)))]
async fn delete_deployment(
    caller: Caller<may::WriteDeployment>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| commands::delete(tx, &hub, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Has the agent start a deployment's engines.
#[utoipa::path(
    post, path = "/deployments/{id}/start", tag = "provisioning", responses((status = OK, body = Deployment))
)]
async fn start_deployment(caller: Executor, State(hub): State<Hub>, Path(id): Path<String>) -> Answer {
    act(&caller, &hub, &id, Action::Start).await
}

/// Drains a deployment's engines, and removes each once its jobs have left.
#[utoipa::path(
    post, path = "/deployments/{id}/stop", tag = "provisioning", responses((status = OK, body = Deployment))
)]
async fn stop_deployment(caller: Executor, State(hub): State<Hub>, Path(id): Path<String>) -> Answer {
    act(&caller, &hub, &id, Action::Stop).await
}

/// Sets how many engines a deployment has. Those that are too many are drained first.
#[utoipa::path(
    post, path = "/deployments/{id}/scale", tag = "provisioning", responses((status = OK, body = Deployment))
)]
async fn scale_deployment(
    caller: Executor,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(scale): Json<DeploymentScale>,
) -> Answer {
    act(&caller, &hub, &id, Action::Scale(scale.count)).await
}

/// Removes the engines that are being drained, without waiting for their jobs to move.
#[utoipa::path(
    post, path = "/deployments/{id}/force", tag = "provisioning", responses((status = OK, body = Deployment))
)]
async fn force_deployment(caller: Executor, State(hub): State<Hub>, Path(id): Path<String>) -> Answer {
    act(&caller, &hub, &id, Action::Force).await
}

async fn act(caller: &Executor, hub: &Hub, id: &str, action: Action) -> Answer {
    hub.store.write(&caller.actor, async |tx| commands::act(tx, id, action).await).await.map(Json)
}
