//! Several hubs on one database, and a database that goes away.

use std::net::SocketAddr;
use std::time::Duration;

use millrace_protocol::link::{Redeemed, Report, Wish};
use millrace_protocol::{Change, JobStatus, Outcome, Subject, User};
use millrace_server::HubConfig;
use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::harness::{
    Backend, Database, ScriptedEngine, World, eventually, on_every_database, open, profile, uploading,
};
use crate::secrets::{redemption, remote_engine, ticket};

on_every_database!(two_hubs_share_the_work_and_engines_move_to_the_survivor, a_second_hub_needs_the_keys_of_the_first);

async fn two_hubs_share_the_work_and_engines_move_to_the_survivor(world: World) {
    let mut near = ScriptedEngine::join(&world.admin, profile("near", &["near"])).await;
    let (other, browser) = (world.beside("other").await, world.browser().await);
    near.until(|engine| engine.welcome.origins == ["http://hub.test", "http://other.test"]).await;
    let mut far = ScriptedEngine::join(&other.admin, profile("far", &["far"])).await;
    assert_eq!(far.welcome.origins, ["http://other.test", "http://hub.test"]);
    assert_eq!(far.welcome.ticket_key, near.welcome.ticket_key);

    let user: User = world.admin.get("/session").await.ok();
    let (there, here) = (other.admin.address, world.admin.address);
    for (mut client, address) in [(browser, there), (world.admin.clone(), there), (other.admin.clone(), here)] {
        client.address = address;
        assert_eq!(client.get("/session").await.ok::<User>(), user);
    }

    let (mut live, job) = (world.admin.open("/live").await.unwrap(), world.admin.new_job(&["far"]).await);
    world.admin.start(&job).await;
    let run = far.given(&job).await;
    far.running(&run, 3).await;
    let running = Change { subject: Subject::Job, id: job.clone(), action: "running".to_owned() };
    while live.receive::<Change>().await.unwrap() != running {}

    other.stop().await;
    let mut far = ScriptedEngine::connect(&world.admin, &far.vanish(), profile("far", &["far"])).await.unwrap();
    assert_eq!(far.given(&job).await.epoch, run.epoch, "the run carries on as it was");
    near.until(|engine| engine.welcome.origins == ["http://hub.test"]).await;
    let events = world.database.column(&format!("events WHERE subject_id = '{}'", near.id()), "action").await;
    assert_eq!(events, ["registered"], "the other hub's coming and going did not disturb it");
    far.end(&run, Outcome::Finished, 4).await;
    assert_eq!(world.admin.job(&job).await.status, JobStatus::Inactive);
}

async fn a_second_hub_needs_the_keys_of_the_first(world: World) {
    let config = world.config_beside("other");
    let refusal = open(config.clone()).await.err().expect("it should have refused to start").to_string();
    let key = config.data_dir.join("hub.key");
    assert!(refusal.contains("copy hub.key") && refusal.contains(key.to_str().unwrap()), "{refusal}");
    let left: Vec<_> = std::fs::read_dir(&config.data_dir).unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(left, ["millrace.private"], "it leaves no key and no token behind");

    let other = world.start_beside(config).await;
    let document = world.admin.pipeline(&world.admin.import(&uploading("t0p/s3cret+x")).await).await.document;
    let engine = remote_engine(&other.admin, "one").await;
    let request = redemption(&document, "files.test", ticket(&world.admin, &engine, json!({"allow": "author"})).await);
    let redeemed: Redeemed = other.admin.with_token(&engine.token).post("/secrets/redeem", request).await.ok();
    assert_eq!(redeemed.value, "t0p/s3cret+x", "one hub sealed it and signed the ticket, and the other opened it");
}

#[tokio::test]
async fn hubs_can_start_together_on_an_empty_postgres() {
    let (folder, world) = (TempDir::new().unwrap(), World::new().await);
    let database = Database::create(Backend::Postgres, folder.path()).await;
    let start = async |name| {
        world.start_beside(HubConfig { database: database.configured_url(), ..world.config_beside(name) }).await
    };
    let (one, two) = tokio::join!(start("one"), start("two"));
    assert_eq!(one.admin.get("/session").await.ok::<User>(), two.admin.get("/session").await.ok::<User>());
}

#[tokio::test]
async fn a_link_outlives_an_outage_of_postgres() {
    a_link_outlives_an_outage(World::on(Backend::Postgres).await).await;
}

#[tokio::test]
async fn a_link_outlives_an_outage_of_mariadb() {
    a_link_outlives_an_outage(World::on(Backend::Mariadb).await).await;
}

async fn a_link_outlives_an_outage(world: World) {
    let mut url = url::Url::parse(&world.database.configured_url().unwrap()).unwrap();
    let is_up = watch::Sender::new(true);
    let relay = relay(url.socket_addrs(|| None).unwrap()[0], is_up.subscribe()).await;
    url.set_port(Some(relay.port())).unwrap();
    let hub = world.start_beside(HubConfig { database: Some(url.into()), ..world.config_beside("other") }).await;
    let (mut engine, job) = (ScriptedEngine::join(&hub.admin, profile("one", &[])).await, hub.admin.new_job(&[]).await);
    hub.admin.start(&job).await;
    let run = engine.given(&job).await;

    let health = async || hub.admin.send(Method::GET, "/healthz", Vec::new()).await.status;
    is_up.send_replace(false);
    eventually("the outage to show", async || health().await == 500).await;
    engine.post(Report::default());
    world.admin.command(&job, "stop").await.ok::<serde_json::Value>();
    tokio::time::sleep(Duration::from_millis(500)).await;
    is_up.send_replace(true);

    engine.await_wanted(|all| all[0].wish == Wish::Stop).await;
    eventually("the hub to recover", async || health().await == 200).await;
    engine.end(&run, Outcome::Stopped, 9).await;
    assert_eq!(hub.admin.job(&job).await.records.input, 9);
}

/// Passes connections on to the database. While that is not to be up, it drops them all.
async fn relay(database: SocketAddr, is_up: watch::Receiver<bool>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let (mut far, mut is_up) = (TcpStream::connect(database).await.unwrap(), is_up.clone());
            [&near, &far].into_iter().for_each(|stream| drop(stream.set_nodelay(true)));
            tokio::spawn(async move {
                tokio::select! {
                    biased;
                    _ = is_up.wait_for(|is_up| !is_up) => {}
                    _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                }
            });
        }
    });
    address
}
