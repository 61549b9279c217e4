//! Subscriptions and deliveries over HTTP.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{Delivery, DeliveryQuery, ListQuery, NewSubscription, Page, Subscription};
use utoipa_axum::routes;

use super::{commands, outbox, views};
use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::security::Caller;
use crate::store::Tx;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_subscriptions, create_subscription))
        .routes(routes!(get_subscription, edit_subscription, delete_subscription))
        .routes(routes!(enable_subscription))
        .routes(routes!(disable_subscription))
        .routes(routes!(test_subscription))
        .routes(routes!(list_deliveries))
        .routes(routes!(retry_delivery))
}

/// Lists subscriptions by name.
#[utoipa::path(
    get, path = "/subscriptions", tag = "subscriptions", params(ListQuery),
    responses((status = OK, body = Page<Subscription>))
)]
async fn list_subscriptions(
    caller: Caller<may::Subscribe>,
    State(hub): State<Hub>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<Subscription>>> {
    views::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Creates a subscription, which is enabled.
#[utoipa::path(post, path = "/subscriptions", tag = "subscriptions", responses((status = OK, body = Subscription)))]
async fn create_subscription(
    caller: Caller<may::Subscribe>,
    State(hub): State<Hub>,
    Json(new): Json<NewSubscription>,
) -> Result<Json<Subscription>> {
    hub.store.write(&caller.actor, async |tx| commands::create(tx, &hub, &new).await).await.map(Json)
}

/// Gives a subscription, with `(kept)` in place of each secret.
#[utoipa::path(get, path = "/subscriptions/{id}", tag = "subscriptions", responses((status = OK, body = Subscription)))]
async fn get_subscription(
    caller: Caller<may::ReadSubscription>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Subscription>> {
    views::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Replaces all that can be edited of a subscription.
#[utoipa::path(put, path = "/subscriptions/{id}", tag = "subscriptions", responses((status = OK, body = Subscription)))]
async fn edit_subscription(
    caller: Caller<may::WriteSubscription>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewSubscription>,
) -> Result<Json<Subscription>> {
    hub.store.write(&caller.actor, async |tx| commands::edit(tx, &hub, &id, &new).await).await.map(Json)
}

/// Deletes a subscription with its deliveries, sent or not.
#[utoipa::path(delete, path = "/subscriptions/{id}", tag = "subscriptions", responses((status = NO_CONTENT)))]
async fn delete_subscription(
    caller: Caller<may::WriteSubscription>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| commands::delete(tx, &hub, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lets events trigger a subscription.
#[utoipa::path(
    post, path = "/subscriptions/{id}/enable", tag = "subscriptions",
    responses((status = OK, body = Subscription))
)]
async fn enable_subscription(
    caller: Caller<may::ExecuteSubscription>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Subscription>> {
    hub.store.write(&caller.actor, async |tx| commands::switch(tx, &id, true).await).await.map(Json)
}

/// Keeps events from triggering a subscription. What is queued already is still sent.
#[utoipa::path(
    post, path = "/subscriptions/{id}/disable", tag = "subscriptions",
    responses((status = OK, body = Subscription))
)]
async fn disable_subscription(
    caller: Caller<may::ExecuteSubscription>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Subscription>> {
    hub.store.write(&caller.actor, async |tx| commands::switch(tx, &id, false).await).await.map(Json)
}

/// Sends a made-up event once, and answers with the outcome.
#[utoipa::path(
    post, path = "/subscriptions/{id}/test", tag = "subscriptions",
    responses((status = OK, body = Delivery))
)]
async fn test_subscription(
    caller: Caller<may::ExecuteSubscription>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Delivery>> {
    commands::test(&hub, &caller.actor, &id).await.map(Json)
}

/// Lists the deliveries of a subscription, a job or a report, newest first.
#[utoipa::path(
    get, path = "/deliveries", tag = "subscriptions", params(DeliveryQuery),
    responses((status = OK, body = Page<Delivery>))
)]
async fn list_deliveries(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Query(query): Query<DeliveryQuery>,
) -> Result<Json<Page<Delivery>>> {
    views::deliveries(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Has a failed or waiting delivery tried now. It takes execute permission on what sends it.
#[utoipa::path(post, path = "/deliveries/{id}/retry", tag = "subscriptions", responses((status = OK, body = Delivery)))]
async fn retry_delivery(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Delivery>> {
    let retry = async |tx: &Tx| {
        outbox::retry(tx, &id).await?;
        views::delivery(tx, &id).await
    };
    hub.store.write(&caller.actor, retry).await.map(Json)
}
