//! Retries, restarts, several hubs and pruning.

use std::collections::BTreeSet;

use millrace_protocol::DeliveryStatus::{Delivered, Failed, Pending};
use millrace_protocol::{Delivery, Subscription};
use serde_json::Value;

use super::endpoint::Endpoint;
use super::{COMMITTED, allowing, commit, deliveries, new, settled, subscribe, webhook};
use crate::harness::{World, eventually, on_every_database};

on_every_database!(
    what_may_pass_is_retried_and_what_will_not_is_given_up,
    two_hubs_send_each_delivery_once,
    a_hung_endpoint_holds_up_no_other_and_a_dead_hubs_claim_lapses,
);

async fn what_may_pass_is_retried_and_what_will_not_is_given_up(world: World) {
    let (world, endpoint) = (allowing(world, &["127.0.0.1"]).await, Endpoint::start().await);
    let admin = &world.admin;
    let to = async |path| subscribe(admin, COMMITTED, webhook(&endpoint.url(path))).await;
    let (flaky, busy, gone) = (to("/flaky").await, to("/busy").await, to("/gone").await);
    commit(admin, "Copy").await;
    let retry =
        async |delivery: &Delivery| admin.post(&format!("/deliveries/{}/retry", delivery.id), Value::Null).await;

    let delivered = settled(admin, &flaky).await.remove(0);
    assert_eq!((delivered.status, delivered.attempts), (Delivered, 2));
    assert!(endpoint.received("/flaky").iter().all(|request| request.header("x-millrace-delivery") == delivered.id));
    retry(&delivered).await.refused(409);

    eventually("the first attempt", async || !deliveries(admin, &busy).await[0].outcome.is_empty()).await;
    let waiting = deliveries(admin, &busy).await.remove(0);
    assert_eq!((waiting.status, waiting.attempts), (Pending, 1));
    assert!(waiting.next_attempt_at.unwrap() - waiting.created_at >= 900_000, "it waits as long as it is asked to");
    retry(&waiting).await.ok::<Delivery>();
    assert_eq!(settled(admin, &busy).await[0].status, Delivered);

    let failed = settled(admin, &gone).await.remove(0);
    assert_eq!(
        (failed.status, failed.attempts, failed.outcome.as_str()),
        (Failed, 1, "The endpoint answered 410 Gone.")
    );
    let mended = new(COMMITTED, webhook(&endpoint.url("/mended")));
    admin.put(&format!("/subscriptions/{gone}"), mended).await.ok::<Subscription>();
    retry(&failed).await.ok::<Delivery>();
    assert_eq!(endpoint.await_count("/mended", 1).await[0].json()["PIPELINE_NAME"], "Copy");
    assert_eq!(settled(admin, &gone).await[0].status, Delivered);

    let world = world.restart_after(&format!("UPDATE deliveries SET created_at = 1 WHERE about = '{gone}'")).await;
    eventually("the old one to be pruned", async || deliveries(&world.admin, &gone).await.is_empty()).await;
    assert_eq!(deliveries(&world.admin, &flaky).await.len(), 1);
}

async fn two_hubs_send_each_delivery_once(world: World) {
    let (world, endpoint) = (allowing(world, &["127.0.0.1"]).await, Endpoint::start().await);
    let other = world.beside("other").await;
    let mut ids = Vec::new();
    for _ in 0..4 {
        ids.push(subscribe(&world.admin, COMMITTED, webhook(&endpoint.url("/"))).await);
    }
    for _ in 0..3 {
        tokio::join!(commit(&world.admin, "One"), commit(&other.admin, "Other"));
    }
    for id in &ids {
        settled(&world.admin, id).await;
    }
    let bodies: Vec<_> = endpoint.received("/").iter().map(|request| request.json()).collect();
    let numbered = bodies.iter().map(|body| format!("{} {}", body["SUBSCRIPTION_ID"], body["TRIGGERED_COUNT"]));
    assert_eq!((bodies.len(), numbered.collect::<BTreeSet<_>>().len()), (24, 24));
    other.stop().await;
}

async fn a_hung_endpoint_holds_up_no_other_and_a_dead_hubs_claim_lapses(world: World) {
    let (world, endpoint) = (allowing(world, &["127.0.0.1"]).await, Endpoint::start().await);
    let hung = subscribe(&world.admin, COMMITTED, webhook(&endpoint.url("/hang"))).await;
    let quick = subscribe(&world.admin, COMMITTED, webhook(&endpoint.url("/quick"))).await;
    commit(&world.admin, "First").await;
    endpoint.await_count("/hang", 1).await;
    commit(&world.admin, "Second").await;
    assert_eq!(settled(&world.admin, &quick).await.len(), 2);
    let held: Vec<_> = deliveries(&world.admin, &hung).await.iter().map(|it| (it.status, it.attempts)).collect();
    assert_eq!(held, [(Pending, 1), (Pending, 0)]);

    let world = world.restart_after("UPDATE deliveries SET due_at = due_at - 10000").await;
    let sent: Vec<_> = settled(&world.admin, &hung).await.iter().map(|it| (it.status, it.attempts)).collect();
    assert_eq!(sent, [(Delivered, 2), (Delivered, 1)]);
}
